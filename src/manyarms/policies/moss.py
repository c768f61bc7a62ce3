"""MOSS."""

import math

import attrs

from manyarms.core import Needs, Step
from manyarms.core.validation import number, parameter
from manyarms.policies.families import IndexPolicy


@attrs.define
class MOSS(IndexPolicy):
    """An upper confidence bound whose bonus ends once an arm has had its share of the horizon.

    `scale` is the rewards' range.

    >>> step = Step.from_counts(pulls=[50, 10], totals=[25, 2], rounds=100)
    >>> [round(index, 3) for index in MOSS().indices(step)]
    [0.5, 0.601]

    Audibert and Bubeck (2009), Minimax policies for adversarial and stochastic bandits.
    """

    needs = Needs(horizon=True)
    counts_only = True

    scale: float = parameter(number(0), 1.0)

    def index(self, step: Step, arm: int) -> float:
        assert step.rounds is not None
        pulls = step.pulls[arm]
        shortfall = max(step.rounds / (step.n_arms * pulls), 1.0)
        return step.totals[arm] / pulls + self.scale * math.sqrt(math.log(shortfall) / pulls)
