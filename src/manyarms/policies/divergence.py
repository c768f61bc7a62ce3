"""The Kullback-Leibler divergence between Bernoulli rates, and its inverse."""

import math


def kl(p: float, q: float) -> float:
    """The divergence of rate `q` from rate `p`; infinite when `q` rules out what `p` allows.

    >>> round(kl(0.1, 0.5), 6), kl(1.0, 1.0), kl(0.5, 1.0)
    (0.368064, 0.0, inf)
    """
    if p == q:
        return 0.0
    if q <= 0.0 or q >= 1.0:
        return math.inf
    wins = p * math.log(p / q) if p > 0.0 else 0.0
    losses = (1.0 - p) * math.log((1.0 - p) / (1.0 - q)) if p < 1.0 else 0.0
    return max(wins + losses, 0.0)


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
