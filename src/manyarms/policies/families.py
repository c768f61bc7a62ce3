"""Bases that reduce a new policy to one method."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from random import Random

from manyarms.core import Policy, Step
from manyarms.core.choice import argmax, argmax_probabilities, draw


class IndexPolicy(Policy):
    """Pulls the arm with the highest `index`, after the arms with no feedback; ties are fair."""

    @abstractmethod
    def index(self, step: Step, arm: int) -> float:
        """The score of an arm that has had feedback."""

    def indices(self, step: Step) -> list[float]:
        """Every arm's score. Override it to share work among arms, or to score untried ones."""
        return [
            self.index(step, arm) if step.pulls[arm] else math.inf for arm in range(step.n_arms)
        ]

    def select(self, step: Step, rng: Random) -> int:
        return argmax(self.indices(step), rng)

    def probabilities(self, step: Step) -> Sequence[float]:
        return argmax_probabilities(self.indices(step))


class RandomizedPolicy(Policy):
    """Draws each arm with the chance that `probabilities` gives it."""

    @abstractmethod
    def probabilities(self, step: Step) -> Sequence[float]: ...

    def select(self, step: Step, rng: Random) -> int:
        return draw(self.probabilities(step), rng)
