"""What a fixed split would have earned, from a log of other choices.

Horvitz and Thompson (1952); Swaminathan and Joachims (2015), The self-normalized estimator for
counterfactual learning; Dudík, Langford and Li (2011), Doubly robust policy evaluation and
learning.
"""

import math
from typing import Self

import attrs
import numpy as np
from scipy import special

from manyarms.abtest.advice import Z, wilson
from manyarms.abtest.reading.log import Log
from manyarms.stats import Estimate, Floats

MIN_SAMPLE = 100  # effective rows
MIN_CONVERSIONS = 10  # among the effective rows
MIN_AMOUNTS = 50  # effective rows that differ from the usual reward, if it is not 0 or 1


@attrs.frozen
class FixedValue:
    """The reward per visitor of a fixed split, three ways, each with a 95% interval.

    Attributes:
        name: Of the split.
        ips: Rewards weighted by inverse probability: unbiased, and the noisiest.
        snips: The same, divided by the mean weight.
        doubly_robust: Each variant's plain mean, corrected by its weighted residuals.
        effective_sample_size: The rows of the split itself that would say as much.
        too_thin: Whether the log has too few such rows for the values to be trusted.
    """

    name: str
    ips: Estimate
    snips: Estimate
    doubly_robust: Estimate
    effective_sample_size: float
    too_thin: bool


@attrs.frozen
class Tail:
    """How far rewards go to one side of the usual one, as a log-normal fit to the larger half."""

    share: float = 0.0  # of the rows
    largest: float = 0.0
    median: float = 0.0
    log_spread: float = 0.0

    @classmethod
    def of(cls, deviations: Floats) -> Self:
        if not len(beyond := deviations[deviations > 0]):
            return cls()
        median = float(np.median(beyond))
        spread = math.sqrt(2 * np.mean(np.log(np.maximum(beyond / median, 1)) ** 2))
        return cls(len(beyond) / len(deviations), float(beyond.max()), median, spread)

    def extreme(self, rows: float) -> float:
        """A deviation that one in five samples of so many rows would hold, or the largest seen."""
        sigmas = -special.ndtri(0.2 / max(rows * self.share, 1))
        return max(self.largest, self.median * math.exp(min(self.log_spread * sigmas, 100)))


@attrs.frozen(eq=False)
class Sums:
    """All that the estimators need of a log, so that each split costs nothing per row.

    With `w` an inverse probability, `first[k]` is each arm's sum of `w * reward**k`, and
    `second[k]` of `w**2 * reward**k`. Rewards are measured from `origin`, for precision.
    """

    rows: int
    origin: float
    means: Floats
    first: Floats
    second: Floats
    rarity: float  # the share of rows that do not have the most usual reward
    binary: bool
    below: Tail
    above: Tail

    @classmethod
    def of(cls, log: Log) -> Self:
        arms, weights = log.arms, 1 / log.probabilities
        if log.complete:  # as good as an even split that showed each visitor every arm
            arms = np.tile(np.arange(len(log.names)), len(arms))
            weights = np.full(len(arms), float(len(log.names)))
        origin = float(np.median(log.rewards))
        rewards = log.rewards.ravel() - origin
        first, second = (
            np.array([np.bincount(arms, weights**power * rewards**k) for k in range(3)], float)
            for power in (1, 2)
        )
        means = np.bincount(arms, rewards) / np.bincount(arms)
        rarity, binary = np.count_nonzero(rewards) / len(arms), np.isin(log.rewards, (0, 1)).all()
        tails = Tail.of(-rewards), Tail.of(rewards)
        return cls(len(arms), origin, means, first, second, float(rarity), bool(binary), *tails)

    def value(self, name: str, split: Floats) -> FixedValue:
        n, weight, square = self.rows, split @ self.first[0], split**2 @ self.second[0]
        size = float(weight**2 / square)
        snips = float(split @ self.first[1] / weight)

        def corrected(guesses: Floats | float) -> tuple[float, float]:
            """The mean of weight x (reward - guess) over all rows, and its standard error."""
            mean = split @ (self.first[1] - guesses * self.first[0]) / n
            squares = self.second[2] - 2 * guesses * self.second[1] + guesses**2 * self.second[0]
            return float(mean), math.sqrt(max(split**2 @ squares / n - mean**2, 0) / max(n - 1, 1))

        residual, error = corrected(self.means)
        found = [
            corrected(-self.origin),
            (self.origin + snips, corrected(snips)[1] * n / weight),
            (self.origin + float(split @ self.means) + residual, error),
        ]
        ips, normalised, robust = (self.interval(*each, size) for each in found)
        # Weights that fall short of the rows mean that the log lacks part of what the split does.
        covered = weight >= 0.95 * n - 3 * math.sqrt(max(square - weight**2 / n, 0))
        thin = self.too_thin(size) or not covered
        return FixedValue(name, ips, normalised, robust, size, thin)

    def too_thin(self, size: float) -> bool:
        needed = MIN_CONVERSIONS if self.binary else MIN_AMOUNTS
        return size < MIN_SAMPLE or size * self.rarity < needed

    def interval(self, mean: float, error: float, size: float) -> Estimate:
        """The normal interval, widened for what a sample of `size` rows may have missed.

        A sample that lacks the rare large orders has both a low mean and a small error. So each
        end is as it would be after one more row with an extreme reward on that side.
        """
        down, up = (0 if self.binary else t.extreme(size) / size for t in (self.below, self.above))
        low, high = mean - down - Z * math.hypot(error, down), mean + up + Z * math.hypot(error, up)
        if self.binary and 0 <= mean <= 1:
            least = wilson(mean, size)
            low, high = max(min(low, least.low), 0.0), min(max(high, least.high), 1.0)
        return Estimate(float(mean), float(low), float(high))
