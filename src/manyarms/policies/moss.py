"""MOSS."""

import math

import attrs

from manyarms.core import Needs, Step, number, parameter
from manyarms.policies.families import IndexPolicy
from manyarms.policies.scores import times_chosen


@attrs.define
class MOSS(IndexPolicy):
    """An upper confidence bound whose bonus ends once an arm has had its share of the horizon.

    Pending pulls count too.

    >>> step = Step.from_counts(pulls=[50, 10], totals=[25, 2], rounds=100)
    >>> [round(index, 3) for index in MOSS().indices(step)]
    [0.5, 0.601]

    Audibert and Bubeck (2009), Minimax policies for adversarial and stochastic bandits.

    Args:
        scale: The range of the rewards. Less explores less.
    """

    needs = Needs(horizon=True)
    counts_only = True

    scale: float = parameter(number(0), 1.0)

    def index(self, step: Step, arm: int) -> float:
        assert step.rounds is not None
        pulls = times_chosen(step, arm)
        shortfall = max(step.rounds * step.slate / (step.n_arms * pulls), 1.0)
        return step.mean(arm) + self.scale * math.sqrt(math.log(shortfall) / pulls)
