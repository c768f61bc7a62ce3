"""Differences between conversion rates, with intervals that hold however often one looks.

Variants are compared only within a day, so neither a drift in all rates nor a split that changes
from day to day can favour one. Days are combined with Mantel and Haenszel's weights. The sum is
then a martingale, and Robbins's normal mixture bounds it at all times at once (Howard and others,
2021, Time-uniform, nonparametric, nonasymptotic confidence sequences). Its variance is estimated.
"""

import math
from typing import Any, Self

import attrs
import numpy as np
from scipy import special

from manyarms.stats import RISK, Floats

# The mixture's variance. Intervals are at their tightest around 300 conversions in a pair of
# variants, and need at most a fifth more width from 50 conversions to 100,000.
_TUNING = 10.0


@attrs.define(eq=False)
class Evidence:
    """Sums over days for every pair of variants. Leading axes hold separate experiments."""

    weight: Floats
    lead: Floats  # weight times the row variant's rate less the column variant's
    variance: Floats  # of `lead`

    @classmethod
    def empty(cls, shape: tuple[int, ...]) -> Self:
        """No evidence yet about counts of this shape, whose last axis is the variants."""
        return cls(*np.zeros((3, *shape, shape[-1])))

    def add_day(self, visitors: Floats, conversions: Floats) -> None:
        rate = conversions / np.where(visitors > 0, visitors, 1.0)
        noise = rate * (1 - rate) / np.maximum(visitors - 1, 1)
        both = np.maximum(_pairs(np.add, visitors), 1e-9)
        weight = _pairs(np.multiply, visitors) / both
        pooled = _pairs(np.add, conversions) / both
        # Either estimate alone is too small at times: the pooled one when the rates differ, the
        # other when a variant has few conversions.
        if_equal = weight * pooled * (1 - pooled) * both / np.maximum(both - 1, 1)
        self.variance += np.maximum(if_equal, weight**2 * _pairs(np.add, noise))
        self.lead += weight * _pairs(np.subtract, rate)
        self.weight += weight

    def radius(self) -> Floats:
        """How far any `lead` may ever stray, but for a chance of 5% over all the pairs."""
        each = RISK / math.comb(self.lead.shape[-1], 2)
        spread = self.variance + _TUNING
        return np.sqrt(spread * np.log(spread / (_TUNING * each**2)))

    def standing(self) -> Floats:
        """Each variant's narrowest lead, in radii. Above 1, it has beaten all the others."""
        itself = np.eye(self.lead.shape[-1], dtype=bool)
        return np.asarray(np.where(itself, np.inf, self.lead / self.radius()).min(axis=-1))

    def wins_one_look(self) -> Floats:
        """Whether each variant beats all others by z-tests, which allow a single, planned look."""
        n_arms = self.lead.shape[-1]
        ahead = self.lead > critical_z(n_arms) * np.sqrt(self.variance)
        return np.asarray(ahead.sum(axis=-1) == n_arms - 1)

    def adjusted_rates(self, visitors: Floats, conversions: Floats) -> Floats:
        """For one experiment's totals, the rates that best fit the differences within days."""
        rates = conversions / np.maximum(visitors, 1e-9)
        laplacian = np.diag(self.weight.sum(axis=1)) - self.weight
        unexplained = self.lead.sum(axis=1) - laplacian @ rates
        shift = np.linalg.lstsq(laplacian, unexplained, rcond=1e-10)[0]
        shift -= shift @ visitors / max(visitors.sum(), 1e-9)
        return np.asarray(np.clip(rates + np.round(shift, 12), 0, 1))


def weigh(visitors: Floats, conversions: Floats) -> Evidence:
    """The evidence in one experiment's day x variant counts."""
    evidence = Evidence.empty(visitors.shape[1:])
    for day in zip(visitors, conversions, strict=True):
        evidence.add_day(*day)
    return evidence


def critical_z(n_arms: int) -> float:
    return float(-special.ndtri(RISK / 2 / (n_arms - 1)))


def clearly_uneven(visitors: Floats) -> bool:
    """Whether an even split would give counts this far apart less than once in 1,000 times."""
    mean = visitors.mean()
    distance = np.square(visitors - mean).sum() / mean if mean else 0.0
    return bool(special.chdtrc(len(visitors) - 1, distance) < 0.001)


def _pairs(operation: Any, values: Floats) -> Floats:
    return np.asarray(operation(values[..., :, None], values[..., None, :]))
