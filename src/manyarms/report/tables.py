"""Tables of text, for a terminal or a page."""

import io
import re
import sys
import textwrap
from collections.abc import Iterable, Sequence

import attrs
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

_GAP = 3  # between columns
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@attrs.frozen
class Table:
    """Cells that are already formatted. The first `labels` columns are words, the rest numbers.

    >>> print(Table(["arm", "pulls"], [["[b]", "1,204"]], note="One run."))
    arm   pulls
    ───────────
    [b]   1,204
    One run.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    labels: int = 1

    def text(self, width: int = sys.maxsize) -> str:
        """The table and its note. To fit `width`, words wrap, and then columns go on below."""
        lines = [[printable(cell) for cell in row] for row in [self.header, *self.rows]]
        columns = [
            _Column(heading, cells, words=place < self.labels)
            for place, (heading, *cells) in enumerate(zip(*lines, strict=True))
        ]
        labels, numbers = columns[: self.labels], columns[self.labels :]
        parts = [labels + numbers[:1]]
        for column in numbers[1:]:
            if _span(each.least for each in [*parts[-1], column]) > width:
                parts.append(list(labels))
            parts[-1].append(column)
        text = "\n\n".join(_lay_out(part, width) for part in parts)
        return "\n".join([text, *textwrap.wrap(printable(self.note), min(width, 100))])

    def __str__(self) -> str:
        return self.text()


@attrs.frozen
class _Column:
    heading: str
    cells: list[str]
    words: bool

    @property
    def least(self) -> int:
        """The width below which a word or a number would be cut."""
        pieces = " ".join(self.cells).split() if self.words else self.cells
        return max(map(cell_len, [*self.heading.split(), *pieces]), default=0)


def _span(widths: Iterable[int]) -> int:
    return sum(width + _GAP for width in widths) - _GAP


def _lay_out(columns: list[_Column], width: int) -> str:
    tight = _span(max(map(cell_len, [each.heading, *each.cells])) for each in columns) > width
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for each in columns:
        least = each.least if tight else None
        if each.words:
            grid.add_column(Text(each.heading), min_width=least)
        else:
            grid.add_column(Text(each.heading), justify="right", width=least)
    for row in zip(*(each.cells for each in columns), strict=True):
        grid.add_row(*map(Text, row))
    out, width = io.StringIO(), max(width, _span(each.least for each in columns))
    Console(file=out, width=width, color_system=None, force_jupyter=False).print(grid, crop=False)
    return "\n".join(line.rstrip() for line in out.getvalue().splitlines())


def printable(text: str) -> str:
    r"""Users' text with its control characters spelled out, so that a terminal obeys none.

    >>> print(printable("red\x1b[31m"))
    red\x1b[31m
    """
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
