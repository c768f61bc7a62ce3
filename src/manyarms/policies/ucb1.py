"""UCB1."""

import math

import attrs

from manyarms.core import Step
from manyarms.core.validation import number, parameter
from manyarms.policies.families import IndexPolicy


@attrs.define
class UCB1(IndexPolicy):
    """The highest average plus `scale * sqrt(2 ln t / pulls)`; `scale` is the rewards' range.

    >>> UCB1().probabilities(Step.from_counts(pulls=[100, 2], totals=[60, 1]))
    [0.0, 1.0]

    Auer, Cesa-Bianchi and Fischer (2002), Finite-time analysis of the multiarmed bandit problem.
    """

    counts_only = True

    scale: float = parameter(number(0), 1.0)

    def index(self, step: Step, arm: int) -> float:
        return step.mean(arm) + self.scale * math.sqrt(2.0 * math.log(step.t) / step.pulls[arm])
