"""Numbers as text, rounded to the digits that mean something."""

import math
from typing import TYPE_CHECKING

import attrs

if TYPE_CHECKING:
    from manyarms.stats import Estimate


def counted(count: int, noun: str) -> str:
    """A count with its noun.

    >>> counted(1, "round"), counted(2000, "round")
    ('1 round', '2,000 rounds')

    Args:
        count: How many.
        noun: The singular, whose plural ends in "s".
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def plus_minus(found: "Estimate | None", percent: bool = False) -> str:
    """An estimate with its margin, or with its ends where they are not equally far.

    >>> from manyarms.stats import Estimate
    >>> plus_minus(Estimate(1234.567, 1231.1, 1238.034))
    '1,234.6 ± 3.5'
    >>> plus_minus(Estimate(0.91234, 0.9, 0.92468), percent=True)
    '91.2% ± 1.2'
    >>> plus_minus(Estimate(0.0, 0.0, 0.168), percent=True)
    '0.0% (0.0 to 16.8)'

    Args:
        found: The estimate.
        percent: Whether to show it as a percentage.
    """
    if found is None or math.isnan(found.mean):
        return "-"
    if abs(found.high - found.mean - found.margin) > 0.1 * found.margin > abs(found.mean) * 1e-9:
        return with_range(found, percent)
    mean, margin = (found.mean * 100, found.margin * 100) if percent else (found.mean, found.margin)
    places = _places(mean, margin)
    text = f"{mean:z,.{places}f}%" if percent else f"{mean:z,.{places}f}"
    return f"{text} ± {margin:,.{places}f}" if round(margin, places) > 0 else text


def with_range(found: "Estimate", percent: bool = False) -> str:
    """An estimate with the ends of its interval.

    >>> from manyarms.stats import Estimate
    >>> with_range(Estimate(12.34, -1.0, 25.68))
    '12 (-1 to 26)'
    >>> with_range(Estimate(0.1234, -0.01, 0.2568), percent=True)
    '12% (-1 to 26)'

    Args:
        found: The estimate.
        percent: Whether to show it as a percentage.
    """
    if not found.margin > 0:
        return plus_minus(found, percent)
    scale = 100 if percent else 1
    places = _places(scale * found.mean, scale * found.margin)
    mean, low, high = (f"{scale * value:z,.{places}f}" for value in attrs.astuple(found))
    return f"{mean}% ({low} to {high})" if percent else f"{mean} ({low} to {high})"


def _places(mean: float, margin: float) -> int:
    """Enough decimals for two digits of the margin, or else for four of the mean."""
    if abs(mean) * 1e-9 < margin < math.inf:
        return max(0, 1 - math.floor(math.log10(margin)))
    return max(0, 3 - math.floor(math.log10(abs(mean)))) if round(mean, 12) % 1 > 0 else 0
