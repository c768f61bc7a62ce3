"""Which value of a parameter is best, and how good it really is."""

import math
from typing import Any

import attrs
import numpy as np

from manyarms.stats import Estimate, Floats, estimate, rank


@attrs.frozen
class Sweep:
    """The policies of one grid, judged by the comparison's measure. Lists are in grid order.

    Attributes:
        name: The grid's label.
        labels: Each policy's label.
        values: Each policy's parameters, as numbers or else as text.
        estimates: Each policy's mean, with its interval.
        best: The winner's label.
        contenders: Those that cannot be told from the winner, itself included.
        expected: What to expect of the winner, without the bias of having picked it.
    """

    name: str
    labels: list[str]
    values: list[dict[str, Any]]
    estimates: list[Estimate]
    best: str
    contenders: list[str]
    expected: Estimate

    def to_dict(self) -> dict[str, Any]:
        """The sweep, ready for JSON."""
        estimates = [found.to_dict() for found in self.estimates]
        return attrs.asdict(self) | {"estimates": estimates, "expected": self.expected.to_dict()}


def cross_fitted(scores: list[Floats], sign: int) -> Estimate:
    """Pick the lowest `sign * score` on each half of the replications; score it on the other."""
    if len(scores[0]) < 2:
        return Estimate(math.nan, math.nan, math.nan)
    held_out = []
    for half in (0, 1):
        winner = rank([sign * score[half::2] for score in scores])[0]
        held_out.append(scores[winner][1 - half :: 2])
    found = estimate(np.concatenate(held_out))
    # The halves depend on each other, so claim only the precision of one.
    margin = math.sqrt(2) * found.margin
    return Estimate(found.mean, found.mean - margin, found.mean + margin)
