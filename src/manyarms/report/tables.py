"""Tables of text, for a terminal or a page."""

import io
import re
import sys
from collections.abc import Sequence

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
        """The table and its note. To fit `width`, words wrap, but nothing is ever cut off."""
        header, *rows = [[printable(cell) for cell in row] for row in [self.header, *self.rows]]
        columns = list(zip(header, *rows, strict=True))
        tight = sum(_widest(column) + _GAP for column in columns) - _GAP > width
        grid, narrowest = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False), -_GAP
        for place, (heading, *cells) in enumerate(columns):
            if place < self.labels:
                least = _widest(" ".join([heading, *cells]).split())
                grid.add_column(Text(heading), min_width=least)
            else:
                least = _widest([*heading.split(), *cells])
                grid.add_column(Text(heading), justify="right", width=least if tight else None)
            narrowest += least + _GAP
        for row in rows:
            grid.add_row(*map(Text, row))
        out = io.StringIO()
        console = Console(
            file=out, width=max(width, narrowest), color_system=None, force_jupyter=False
        )
        console.print(grid, crop=False)
        if self.note:
            console.print(Text(printable(self.note)), width=min(width, 100))
        return "\n".join(line.rstrip() for line in out.getvalue().splitlines())

    def __str__(self) -> str:
        return self.text()


def _widest(cells: Sequence[str]) -> int:
    return max(map(cell_len, cells), default=0)


def printable(text: str) -> str:
    r"""Users' text with its control characters spelled out, so that a terminal obeys none.

    >>> print(printable("red\x1b[31m"))
    red\x1b[31m
    """
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
