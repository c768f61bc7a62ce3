"""Results as text: rounded to the digits that mean something, and laid out in columns."""

import math
from html import escape

import attrs

from manyarms.experiments.statistics import Estimate


@attrs.frozen
class Table:
    """Plain text cells, not escaped for anything. The first column holds labels."""

    header: list[str]
    rows: list[list[str]]

    def __str__(self) -> str:
        lines = [self.header, *self.rows]
        first, *widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(
            "  ".join([label.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
            for label, *cells in lines
        )

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(element(tag, cell) for cell in cells)}</tr>"

        body = "".join(line("td", row) for row in self.rows)
        return f"<table><thead>{line('th', self.header)}</thead><tbody>{body}</tbody></table>"


def element(tag: str, text: str) -> str:
    # The classes keep a notebook from reading `$5 or $10` as a formula.
    return f'<{tag} class="tex2jax_ignore mathjax_ignore">{escape(text)}</{tag}>'


def plus_minus(found: Estimate | None, percent: bool = False) -> str:
    """An estimate with its margin.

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


def with_range(found: Estimate) -> str:
    """An estimate with the ends of its interval.

    >>> with_range(Estimate(12.34, -1.0, 25.68))
    '12 (-1 to 26)'
    """
    if not found.margin > 0:
        return plus_minus(found)
    places = _places(found.mean, found.margin)
    mean, low, high = (f"{value:z,.{places}f}" for value in attrs.astuple(found))
    return f"{mean} ({low} to {high})"


def _places(mean: float, margin: float) -> int:
    """Enough decimals for two digits of the margin, or else for four of the mean."""
    if abs(mean) * 1e-9 < margin < math.inf:
        return max(0, 1 - math.floor(math.log10(margin)))
    return max(0, 3 - math.floor(math.log10(abs(mean)))) if round(mean, 12) % 1 > 0 else 0
