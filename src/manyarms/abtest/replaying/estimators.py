"""What a fixed split would have earned, from a log of other choices.

Horvitz and Thompson (1952); Swaminathan and Joachims (2015), The self-normalized estimator for
counterfactual learning; Dudík, Langford and Li (2011), Doubly robust policy evaluation and
learning.
"""

import math
from typing import Self

import attrs
import numpy as np

from manyarms.abtest.advice import Z, wilson
from manyarms.abtest.reading.log import Log
from manyarms.stats import Estimate, Floats

MIN_SAMPLE = 100  # effective rows
MIN_EVENTS = 10  # effective rows that differ from the usual reward


@attrs.frozen
class FixedValue:
    """The reward per visitor of a fixed split, three ways, each with a 95% interval."""

    name: str
    ips: Estimate  # rewards weighted by inverse probability: unbiased, and the noisiest
    snips: Estimate  # the same, divided by the mean weight
    doubly_robust: Estimate  # each variant's plain mean, corrected by its weighted residuals
    effective_sample_size: float
    too_thin: bool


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
        return cls(len(arms), origin, means, first, second, float(rarity), bool(binary))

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
        return size < MIN_SAMPLE or size * self.rarity < MIN_EVENTS

    def interval(self, mean: float, error: float, size: float) -> Estimate:
        """The normal interval. For rewards of 0 or 1, it is no narrower than `size` rows allow."""
        low, high = mean - Z * error, mean + Z * error
        if self.binary and size and 0 <= mean <= 1:
            least = wilson(mean, size)
            low, high = max(min(low, least.low), 0.0), min(max(high, least.high), 1.0)
        return Estimate(float(mean), float(low), float(high))
