"""UCB1."""

import math

import attrs

from manyarms.core.validation import number, parameter
from manyarms.policies.upper_bound import UpperBoundPolicy


@attrs.define
class UCB1(UpperBoundPolicy):
    """The highest average plus `scale * sqrt(2 ln t / pulls)`; `scale` is the rewards' range.

    >>> from manyarms import Step
    >>> UCB1().probabilities(Step.from_counts(pulls=[100, 2], totals=[60, 1]))
    [0.0, 1.0]

    Auer, Cesa-Bianchi and Fischer (2002), Finite-time analysis of the multiarmed bandit problem.
    """

    counts_only = has_ceilings = True

    scale: float = parameter(number(0), 1.0)

    def bound(self, mean: float, pulls: int, level: float) -> float:
        return mean + self.scale * math.sqrt(2.0 * level / pulls)
