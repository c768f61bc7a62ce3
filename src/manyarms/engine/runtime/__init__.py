"""Runs a kernel on a job: copying its objects in, answering its calls, and reading them back."""
