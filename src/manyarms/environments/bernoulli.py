"""Arms that pay 1 or 0."""

from random import Random

import attrs

from manyarms.core import Environment, parameter, per_arm, probability


@attrs.define
class Bernoulli(Environment):
    """Arm `a` pays 1 with probability `rates[a]`, and 0 otherwise.

    >>> Bernoulli([0.0, 1.0]).pull(1, Random(0))
    1.0

    Attributes:
        rates: Each arm's chance of paying 1.
    """

    stationary = True

    rates: list[float] = parameter(per_arm(probability))

    @property
    def n_arms(self) -> int:
        return len(self.rates)

    @property
    def reward_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    def pull(self, arm: int, rng: Random) -> float:
        return 1.0 if rng.random() < self.rates[arm] else 0.0

    def mean(self, arm: int) -> float:
        return self.rates[arm]
