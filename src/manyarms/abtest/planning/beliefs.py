"""What the true rates could be, before a test is run."""

from typing import Self

import attrs
import numpy as np

from manyarms.abtest.analysis.evidence import weigh
from manyarms.abtest.reading import Counts
from manyarms.core.validation import number, positive
from manyarms.stats import Floats


@attrs.frozen(eq=False)
class Beliefs:
    """Each variant's rate is Beta(`alphas`, `betas`). The past counts are known to every design."""

    alphas: Floats
    betas: Floats
    visitors: Floats
    conversions: Floats

    @classmethod
    def from_counts(cls, counts: Counts) -> Self:
        """The posteriors under Beta(1, 1) priors, net of any drift that the table shows."""
        visitors = counts.visitors.sum(axis=0)
        if not visitors.all():
            name = counts.names[int(visitors.argmin())]
            raise ValueError(f"{name!r} has had no visitors: plan from a baseline and a lift")
        compared = counts.weighted or counts
        rates = weigh(compared.visitors, compared.reward.sums).adjusted_rates(
            visitors, counts.reward.sums.sum(axis=0)
        )
        conversions = np.round(visitors * rates)
        # In order of their counts, so that neither names nor rows can sway the simulation's luck.
        order = np.lexsort((conversions, visitors))
        visitors, conversions = visitors[order], conversions[order]
        return cls(1 + conversions, 1 + visitors - conversions, visitors, conversions)

    @classmethod
    def from_lift(cls, baseline: float, lift: float, variants: int) -> Self:
        """Rates around `baseline`, of which any two differ by `lift` of it (root mean square)."""
        baseline = number(0, 1, strict=True)("baseline", baseline)
        variance = (positive("lift", lift) * baseline) ** 2 / 2
        if not 1e-20 < variance < baseline * (1 - baseline) / 2:
            raise ValueError(
                f"a lift of {100 * lift:g}% is not plausible at a baseline of {100 * baseline:g}%"
            )
        weight = np.full(variants, baseline * (1 - baseline) / variance - 1)
        return cls(baseline * weight, (1 - baseline) * weight, *np.zeros((2, variants)))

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
    def typical_gap(self) -> float:
        """The root-mean-square difference between two variants."""
        return float(np.sqrt(2 * (self.means.var(ddof=1) + self.variances.mean())))

    def favourite(
        self, visitors: Floats, conversions: Floats, rng: np.random.RandomState
    ) -> Floats:
        """For each row of new counts, 1 for the highest posterior mean and 0 for the rest."""
        means = (self.alphas + conversions) / (self.alphas + self.betas + visitors)
        tied = means == means.max(axis=1, keepdims=True)
        chosen = (tied * (1 + rng.random(means.shape))).argmax(axis=1)
        return np.asarray(np.eye(self.n_arms)[chosen])
