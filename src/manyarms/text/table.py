"""Results as text: rounded to the digits that mean something, and laid out in columns."""

import math
import re
import sys
import textwrap
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

import attrs

if TYPE_CHECKING:
    from manyarms.stats import Estimate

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
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def text(self, width: int = sys.maxsize) -> str:
        """The table and its note. To fit `width`, words wrap, and then columns go on below."""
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
    """
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def element(tag: str, text: str) -> str:
    # The classes keep a notebook from reading `$5 or $10` as a formula.
    return f'<{tag} class="tex2jax_ignore mathjax_ignore">{escape(text)}</{tag}>'


def plus_minus(found: "Estimate | None", percent: bool = False) -> str:
    """An estimate with its margin.

    >>> from manyarms.stats import Estimate
    >>> plus_minus(Estimate(1234.567, 1231.1, 1238.034))
    '1,234.6 ± 3.5'
    >>> plus_minus(Estimate(0.91234, 0.9, 0.92468), percent=True)
    '91.2% ± 1.2'
    """
    if found is None or math.isnan(found.mean):
        return "-"
    mean, margin = (found.mean * 100, found.margin * 100) if percent else (found.mean, found.margin)
    places = _places(mean, margin)
    text = f"{mean:z,.{places}f}{'%' * percent}"
    return f"{text} ± {margin:,.{places}f}" if round(margin, places) > 0 else text


def with_range(found: "Estimate", percent: bool = False) -> str:
    """An estimate with the ends of its interval.

    >>> from manyarms.stats import Estimate
    >>> with_range(Estimate(12.34, -1.0, 25.68))
    '12 (-1 to 26)'
    >>> with_range(Estimate(0.1234, -0.01, 0.2568), percent=True)
    '12% (-1 to 26)'
    """
    if not found.margin > 0:
        return plus_minus(found, percent)
    scale = 100 if percent else 1
    places = _places(scale * found.mean, scale * found.margin)
    mean, low, high = (f"{scale * value:z,.{places}f}" for value in attrs.astuple(found))
    return f"{mean}{'%' * percent} ({low} to {high})"


def _places(mean: float, margin: float) -> int:
    """Enough decimals for two digits of the margin, or else for four of the mean."""
    if abs(mean) * 1e-9 < margin < math.inf:
        return max(0, 1 - math.floor(math.log10(margin)))
    return max(0, 3 - math.floor(math.log10(abs(mean)))) if round(mean, 12) % 1 > 0 else 0
