"""Tables of text, for a terminal or a page."""

import io
import re
import sys
from collections.abc import Sequence

import attrs
from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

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
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        narrowest = 0
        for place, heading in enumerate(self.header):
            words = place < self.labels
            cells = [printable(row[place]) for row in self.rows]
            pieces = heading.split() + (" ".join(cells).split() if words else cells)
            least = max((Text(piece).cell_len for piece in pieces), default=0)
            narrowest += least + 3
            justify = "left" if words else "right"
            grid.add_column(Text(printable(heading)), justify=justify, min_width=least)  # type: ignore[arg-type]
        for row in self.rows:
            grid.add_row(*(Text(printable(cell)) for cell in row))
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


def printable(text: str) -> str:
    r"""Users' text with its control characters spelled out, so that a terminal obeys none.

    >>> print(printable("red\x1b[31m"))
    red\x1b[31m
    """
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
