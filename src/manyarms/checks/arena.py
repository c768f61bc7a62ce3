"""A problem to check a policy on, within the limits that it declares."""

import math
from random import Random

import attrs

from manyarms.core import Environment, Needs, state

FEATURES = 3


@attrs.define
class Arena(Environment):
    """Each arm pays `high` or `low`, and a round carries only what the other fields ask for."""

    n_arms: int
    low: float
    high: float
    n_features: int = 0
    n_arm_features: int = 0
    observed: bool = False
    sleeping: bool = False
    _context: list[float] = state(list)
    _arm_features: list[list[float]] = state(list)
    _awake: list[bool] = state(list)
    _cost: float = state(0.0)

    def __attrs_post_init__(self) -> None:
        wanted = {
            "context": self.n_features,
            "arm_features": self.n_arm_features,
            "observation": self.observed,
            "available": self.sleeping,
        }
        vars(self).update({method: None for method in wanted if not wanted[method]})

    def advance(self, t: int, rng: Random) -> None:
        arms = range(self.n_arms)
        self._context = _features(self.n_features, rng)
        self._arm_features = [_features(self.n_arm_features, rng) for _ in arms]
        self._awake = [not self.sleeping or rng.random() < 0.7 for _ in range(self.n_arms)]

    def context(self) -> list[float]:
        return self._context

    def arm_features(self, arm: int) -> list[float]:
        return self._arm_features[arm]

    def available(self, arm: int) -> bool:
        return self._awake[arm]

    def pull(self, arm: int, rng: Random) -> float:
        self._cost = (0.5, 1.0, 0.25)[arm % 3]
        return self.high if rng.random() < self._rate(arm) else self.low

    def observation(self) -> float:
        return self._cost

    def _rate(self, arm: int) -> float:
        if self.n_arm_features:
            return 0.5 + 0.4 * self._arm_features[arm][0]
        if self.n_features:
            return 0.5 + 0.4 * self._context[arm % self.n_features]
        return (0.3, 0.6, 0.45)[arm % 3]  # the best is neither the first arm nor the last


def arena(needs: Needs) -> Arena:
    """Rewards of 0 and 1 where the policy takes them, and otherwise two that it does take."""
    low, high = needs.rewards
    if needs.binary or low <= 0 <= 1 <= high:
        low, high = 0, 1
    elif math.isinf(low):
        low = high - 1
    elif math.isinf(high):
        high = low + 1
    return Arena(
        n_arms=int(min(max(3, needs.min_arms), needs.max_arms or math.inf)),
        low=float(low),
        high=float(high),
        n_features=FEATURES if needs.context else 0,
        n_arm_features=FEATURES if needs.arm_features else 0,
        observed=needs.observation,
    )


def _features(size: int, rng: Random) -> list[float]:
    return [rng.uniform(-1.0, 1.0) for _ in range(size)]
