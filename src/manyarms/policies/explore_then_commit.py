"""Explore-then-commit."""

import math
from random import Random

import attrs

from manyarms.core import Policy, Step, argmax, parameter, state, whole
from manyarms.policies.scores import averages, best_arm, best_arm_chances, neglect


@attrs.define
class ExploreThenCommit(Policy):
    """Pulls each arm `pulls` times, then the one with the best average for ever.

    While any of those rewards is still to arrive, it goes on pulling the arms evenly. When its arm
    is absent, it pulls the best average among the rest.

    >>> ExploreThenCommit(10).probabilities(Step.from_counts(pulls=[10, 9], totals=[8, 1]))
    [0.0, 1.0]
    >>> ExploreThenCommit(10).probabilities(Step.from_counts(pulls=[10, 10], totals=[8, 1]))
    [1.0, 0.0]

    Lattimore and Szepesvári (2020), Bandit Algorithms, chapter 6; each turn is in random order.

    Args:
        pulls: How many rewards to see from each arm before committing.
    """

    pulls: int = parameter(whole(1), 100)
    committed: int = state(-1)  # the arm, once there is one

    def reset(self, step: Step) -> None:
        self.committed = -1

    def select(self, step: Step, rng: Random) -> int:
        if self.committed >= 0 and step.available[self.committed]:
            return self.committed
        scores = self._scores(step)
        arm = best_arm(scores, step, rng)
        if self.committed < 0 and min(step.pulls) >= self.pulls and scores[arm] == max(scores):
            self.committed = arm
        return arm

    def probabilities(self, step: Step) -> list[float]:
        if self.committed >= 0 and step.available[self.committed]:
            return [float(arm == self.committed) for arm in range(step.n_arms)]
        return best_arm_chances(self._scores(step), step)

    def recommend(self, step: Step, rng: Random) -> int:
        if self.committed >= 0:
            return self.committed
        return argmax(averages(step, untried=-math.inf), rng)

    def _scores(self, step: Step) -> list[float]:
        arms = step.available_arms()
        if all(step.pulls[arm] >= self.pulls for arm in arms):
            return averages(step, untried=-math.inf)
        return neglect(step, arms)
