"""Text laid out in columns, for a terminal or a notebook."""

import re
import sys
import textwrap
from collections.abc import Iterable, Sequence
from html import escape

import attrs

_GAP = 3  # between columns
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@attrs.frozen
class Table:
    """Formatted cells, not escaped for anything. The first column holds labels.

    >>> print(Table(["arm", "pulls"], [["[b]", "1,204"]], note="One run."))
    arm   pulls
    ───────────
    [b]   1,204
    One run.

    Attributes:
        header: Each column's heading.
        rows: Each row's cells.
        note: A paragraph to go under the table.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def text(self, width: int = sys.maxsize) -> str:
        """The table and its note. To fit `width`, words wrap, and then columns go on below.

        Args:
            width: The most characters in a line.
        """
        lines = [[printable(cell) for cell in row] for row in [self.header, *self.rows]]
        labels, *numbers = [
            _Column(heading, cells, words=not place)
            for place, (heading, *cells) in enumerate(zip(*lines, strict=True))
        ]
        parts = [[labels, *numbers[:1]]]
        for column in numbers[1:]:
            if _span(each.least for each in [*parts[-1], column]) > width:
                parts.append([labels])
            parts[-1].append(column)
        text = "\n\n".join(_lay_out(part, width) for part in parts)
        return "\n".join([text, *textwrap.wrap(printable(self.note), min(width, 100))])

    def __str__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Sequence[str]) -> str:
            return f"<tr>{''.join(element(tag, cell) for cell in cells)}</tr>"

        body = "".join(line("td", row) for row in self.rows)
        return f"<table><thead>{line('th', self.header)}</thead><tbody>{body}</tbody></table>"


@attrs.frozen
class _Column:
    heading: str
    cells: list[str]
    words: bool

    @property
    def least(self) -> int:
        """The width below which a word or a number would be cut."""
        from rich.cells import cell_len

        pieces = " ".join(self.cells).split() if self.words else self.cells
        return max(map(cell_len, [*self.heading.split(), *pieces]), default=0)


def _span(widths: Iterable[int]) -> int:
    return sum(width + _GAP for width in widths) - _GAP


def _lay_out(columns: list[_Column], width: int) -> str:
    from rich import box, table
    from rich.cells import cell_len
    from rich.console import Console
    from rich.text import Text

    tight = _span(max(map(cell_len, [each.heading, *each.cells])) for each in columns) > width
    grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for each in columns:
        least = each.least if tight else None
        if each.words:
            grid.add_column(Text(each.heading), min_width=least)
        else:
            grid.add_column(Text(each.heading), justify="right", width=least)
    for row in zip(*(each.cells for each in columns), strict=True):
        grid.add_row(*map(Text, row))
    width = max(width, _span(each.least for each in columns))
    # It draws rules that standard output can encode.
    console = Console(
        width=width,
        color_system=None,
        force_terminal=False,
        force_jupyter=False,
        legacy_windows=False,
    )
    with console.capture() as captured:
        console.print(grid, crop=False)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def printable(text: str) -> str:
    r"""Users' text with its control characters spelled out, so that a terminal obeys none.

    >>> print(printable("red\x1b[31m"))
    red\x1b[31m

    Args:
        text: Any text.
    """
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def element(tag: str, text: str) -> str:
    """An HTML element that shows `text` as it is.

    Args:
        tag: The element's name.
        text: Any text.
    """
    # The classes keep a notebook from reading `$5 or $10` as a formula.
    return f'<{tag} class="tex2jax_ignore mathjax_ignore">{escape(text)}</{tag}>'
