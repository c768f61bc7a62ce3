"""What each variant's true mean could be, given the same evidence that the verdict rests on."""

from typing import Self

import attrs
import numpy as np
from scipy import special

from manyarms.abtest.analysis.evidence import Evidence, ratio
from manyarms.core import Step
from manyarms.policies import Thompson
from manyarms.stats import Floats

_MOST_VISITORS = 1e12  # that any evidence is worth, even if every visitor is alike


@attrs.frozen(eq=False)
class AdjustedCounts:
    """Each variant as the wins and losses of a clean test that would say as much.

    Means are net of drift, and visitors are fewer where the split varied or the periods disagree.
    An amount counts as wins of one size, with its mean and variance. So every metric has a Beta
    posterior, and suits any policy for conversions. The first axis is the variant.

    Attributes:
        means: The means that best fit the gaps within periods.
        wins: With the prior: the mean of all variants, worth one win or one loss, the rarer.
        losses: Likewise.
        low: The lower of the two amounts, which is a loss unless lower is better.
        step: How far above it the other is.
    """

    means: Floats
    wins: Floats
    losses: Floats
    low: Floats
    step: Floats

    @classmethod
    def of(cls, evidence: Evidence, visitors: Floats, sums: Floats, sign: int = 1) -> Self:
        """From the `evidence` and each variant's totals. `sign` is -1 if lower is better."""
        means = _net_of_drift(evidence, visitors, sums)
        others = 1 - np.eye(len(means)).reshape(len(means), len(means), *[1] * (means.ndim - 1))
        weight = others * evidence.weight
        if evidence.binary:
            means, low, step = np.clip(means, 0, 1), np.zeros(()), np.ones(())
            if_clean = evidence.within
        else:
            overall = ratio(sums.sum(axis=0), visitors.sum(axis=0))
            spread = ratio((weight * evidence.deviation).sum(axis=(0, 1)), weight.sum(axis=(0, 1)))
            # Only a mean that is clearly above 0 can be taken for a few large wins among zeros.
            positive = (means.min(axis=0) >= 0) & (
                overall * np.sqrt(visitors.sum(axis=0)) > 4 * spread
            )
            low = np.where(positive, 0.0, means.min(axis=0) - spread)
            high = np.maximum(overall + ratio(spread**2, overall - low), means.max(axis=0) + spread)
            step, if_clean = high - low, (overall - low) * (high - overall) * weight

        told = weight * ratio(if_clean, evidence.variance)
        if not evidence.has_spread:
            told = told * (evidence.periods > 1)
        at_best = others * ratio(visitors[:, None] * visitors, visitors[:, None] + visitors)
        worth = np.minimum(visitors * ratio(told.sum(axis=1), at_best.sum(axis=1)), _MOST_VISITORS)
        highs = worth * np.clip(ratio(means - low, step), 0, 1)
        usual = (highs.sum(axis=0) + 1) / (worth.sum(axis=0) + 2)
        rarer = np.minimum(usual, 1 - usual)
        wins, losses = (highs + usual / rarer, worth - highs + (1 - usual) / rarer)[::sign]
        return cls(means, wins, losses, low, step)

    def among(self, arms: list[int]) -> Self:
        return attrs.evolve(
            self, means=self.means[arms], wins=self.wins[arms], losses=self.losses[arms]
        )

    def for_policies(self) -> tuple[Floats, Floats]:
        """Whole pulls, and their totals, less the Beta(1, 1) prior that policies add themselves."""
        exact = self.wins + self.losses - 2
        pulls = np.round(exact)
        return pulls, pulls * np.clip(ratio(self.wins - 1, exact), 0, 1)

    def as_step(self) -> Step:
        pulls, totals = self.for_policies()
        return Step.from_counts(pulls.tolist(), totals.tolist())

    def chances(self) -> list[float]:
        """Each variant's chance of being the best, in one test."""
        return Thompson().probabilities(self.as_step())

    def expected_losses(self) -> Floats:
        """The mean of the best less each variant's, in one test: an area between distributions."""
        wins, losses = self.wins, self.losses
        low = special.betaincinv(wins, losses, 1e-12).max()
        high = special.betainccinv(wins, losses, 1e-12).max()
        # However narrow a contender is, it lies within a few of its own widths of `low`.
        points = low + (high - low) * np.linspace(0, 1, 2001) ** 4
        below = special.betainc(wins[:, None], losses[:, None], points)
        before = low * below[:, 0] - wins / (wins + losses) * special.betainc(wins + 1, losses, low)
        area = np.maximum(before, 0) + np.trapezoid(below - below.prod(axis=0), points)
        return np.asarray(self.step * area)


def _net_of_drift(evidence: Evidence, visitors: Floats, sums: Floats) -> Floats:
    """The plain means, shifted by least squares to fit the gaps within periods."""
    means, weight = ratio(sums, visitors), evidence.weight
    unexplained = (evidence.lead - weight * (means[:, None] - means)).sum(axis=1)
    laplacian, arms = -weight, np.arange(len(means))
    # The small addition leaves a variant that shared no period with another where it was.
    laplacian[arms, arms] += weight.sum(axis=1) * (1 + 1e-9) + 1e-9
    shift = np.linalg.solve(laplacian.T, unexplained.T[..., None])[..., 0].T
    shift -= ratio((shift * visitors).sum(axis=0), visitors.sum(axis=0))
    return np.asarray(means + shift * (abs(shift) > 1e-12 * abs(means).max(axis=0)))
