"""Decisions kept in one process, and the files that `save` and `log=` write."""
