"""Arms that have features of their own, and one model for them all."""

import math
from random import Random

import attrs

from manyarms.core import MAX_NUMBERS, Environment, dot, one_of, parameter, state, variates, whole
from manyarms.environments.parameters import arm_count, size


@attrs.define
class SharedLinear(Environment):
    """An arm pays its features times one hidden vector of weights, plus normal `noise`.

    Features are standard normal. The weights are normal with variance `1 / n_features`, and are
    drawn afresh for every run, so an arm's mean has a variance near 1.

    >>> arms, rng = SharedLinear(n_arms=3, n_features=2, noise=0), Random(0)
    >>> arms.reset(rng)
    >>> arms.advance(0, rng)
    >>> arms.pull(1, rng) == sum(w * x for w, x in zip(arms.weights, arms.arm_features(1)))
    True

    Abbasi-Yadkori, Pál and Szepesvári (2011), Improved algorithms for linear stochastic bandits.

    Attributes:
        n_arms: How many arms there are.
        n_features: How many features each arm has.
        noise: The standard deviation of a reward around its mean.
        fixed: If true, the arms keep their features for a whole run. Otherwise each round draws
            new ones.
    """

    compile_for = ("n_features",)

    n_arms: int = parameter(arm_count)
    n_features: int = parameter(whole(1))
    noise: float = parameter(size, 0.1)
    fixed: bool = parameter(one_of(False, True), False)
    weights: list[float] = state(list)
    _features: list[list[float]] = state(list)
    _means: list[float] = state(list)

    def __attrs_post_init__(self) -> None:
        whole(1, MAX_NUMBERS)("n_arms times n_features", self.n_arms * self.n_features)

    @property
    def reward_range(self) -> tuple[float, float]:
        return -math.inf, math.inf

    def reset(self, rng: Random) -> None:
        scale = math.sqrt(self.n_features)
        self.weights = [variates.normal(rng) / scale for _ in range(self.n_features)]
        self._features = [[0.0] * self.n_features for _ in range(self.n_arms)]
        self._means = [0.0] * self.n_arms

    def advance(self, t: int, rng: Random) -> None:
        if self.fixed and t > 0:
            return
        for arm, features in enumerate(self._features):
            for feature in range(self.n_features):
                features[feature] = variates.normal(rng)
            self._means[arm] = dot(self.weights, features, self.n_features)

    def arm_features(self, arm: int) -> list[float]:
        return self._features[arm]

    def pull(self, arm: int, rng: Random) -> float:
        return self._means[arm] + self.noise * variates.normal(rng)

    def mean(self, arm: int) -> float:
        return self._means[arm]
