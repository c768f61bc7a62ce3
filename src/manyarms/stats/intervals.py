"""Means over replications, and how far to trust them."""

import math
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RISK = 0.05  # every interval is a 95% one


@attrs.frozen
class Estimate:
    """A mean and its 95% confidence interval. One replication gives none: the ends are NaN."""

    mean: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    def to_dict(self) -> dict[str, float | None]:
        return {name: x if math.isfinite(x) else None for name, x in attrs.asdict(self).items()}


def margin(squares: Any, count: Any, risk: float = RISK) -> Any:
    """Half the width of Student's interval, from summed squared deviations. Arrays work too."""
    from scipy.special import stdtrit

    freedom = np.where(count > 1, count - 1, math.nan)
    return -stdtrit(freedom, risk / 2) * np.sqrt(squares / (freedom * (freedom + 1)))


def estimate(values: Floats, risk: float = RISK) -> Estimate:
    """The mean of the values that are known.

    >>> estimate(np.array([1.0, 2.0, 3.0]))
    Estimate(mean=2.0, low=-0.48..., high=4.48...)
    """
    known = values[~np.isnan(values)]
    mean = float(known.mean()) if len(known) else math.nan
    half = float(margin(np.square(known - mean).sum(), len(known), risk))
    return Estimate(mean, mean - half, mean + half)


def paired_difference(differences: Floats, field: int) -> Estimate:
    """An interval that holds at once for every pair among `field` policies (Bonferroni).

    It therefore holds for whichever pairs the data single out.
    """
    risk = RISK / max(1, math.comb(field, 2))
    found = estimate(differences, risk)
    # Student's interval is too sure of a handful of discrete values. While coin flips could have
    # given every difference one sign, nothing is declared.
    if 0.5 ** (np.count_nonzero(np.abs(differences) > 0) - 1) > risk:
        return Estimate(found.mean, min(found.low, 0.0), max(found.high, 0.0))
    return found


def rank(losses: list[Floats]) -> list[int]:
    """Positions from the lowest mean loss to the highest. Unknown means come last."""
    return [int(i) for i in np.argsort([estimate(loss).mean for loss in losses], kind="stable")]
