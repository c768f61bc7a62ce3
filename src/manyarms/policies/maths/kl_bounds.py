"""The highest mean within a given divergence of an average."""

import math


def kl_upper(p: float, budget: float) -> float:
    """The largest `q` with `kl(p, q) <= budget`, to within 1e-9.

    >>> round(kl_upper(0.5, 0.2), 6)
    0.787089
    """
    if p >= 1.0 or budget <= 0.0:
        return p
    if p < 1e-18:
        return max(p, -math.expm1(-budget))
    variance = p * (1.0 - p)
    if 1e-15 * variance < budget < min(1.5 * variance, 0.3 * (1.0 - p)):
        return _near_kl_upper(p, budget, variance)
    # Each lower bound on the divergence gives a start above the answer. The divergence is convex,
    # so Newton's method descends from there without overshooting.
    variance = variance if p > 0.5 else 0.25  # the most that any rate above `p` has
    q = p + min(math.sqrt(2.0 * budget * variance), budget + math.sqrt(budget * (budget + 2.0 * p)))
    if 1.0 - q < q - p:
        q = min(q, 1.0 - (1.0 - p) * math.exp((p * math.log(p) - budget) / (1.0 - p)))
    while q - p > 1e-13 and 1.0 - q > 1e-13:
        gap = q - p
        excess = (1.0 - p) * math.log1p(gap / (1.0 - q)) - p * math.log1p(gap / p) - budget
        descent = excess * q * (1.0 - q) / gap
        q -= descent
        if descent < 1e-15 + 2e-5 * min(gap, 1.0 - q):  # the error left is about its square
            break
    return q


def _near_kl_upper(p: float, budget: float, variance: float) -> float:
    """For a small budget: the first terms of the answer's series, and then Halley's method."""
    root, skew, share = math.sqrt(2.0 * budget * variance), 1.0 - 2.0 * p, budget / variance
    gap = root * (1.0 + (1.0 - 13.0 * variance) * share * (1.0 / 18.0))
    gap += skew * budget * (2.0 / 3.0 - (1.0 + 23.0 * variance) * share * (2.0 / 135.0))
    while True:
        q, rest = p + gap, (1.0 - p) - gap
        excess = (1.0 - p) * math.log1p(gap / rest) - p * math.log1p(gap / p) - budget
        descent = excess * q * rest * gap / (gap * gap - 0.5 * excess * (variance + gap * gap))
        gap -= descent
        if not abs(descent) > 1e-3 * gap:  # the error left is about its cube
            return p + gap


def poisson_upper(mean: float, budget: float) -> float:
    """The largest `q` with `q - mean - mean * ln(q / mean) <= budget`, the Poisson divergence.

    >>> round(poisson_upper(2.0, 0.5), 6)
    3.76543
    """
    if budget <= 0.0 or mean < 1e-18 * budget:
        return mean + budget
    gap = budget + math.sqrt(budget * (budget + 2.0 * mean))  # above the answer, as in `kl_upper`
    while True:
        descent = (gap - mean * math.log1p(gap / mean) - budget) * (mean + gap) / gap
        gap -= descent
        if descent < 1e-15 * mean + 1e-5 * gap:
            return mean + gap
