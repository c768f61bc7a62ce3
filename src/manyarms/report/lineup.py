"""Which policies a plot shows, and in which colours."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from manyarms.core import one_of
from manyarms.experiments import Comparison, Results
from manyarms.report.style import COLOURS, STYLES, line_styles

MAX_POLICIES = len(COLOURS)  # in one plot, unless they are named


def leading(comparisons: Sequence[Comparison], count: int) -> list[str]:
    """The `count` policies that rank best overall, but no grid crowds out the other entries."""
    places: Counter[str] = Counter()
    for comparison in comparisons:
        places.update({label: place for place, label in enumerate(comparison.ranking)})
    ranking = sorted(places, key=places.__getitem__)
    heads = {comparisons[0][label].entry.grid or label: label for label in reversed(ranking)}
    first = set(heads.values())
    kept = sorted(ranking, key=lambda label: label not in first)[:count]
    return [label for label in ranking if label in kept]


def lineup(
    comparisons: Sequence[Comparison], policies: Sequence[str] | None
) -> dict[str, dict[str, Any]]:
    """The style of each policy to show: of those named, or else of the leading ones."""
    first = one_environment(comparisons[0])
    if policies is None:
        policies = leading(comparisons, MAX_POLICIES)
    elif isinstance(policies, str) or not policies:
        raise TypeError(f"policies must be a list of labels, not {policies!r}")
    shown = [one_of(*first)("a policy", label) for label in policies]
    styles = line_styles(first if len(first) <= STYLES else shown)
    return {label: styles[label] for label in shown}


def omitted(comparison: Comparison, policies: Sequence[str] | None) -> str:
    """The title of a legend that does not list every policy."""
    cut = policies is None and len(comparison) > MAX_POLICIES
    return f"The leading {MAX_POLICIES} of {len(comparison):,} policies" if cut else ""


def one_environment(comparison: Comparison | Results) -> Comparison:
    if isinstance(comparison, Results):
        raise TypeError(f"a plot shows one environment: pass results[{next(iter(comparison))!r}]")
    return comparison
