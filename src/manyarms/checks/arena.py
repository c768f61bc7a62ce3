"""A problem to check a policy on, within the limits that it declares."""

import math
from random import Random

import attrs

from manyarms.core import Environment, Needs
from manyarms.core.validation import state

FEATURES = 3


@attrs.define
class _Coins(Environment):
    """Each arm pays `high` or `low`. The best is neither the first arm nor the last."""

    n_arms: int
    low: float
    high: float

    def pull(self, arm: int, rng: Random) -> float:
        return self.high if rng.random() < self.rate(arm) else self.low

    def rate(self, arm: int) -> float:
        return (0.3, 0.6, 0.45)[arm % 3]


@attrs.define
class _CoinsInContext(_Coins):
    n_features: int
    features: list[float] = state(list)

    def advance(self, t: int, rng: Random) -> None:
        self.features = [rng.uniform(-1.0, 1.0) for _ in range(self.n_features)]

    def context(self) -> list[float]:
        return self.features

    def rate(self, arm: int) -> float:
        return 0.5 + 0.4 * self.features[arm % self.n_features]


def arena(needs: Needs, n_arms: int, n_features: int) -> Environment:
    """Rewards of 0 and 1 where the policy takes them, and otherwise two that it does take."""
    low, high = needs.rewards
    if needs.binary or low <= 0 <= 1 <= high:
        low, high = 0, 1
    elif math.isinf(low):
        low = high - 1
    elif math.isinf(high):
        high = low + 1
    if n_features:
        return _CoinsInContext(n_arms, float(low), float(high), n_features)
    return _Coins(n_arms, float(low), float(high))
