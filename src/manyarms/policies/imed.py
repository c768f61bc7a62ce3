"""IMED."""

import math

import attrs

from manyarms.core import Needs, Step
from manyarms.core.validation import state
from manyarms.policies.divergence import kl
from manyarms.policies.families import IndexPolicy
from manyarms.policies.scores import averages


@attrs.define
class IMED(IndexPolicy):
    """Pulls the arm least ruled out: the lowest `pulls * kl(average, best average) + ln pulls`.

    >>> IMED().probabilities(Step.from_counts(pulls=[100, 4], totals=[60, 1]))
    [0.0, 1.0]

    Honda and Takemura (2015), Non-asymptotic analysis of a new bandit algorithm for semi-bounded
    rewards; with the Bernoulli divergence.
    """

    needs = Needs(rewards=(0, 1))
    counts_only = True

    _best: float = state(0.0)

    def indices(self, step: Step) -> list[float]:
        self._best = max(averages(step, untried=0.0))
        return super().indices(step)

    def index(self, step: Step, arm: int) -> float:
        pulls = step.pulls[arm]
        return -pulls * kl(step.totals[arm] / pulls, self._best) - math.log(pulls)
