"""Arms with normal noise."""

import math
from random import Random

import attrs

from manyarms.core import (
    Environment,
    check_arm_count,
    of_arm,
    one_or_per_arm,
    parameter,
    per_arm,
    variates,
)
from manyarms.environments.parameters import amount, size


@attrs.define
class Gaussian(Environment):
    """Arm `a` pays `means[a]` plus normal noise of standard deviation `std`.

    >>> Gaussian([-1.0, 2.5], std=0).pull(1, Random(0))
    2.5

    Attributes:
        means: Each arm's mean reward.
        std: The standard deviation of a reward: one for all arms, or one for each.
    """

    stationary = True

    means: list[float] = parameter(per_arm(amount))
    std: float | list[float] = parameter(one_or_per_arm(size), 1.0)

    def __attrs_post_init__(self) -> None:
        check_arm_count("std", self.std, self.n_arms)

    @property
    def n_arms(self) -> int:
        return len(self.means)

    @property
    def reward_range(self) -> tuple[float, float]:
        return -math.inf, math.inf

    def pull(self, arm: int, rng: Random) -> float:
        return self.means[arm] + of_arm(self.std, arm) * variates.normal(rng)

    def mean(self, arm: int) -> float:
        return self.means[arm]
