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
    # Each lower bound on the divergence gives a start above the answer. The divergence is convex,
    # so Newton's method descends from there without overshooting.
    variance = p * (1.0 - p) if p > 0.5 else 0.25  # the most that any rate above `p` has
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
