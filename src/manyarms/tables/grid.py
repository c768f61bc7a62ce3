"""The rows of a table in any format, and which of them is the header."""

import re
import statistics
import unicodedata
from collections.abc import Callable, Sequence

import attrs
import duckdb

MAX_COLUMNS = 2_000
HEAD_ROWS = 200  # by which the header is found
VALUE = re.compile(r"[-+]?[.,]*\d[\d.,]*(e[-+]?\d+)? ?%?|true|false", re.IGNORECASE)

Row = Sequence[str | None]
KnownNames = Callable[[Row], int]  # counts the column names that a row holds


@attrs.frozen
class Grid:
    """Rows of text, before any is known to be the header.

    Attributes:
        head: The first rows.
        after: Given `n`, all rows but the first `n`, in the columns `c0`, `c1`, ...
        separator: Of a text file.
        named: Whether the format keeps names for its columns, which are then the first row.
        notes: What was left unread.
    """

    head: Sequence[Row]
    after: Callable[[int], duckdb.DuckDBPyRelation]
    separator: str | None = None
    named: bool = False
    notes: Sequence[str] = ()


def header_row(rows: Sequence[Row], known_names: KnownNames) -> int:
    """Where the header is. A title reaches less far to the right, or holds fewer usual names."""
    reaches = [max((i + 1 for i, cell in enumerate(row) if cell), default=0) for row in rows]
    filled = [reach for reach in reaches if reach] or [0]
    usual = statistics.median_high(filled[len(filled) // 2 :])

    def merit(place: int) -> tuple[int, bool]:
        known, full = known_names(rows[place]), reaches[place] >= usual
        return known if known > 1 or (full and not has_values(rows[place])) else 0, full

    return max(range(min(len(rows), HEAD_ROWS // 4)), key=merit, default=0)


def has_values(row: Row) -> bool:
    return any(VALUE.fullmatch(cell) for cell in row if cell)


def checked_width(width: int) -> int:
    if width > MAX_COLUMNS:
        raise ValueError(f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
    return width


def plain(name: str) -> str:
    """A column's `name` as words in lower case, however they were joined.

    >>> plain("userID"), plain("Sign-ups (%)")
    ('user id', 'sign ups %')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID$)", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+|%", spaced.casefold()))
