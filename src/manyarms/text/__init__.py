"""Tables for the terminal, and files written safely."""

from manyarms.text.table import Table, element, plus_minus, printable, with_range
from manyarms.text.writing import inert, replacing

__all__ = ["Table", "element", "inert", "plus_minus", "printable", "replacing", "with_range"]
