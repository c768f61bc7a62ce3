"""From a job's Python methods to typed machine operations. Start reading at `program`."""
