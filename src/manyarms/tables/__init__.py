"""From a file or a data frame to typed columns."""

from manyarms.tables.cells import is_word, is_yes_or_no
from manyarms.tables.grid import Row, plain
from manyarms.tables.rows import PERHAPS_TOTAL, TOTAL, Rows, Rule
from manyarms.tables.source import Source, files_read, opened
from manyarms.tables.times import DAYS_IN, Clock, clock, looks_like_a_date

__all__ = [
    "DAYS_IN",
    "PERHAPS_TOTAL",
    "TOTAL",
    "Clock",
    "Row",
    "Rows",
    "Rule",
    "Source",
    "clock",
    "files_read",
    "is_word",
    "is_yes_or_no",
    "looks_like_a_date",
    "opened",
    "plain",
]
