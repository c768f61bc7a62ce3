"""Means over replications, and how far to trust them."""

import math
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RISK = 0.05  # every interval is a 95% one
_TOO_RARE = 0.01  # the share of bad runs below which no study is asked to rule them out


@attrs.frozen
class Estimate:
    """A mean and its 95% confidence interval. One replication gives none: the ends are NaN.

    Attributes:
        mean: The estimate itself.
        low: The lower end of the interval.
        high: The upper end.
    """

    mean: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        """Half the width of the interval."""
        return (self.high - self.low) / 2

    def within(self, low: float, high: float) -> "Estimate":
        """The same estimate, with its interval cut off at what the quantity can be.

        Args:
            low: The least possible value.
            high: The greatest.
        """
        return Estimate(self.mean, max(self.low, min(low, self.mean)), min(self.high, high))

    def to_dict(self) -> dict[str, float | None]:
        """The three numbers, ready for JSON."""
        return {name: x if math.isfinite(x) else None for name, x in attrs.asdict(self).items()}


def margin(squares: Any, count: Any, risk: float = RISK) -> Any:
    """Half the width of Student's interval, from summed squared deviations. Arrays work too.

    Args:
        squares: The summed squared deviations from the mean.
        count: How many values there are.
        risk: The chance that the interval misses the true mean.
    """
    from scipy.special import stdtrit

    freedom = np.where(count > 1, count - 1, math.nan)
    return -stdtrit(freedom, risk / 2) * np.sqrt(squares / (freedom * (freedom + 1)))


def estimate(values: Floats, risk: float = RISK) -> Estimate:
    """The mean of the values that are known.

    >>> estimate(np.array([1.0, 2.0, 3.0]))
    Estimate(mean=2.0, low=-0.48..., high=4.48...)

    Args:
        values: Independent draws, with NaN for those that are unknown.
        risk: The chance that Student's interval misses the true mean.
    """
    known = values[~np.isnan(values)]
    mean = float(known.mean()) if len(known) else math.nan
    half = float(margin(np.square(known - mean).sum(), len(known), risk))
    return Estimate(mean, mean - half, mean + half)


def proportion(events: Floats) -> Estimate:
    """The share of ones among zeros and ones, with Clopper and Pearson's exact interval.

    >>> proportion(np.zeros(20))
    Estimate(mean=0.0, low=0.0, high=0.168...)

    Args:
        events: Independent draws of 0 or 1, with NaN for those that are unknown.
    """
    from scipy.special import betaincinv

    ones, zeros = int(np.sum(events == 1)), int(np.sum(events == 0))
    if not ones + zeros:
        return Estimate(math.nan, math.nan, math.nan)
    low = float(betaincinv(ones, zeros + 1, RISK / 2)) if ones else 0.0
    high = float(betaincinv(ones + 1, zeros, 1 - RISK / 2)) if zeros else 1.0
    return Estimate(ones / (ones + zeros), low, high)


def runs_to_trust(lead: float, worst: float) -> int:
    """The runs needed before bad ones that they all missed could no longer undo a lead.

    After `n` runs, a share `1 - RISK ** (1 / n)` of runs may still be worse than any seen. The
    first 1% of that is let go, so the answer is never above 299.

    >>> runs_to_trust(lead=3, worst=6000), runs_to_trust(lead=3000, worst=6000)
    (284, 5)

    Args:
        lead: How far one policy is ahead of another, on average. It is above 0.
        worst: How much worse than its average the leader's worst possible run is.
    """
    bearable = _TOO_RARE + lead / worst if worst > 0 else 1.0
    return math.ceil(math.log(RISK) / math.log1p(-bearable)) if bearable < 1 else 1


def paired_difference(differences: Floats, policies: int) -> Estimate:
    """An interval that holds at once for every pair among several policies (Bonferroni).

    It therefore holds for whichever pairs the data single out.

    Args:
        differences: One policy's value less another's, in each replication.
        policies: How many policies the two were picked from.
    """
    found = estimate(differences, _risk_of_a_pair(policies))
    # Student's interval is too sure of a handful of discrete values. While coin flips could have
    # given every difference one sign, nothing is declared.
    if np.count_nonzero(np.abs(differences) > 0) < fewest_runs(policies):
        return Estimate(found.mean, min(found.low, 0.0), max(found.high, 0.0))
    return found


def fewest_runs(policies: int) -> int:
    """The replications in which two policies must differ before one can be called better.

    >>> fewest_runs(2), fewest_runs(4)
    (6, 8)

    Args:
        policies: How many policies the two were picked from.
    """
    return 1 + math.ceil(-math.log2(_risk_of_a_pair(policies)))


def _risk_of_a_pair(policies: int) -> float:
    return RISK / max(1, math.comb(policies, 2))


def rank(losses: list[Floats]) -> list[int]:
    """Positions from the lowest mean loss to the highest. Unknown means come last.

    Args:
        losses: For each policy, its loss in each replication.
    """
    return [int(i) for i in np.argsort([estimate(loss).mean for loss in losses], kind="stable")]
