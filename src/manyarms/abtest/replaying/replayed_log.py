"""A log as an environment."""

from collections.abc import Sequence
from random import Random
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from manyarms.abtest.reading.log import Log
from manyarms.core import Environment, state
from manyarms.engine import constant


def _with_intercept(contexts: NDArray[Any]) -> NDArray[Any]:
    """Without a constant feature, a linear model can only rank arms alike for every age."""
    if not contexts.size or (contexts[0] * (contexts == contexts[0]).all(axis=0)).any():
        return contexts
    return np.column_stack([contexts, np.ones(len(contexts))])


@attrs.define(eq=False)
class ReplayedLog(Environment):
    """Offers a log's rows in order, and keeps a round only if the policy repeats the logged choice.

    A kept row is thinned further by `rarest / probability`, so that each choice is kept with the
    same chance, and the rounds that remain are a true run of the policy. With a `stretch` above 1,
    each row is drawn afresh from its own stretch of the log: a bootstrap that keeps any drift.

    Li, Chu, Langford and Wang (2011), Unbiased offline evaluation of contextual-bandit-based news
    article recommendation algorithms.
    """

    arm_count: int
    arms: NDArray[Any]
    rewards: NDArray[Any]
    probabilities: NDArray[Any]
    contexts: NDArray[Any]
    rarest: float
    complete: bool
    stretch: int = 1
    _offered: int = state(0)
    _row: int = state(0)

    @classmethod
    def of(cls, log: Log) -> Self:
        return cls(
            arm_count=len(log.names),
            arms=constant(log.arms, int),
            rewards=constant(log.rewards),
            probabilities=constant(log.probabilities),
            contexts=constant(_with_intercept(log.contexts)),
            rarest=float(log.probabilities.min()),
            complete=log.complete,
        )

    @property
    def n_arms(self) -> int:
        return self.arm_count

    @property
    def reward_range(self) -> tuple[float, float]:
        return float(self.rewards.min()), float(self.rewards.max())

    @property
    def max_rejections(self) -> int:
        return len(self.arms)

    def reset(self, rng: Random) -> None:
        self._offered = 0

    def exhausted(self) -> bool:
        return self._offered == len(self.arms)

    def advance(self, t: int, rng: Random) -> None:
        first = self._offered - self._offered % self.stretch
        self._row = first + int(rng.random() * min(self.stretch, len(self.arms) - first))
        self._offered += 1

    def accepts(self, arm: int, rng: Random) -> bool:
        kept = rng.random() * float(self.probabilities[self._row]) < self.rarest
        return self.complete or (kept and int(self.arms[self._row]) == arm)

    def pull(self, arm: int, rng: Random) -> float:
        return float(self.rewards[self._row][arm if self.complete else 0])


@attrs.define(eq=False)
class ContextualLog(ReplayedLog):
    """A replayed log that shows the policy each row's features."""

    @property
    def n_features(self) -> int:
        return len(self.contexts[0])

    def context(self) -> Sequence[float]:
        return [float(feature) for feature in self.contexts[self._row]]
