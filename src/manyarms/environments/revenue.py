"""Arms that pay money."""

import math
from random import Random

import attrs

from manyarms.core import Environment, number, parameter, per_arm, probability, variates
from manyarms.environments.parameters import size


@attrs.define
class Revenue(Environment):
    """Mostly zero, with a long tail: a visitor buys with chance `rates[a]`, for a log-normal sum.

    >>> Revenue(rates=[0.05, 0.04], spends=[20, 30]).mean(1)
    1.2

    Attributes:
        rates: Each arm's chance of a purchase.
        spends: Each arm's average purchase.
        sigma: The standard deviation of a purchase's logarithm.
    """

    stationary = True

    rates: list[float] = parameter(per_arm(probability))
    spends: list[float] = parameter(per_arm(size))
    sigma: float = parameter(number(0, 10), 1.0)

    def __attrs_post_init__(self) -> None:
        if len(self.spends) != self.n_arms:
            raise ValueError(f"there are {self.n_arms} rates, but {len(self.spends)} spends")

    @property
    def n_arms(self) -> int:
        return len(self.rates)

    @property
    def reward_range(self) -> tuple[float, float]:
        return 0.0, math.inf

    def pull(self, arm: int, rng: Random) -> float:
        # Drawn even without a purchase, so that every policy meets the same visitors.
        appetite = variates.normal(rng)
        if rng.random() >= self.rates[arm]:
            return 0.0
        return self.spends[arm] * math.exp(self.sigma * (appetite - 0.5 * self.sigma))

    def mean(self, arm: int) -> float:
        return self.rates[arm] * self.spends[arm]
