"""Arms with normal noise."""

import math
from random import Random

import attrs

from manyarms.core import Environment, variates
from manyarms.core.validation import parameter, per_arm
from manyarms.environments.parameters import amount, size


@attrs.define
class Gaussian(Environment):
    """Arm `a` pays `means[a]` plus normal noise of standard deviation `std`.

    >>> Gaussian([-1.0, 2.5], std=0).pull(1, Random(0))
    2.5
    """

    stationary = True

    means: list[float] = parameter(per_arm(amount))
    std: float = parameter(size, 1.0)

    @property
    def n_arms(self) -> int:
        return len(self.means)

    @property
    def reward_range(self) -> tuple[float, float]:
        return -math.inf, math.inf

    def pull(self, arm: int, rng: Random) -> float:
        return self.means[arm] + self.std * variates.normal(rng)

    def mean(self, arm: int) -> float:
        return self.means[arm]
