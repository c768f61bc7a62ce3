"""Playing replications: in blocks, on threads, in processes or on a cluster."""
