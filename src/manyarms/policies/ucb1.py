"""UCB1."""

import math

import attrs

from manyarms.core import Step, number, parameter
from manyarms.policies.scores import times_chosen
from manyarms.policies.search import SearchingPolicy, Widths


@attrs.define
class UCB1(SearchingPolicy):
    """The highest average plus `scale * sqrt(2 ln t / pulls)`, where pending pulls count too.

    >>> UCB1().probabilities(Step.from_counts(pulls=[100, 2], totals=[60, 1]))
    [0.0, 1.0]

    Auer, Cesa-Bianchi and Fischer (2002), Finite-time analysis of the multiarmed bandit problem.

    Args:
        scale: The range of the rewards. Less explores less.
    """

    counts_only = True
    shortcut = Widths

    scale: float = parameter(number(0), 1.0)

    def index(self, step: Step, arm: int) -> float:
        return step.mean(arm) + self.width(step, arm) * math.sqrt(math.log(step.t))

    def width(self, step: Step, arm: int) -> float:
        return self.scale * math.sqrt(2.0 / times_chosen(step, arm))
