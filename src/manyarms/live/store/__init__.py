"""Decisions kept in a database that many processes share."""
