"""What the true rates could be, before a test is run."""

from typing import Self

import attrs
import numpy as np

from manyarms.abtest.analysis import periods
from manyarms.abtest.analysis.adjusted import AdjustedCounts
from manyarms.abtest.analysis.evidence import Evidence
from manyarms.abtest.reading.counts import Counts, Metric
from manyarms.core import number, positive
from manyarms.stats import Floats


@attrs.frozen(eq=False, kw_only=True)
class Beliefs:
    """Each visitor is a win or a loss, and each variant's rate of wins is Beta(`alphas`, `betas`).

    An amount such as revenue is simulated as the two values that have its mean and variance.

    Attributes:
        visitors: Those of the past, which every design knows of.
        wins: Among them.
        control: The control's place.
        binary: Whether the metric is 0 or 1.
        low: The lower of its two values.
        step: How far above it the other is.
        sign: 1 if the higher value is the win, and -1 if the lower is.
    """

    alphas: Floats
    betas: Floats
    visitors: Floats
    wins: Floats
    control: int = 0
    binary: bool = True
    low: float = 0.0
    step: float = 1.0
    sign: int = 1

    @classmethod
    def from_counts(cls, counts: Counts, control: int | None, sign: int) -> Self:
        """The posteriors of `analyze`: net of drift, and with a prior on the scale of the data."""
        if not (seen := counts.visitors.sum(axis=0)).all():
            name = counts.names[int(seen.argmin())]
            raise ValueError(f"{name!r} has had no visitors: plan from a baseline and a lift")
        visitors, reward, _ = periods.comparable(counts)
        evidence = Evidence.of_table(visitors, reward)
        if not evidence.deviation.any():
            raise ValueError(
                f"the table does not show how much {reward.name} differs between visitors: give it "
                "for each visitor, or plan from a baseline, its spread and a lift"
            )
        found = AdjustedCounts.of(evidence, visitors.sum(axis=0), reward.sums.sum(axis=0), sign)
        # Rounded, and in order of their counts, so that neither names nor rows can sway the draws.
        alphas, betas = found.wins.round(6), found.losses.round(6)
        order = np.lexsort((alphas, (alphas + betas).round()))
        pulls, wins = found.for_policies()
        worth = np.minimum(pulls, seen)
        return cls(
            alphas=alphas[order],
            betas=betas[order],
            visitors=worth[order],
            wins=np.round(wins * worth / np.maximum(pulls, 1))[order],
            control=0 if control is None else order.tolist().index(control),
            binary=reward.binary,
            low=float(found.low),
            step=float(found.step),
            sign=sign,
        )

    @classmethod
    def from_lift(
        cls, baseline: float, lift: float, variants: int, spread: float | None = None, sign: int = 1
    ) -> Self:
        """Means around `baseline`, of which any two differ by `lift` of it (root mean square).

        `spread` is the standard deviation of one visitor's amount, and None for conversions.
        """
        if spread is None:
            name = "baseline, unless its spread is given too,"
            baseline, low, step = number(0, 1, strict=True)(name, baseline), 0.0, 1.0
        else:
            baseline, spread = number(1e-12, 1e15)("baseline", baseline), positive("spread", spread)
            low = max(baseline - number(1e-6 * baseline, 1e6 * baseline)("spread", spread), 0.0)
            step = baseline - low + spread**2 / (baseline - low)
        high_share = (baseline - low) / step
        rate = high_share if sign > 0 else 1 - high_share
        variance = (min(positive("lift", lift), 1e12) * baseline / step) ** 2 / 2
        if not 1e-20 < variance < rate * (1 - rate) / 2:
            given = f"{100 * baseline:g}%" if spread is None else f"{baseline:g} ± {spread:g}"
            raise ValueError(f"a lift of {100 * lift:g}% is not plausible at a baseline of {given}")
        weight = np.full(variants, rate * (1 - rate) / variance - 1)
        return cls(
            alphas=rate * weight,
            betas=(1 - rate) * weight,
            visitors=np.zeros(variants),
            wins=np.zeros(variants),
            binary=spread is None,
            low=low,
            step=step,
            sign=sign,
        )

    @property
    def n_arms(self) -> int:
        return len(self.alphas)

    @property
    def means(self) -> Floats:
        return self.alphas / (self.alphas + self.betas)

    @property
    def variances(self) -> Floats:
        return self.means * (1 - self.means) / (self.alphas + self.betas + 1)

    @property
    def baseline(self) -> float:
        """The metric's mean over all variants."""
        return float(self.metric(np.ones(1), self.means.mean(keepdims=True)).sums[0])

    @property
    def typical_lift(self) -> float:
        """The root-mean-square difference between two variants, as a share of the baseline."""
        gap = np.sqrt(2 * (self.means.var(ddof=1) + self.variances.mean()))
        return float(gap * self.step / max(abs(self.baseline), 1e-12))

    def metric(self, visitors: Floats, wins: Floats) -> Metric:
        """The sums that a table would show for these counts."""
        highs = wins if self.sign > 0 else visitors - wins
        if self.binary:
            return Metric.of_conversions(highs)
        low, high = self.low, self.low + self.step
        lows = visitors - highs
        return Metric("amount", False, low * lows + high * highs, low**2 * lows + high**2 * highs)

    def favourite(self, visitors: Floats, wins: Floats) -> Floats:
        """For each column of new counts, 1 for the highest posterior mean, shared in a tie."""
        means = (self.alphas[:, None] + wins) / ((self.alphas + self.betas)[:, None] + visitors)
        tied = means == means.max(axis=0)
        return np.asarray(tied / tied.sum(axis=0))
