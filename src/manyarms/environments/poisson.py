"""Arms that pay counts."""

import math
from random import Random

import attrs

from manyarms.core import Environment, number, parameter, per_arm

_LARGE = 100.0


@attrs.define
class Poisson(Environment):
    """Arm `a` pays a Poisson count of mean `means[a]`, such as pages viewed in a visit.

    >>> Poisson([0.5, 4.0]).pull(1, Random(0))
    6.0

    Attributes:
        means: Each arm's mean count.
    """

    stationary = True

    means: list[float] = parameter(per_arm(number(0, 1e12)))

    @property
    def n_arms(self) -> int:
        return len(self.means)

    @property
    def reward_range(self) -> tuple[float, float]:
        return 0.0, math.inf

    def pull(self, arm: int, rng: Random) -> float:
        mean = self.means[arm]
        return float(_by_inversion(mean, rng) if mean < _LARGE else _by_rejection(mean, rng))

    def mean(self, arm: int) -> float:
        return self.means[arm]


def _by_inversion(mean: float, rng: Random) -> int:
    """One draw whatever the mean, which keeps comparisons paired, in about `mean` steps."""
    point, count = rng.random(), 0
    chance = below = math.exp(-mean)
    while below <= point:
        count += 1
        chance *= mean / count
        if below + chance == below:  # rounding left the sum just short of 1
            break
        below += chance
    return count


def _by_rejection(mean: float, rng: Random) -> int:
    """Transformed rejection with a squeeze (Hörmann, 1993, algorithm PTRS), in constant time."""
    b = 0.931 + 2.53 * math.sqrt(mean)
    a = -0.059 + 0.02483 * b
    while True:
        u, v = rng.random() - 0.5, 1.0 - rng.random()
        edge = 0.5 - abs(u)
        if edge < 0.013 and v > edge:
            continue
        count = math.floor((2.0 * a / edge + b) * u + mean + 0.43)
        if edge >= 0.07 and v <= 0.9277 - 3.6224 / (b - 2.0):
            return count
        hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b)
        if count >= 0 and math.log(v * hat) <= _log_chance(float(count), mean):
            return count


def _log_chance(count: float, mean: float) -> float:
    """By Stirling's series, arranged so that no two huge terms cancel."""
    if count == 0.0:
        return -mean
    excess, square = count - mean, count * count
    series = (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / (1260.0 * square)) / square) / count
    return excess - count * math.log1p(excess / mean) - 0.5 * math.log(math.tau * count) - series
