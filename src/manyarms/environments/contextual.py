"""Arms whose means depend on the features of each round."""

import math
from random import Random

import attrs

from manyarms.core import MAX_NUMBERS, Environment, dot, parameter, state, variates, whole
from manyarms.environments.parameters import amount, arm_count, size


@attrs.define
class _Scored(Environment):
    """Scores each arm as its weights times the round's features. A score has variance near 1."""

    compile_for = ("n_features",)

    n_arms: int = parameter(arm_count)
    n_features: int = parameter(whole(1))
    weights: list[list[float]] = state(list)
    _features: list[float] = state(list)
    _scores: list[float] = state(list)

    def __attrs_post_init__(self) -> None:
        whole(1, MAX_NUMBERS)("n_arms times n_features", self.n_arms * self.n_features)

    def reset(self, rng: Random) -> None:
        scale = math.sqrt(self.n_features)
        self.weights = [
            [variates.normal(rng) / scale for _ in range(self.n_features)]
            for _ in range(self.n_arms)
        ]
        self._features = [0.0] * self.n_features
        self._scores = [0.0] * self.n_arms

    def advance(self, t: int, rng: Random) -> None:
        features = self._features
        for feature in range(self.n_features):
            features[feature] = variates.normal(rng)
        for arm, weights in enumerate(self.weights):
            self._scores[arm] = dot(weights, features, self.n_features)

    def context(self) -> list[float]:
        return self._features


@attrs.define
class Linear(_Scored):
    """An arm pays its own hidden weights times the round's features, plus normal `noise`.

    Features are standard normal. Weights are normal with variance `1 / n_features`, and are drawn
    afresh for every run.

    >>> arms, rng = Linear(n_arms=3, n_features=2, noise=0), Random(0)
    >>> arms.reset(rng)
    >>> arms.advance(0, rng)
    >>> arms.pull(1, rng) == sum(w * x for w, x in zip(arms.weights[1], arms.context()))
    True

    Attributes:
        n_arms: How many arms there are.
        n_features: The length of each round's context.
        noise: The standard deviation of a reward around its mean.
    """

    noise: float = parameter(size, 0.1)

    @property
    def reward_range(self) -> tuple[float, float]:
        return -math.inf, math.inf

    def pull(self, arm: int, rng: Random) -> float:
        return self._scores[arm] + self.noise * variates.normal(rng)

    def mean(self, arm: int) -> float:
        return self._scores[arm]


@attrs.define
class Logistic(_Scored):
    """An arm pays 1 or 0, with log-odds of `intercept` plus its weights times the features.

    Features and weights are drawn as in `Linear`. An `intercept` of -3 gives rates near 5%.

    >>> arms, rng = Logistic(n_arms=3, n_features=2), Random(0)
    >>> arms.reset(rng)
    >>> arms.advance(0, rng)
    >>> 0 < arms.mean(0) < 1
    True

    Attributes:
        n_arms: How many arms there are.
        n_features: The length of each round's context.
        intercept: The log-odds of a reward when all features are 0.
    """

    intercept: float = parameter(amount, 0.0)

    @property
    def reward_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    def pull(self, arm: int, rng: Random) -> float:
        return 1.0 if rng.random() < self.mean(arm) else 0.0

    def mean(self, arm: int) -> float:
        # The logistic function, in a form that cannot overflow.
        return 0.5 + 0.5 * math.tanh(0.5 * (self.intercept + self._scores[arm]))
