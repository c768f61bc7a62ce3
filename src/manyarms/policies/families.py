"""Bases that reduce a new policy to one method. They choose only among available arms."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from random import Random

from manyarms.core import Policy, Step, among_available, draw
from manyarms.policies.scores import best_arm, best_arm_chances


class IndexPolicy(Policy):
    """Pulls the available arm with the highest `index`, after those with no feedback.

    Ties are broken at random.
    """

    @abstractmethod
    def index(self, step: Step, arm: int) -> float:
        """The score of an arm that has had feedback.

        Args:
            step: What is known now.
            arm: The arm to score.
        """

    def indices(self, step: Step) -> list[float]:
        """Every arm's score. Override it to share work among arms, or to score untried ones.

        Args:
            step: What is known now.
        """
        return [
            self.index(step, arm) if step.pulls[arm] else math.inf for arm in range(step.n_arms)
        ]

    def select(self, step: Step, rng: Random) -> int:
        return best_arm(self.indices(step), step, rng)

    def probabilities(self, step: Step) -> Sequence[float]:
        return best_arm_chances(self.indices(step), step)


class RandomizedPolicy(Policy):
    """Draws each arm with the chance that `probabilities` gives it.

    When some arms are absent, the chances of the others are scaled up to sum to 1.
    """

    draws_from_probabilities = True

    @abstractmethod
    def probabilities(self, step: Step) -> Sequence[float]:
        """The chance of each arm. They must sum to 1.

        Args:
            step: What is known now.
        """

    def select(self, step: Step, rng: Random) -> int:
        if step.restricted:
            return draw(among_available(self.probabilities(step), step), rng)
        return draw(self.probabilities(step), rng)
