"""The table that a page holds."""

from manyarms.experiments.table import Table

__all__ = ["Table"]
