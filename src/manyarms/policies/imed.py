"""IMED."""

import math

import attrs

from manyarms.core import Needs, Step, kl, state
from manyarms.policies.families import IndexPolicy
from manyarms.policies.scores import times_chosen


@attrs.define
class IMED(IndexPolicy):
    """Pulls the arm least ruled out: the lowest `pulls * kl(average, best average) + ln pulls`.

    Pending pulls count too, and the best average is among the available arms.

    >>> IMED().probabilities(Step.from_counts(pulls=[100, 4], totals=[60, 1]))
    [0.0, 1.0]

    Honda and Takemura (2015), Non-asymptotic analysis of a new bandit algorithm for semi-bounded
    rewards; with the Bernoulli divergence.
    """

    needs = Needs(rewards=(0, 1))
    counts_only = True

    _best: float = state(0.0)

    def indices(self, step: Step) -> list[float]:
        self._best = max(step.mean(a) if step.available[a] else 0.0 for a in range(step.n_arms))
        return super().indices(step)

    def index(self, step: Step, arm: int) -> float:
        pulls = times_chosen(step, arm)
        return -pulls * kl(step.mean(arm), self._best) - math.log(pulls)
