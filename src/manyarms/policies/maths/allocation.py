"""The shares of pulls that tell the best arm from the rest soonest."""

import math
from collections.abc import Callable, Sequence

from manyarms.policies.maths.weights import normalised

Divergence = Callable[[float, float], float]


def separation(
    high: float, high_pulls: float, low: float, low_pulls: float, kl: Divergence
) -> float:
    """The log-likelihood ratio against two arms with these averages having the same mean."""
    pooled = (high_pulls * high + low_pulls * low) / (high_pulls + low_pulls)
    return high_pulls * kl(high, pooled) + low_pulls * kl(low, pooled)


def optimal_shares(means: Sequence[float], kl: Divergence) -> list[float]:
    """The shares that make the least `separation` from the best arm greatest, to about 0.1%.

    Arms that tie for the best share all pulls evenly.

    >>> [round(w, 2) for w in optimal_shares([1.0, 0.0, 0.0], lambda p, q: (p - q) ** 2)]
    [0.41, 0.29, 0.29]

    Garivier and Kaufmann (2016), theorem 5: all arms are equally separated from the best, and the
    sum over them of `kl(best, pooled) / kl(mean, pooled)` is 1.
    """
    best = max(means)
    tied = [float(kl(mean, best) < 1e-12) for mean in means]
    if sum(tied) > 1.0 or len(means) == 1:
        return normalised(tied)
    rivals = [arm for arm in range(len(means)) if means[arm] < best]
    closest = max([means[arm] for arm in rivals])
    ratios, pace = tied, 1.0  # pulls for each pull of the best arm: every arm's, and the closest's
    for _ in range(50):
        goal, balance = separation(best, 1.0, closest, pace, kl), 0.0
        for arm in rivals:
            ratios[arm], term = _ratio_for(goal, best, means[arm], kl)
            balance += term
        if not abs(balance - 1.0) > 2e-3 or balance == 0.0:
            break
        pace /= math.sqrt(balance)  # each term grows about as the square of its ratio
    return normalised(ratios)


def _ratio_for(goal: float, best: float, mean: float, kl: Divergence) -> tuple[float, float]:
    """The ratio of pulls that gives a separation of `goal`, and the arm's term in the sum."""
    ratio, term = goal / kl(mean, best), 0.0
    for _ in range(50):  # Newton's method, from below: the separation is concave in the ratio
        pooled = (best + ratio * mean) / (1.0 + ratio)
        cost, slope = kl(best, pooled), kl(mean, pooled)
        if not slope > 0.0:
            break
        move, term = (goal - cost) / slope - ratio, cost / slope
        if move < 1e-4 * ratio:
            break
        ratio += move
    return ratio, term
