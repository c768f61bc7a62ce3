"""Explore-then-commit."""

import math
from random import Random

import attrs

from manyarms.core import Policy, Step, argmax
from manyarms.core.choice import argmax_probabilities
from manyarms.core.validation import parameter, state, whole
from manyarms.policies.scores import averages, neglect


@attrs.define
class ExploreThenCommit(Policy):
    """Pulls each arm `pulls` times, then the one with the best average for ever.

    While any of those rewards is still to arrive, it goes on pulling the arms evenly.

    >>> ExploreThenCommit(10).probabilities(Step.from_counts(pulls=[10, 9], totals=[8, 1]))
    [0.0, 1.0]
    >>> ExploreThenCommit(10).probabilities(Step.from_counts(pulls=[10, 10], totals=[8, 1]))
    [1.0, 0.0]

    Lattimore and Szepesvári (2020), Bandit Algorithms, chapter 6; each turn is in random order.
    """

    pulls: int = parameter(whole(1), 100)
    committed: int = state(-1)  # the arm, once there is one

    def reset(self, step: Step) -> None:
        self.committed = -1

    def select(self, step: Step, rng: Random) -> int:
        if self.committed >= 0:
            return self.committed
        arm = argmax(self._scores(step), rng)
        if min(step.pulls) >= self.pulls:
            self.committed = arm
        return arm

    def probabilities(self, step: Step) -> list[float]:
        if self.committed >= 0:
            return [float(arm == self.committed) for arm in range(step.n_arms)]
        return argmax_probabilities(self._scores(step))

    def recommend(self, step: Step, rng: Random) -> int:
        if self.committed >= 0:
            return self.committed
        return argmax(averages(step, untried=-math.inf), rng)

    def _scores(self, step: Step) -> list[float]:
        if min(step.pulls) >= self.pulls:
            return averages(step, untried=-math.inf)
        return neglect(step, range(step.n_arms))
