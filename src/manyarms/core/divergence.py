"""The Kullback-Leibler divergence between Bernoulli rates."""

import math


def kl(p: float, q: float) -> float:
    """The divergence of rate `q` from rate `p`; infinite when `q` rules out what `p` allows.

    >>> round(kl(0.1, 0.5), 6), kl(1.0, 1.0), kl(0.5, 1.0)
    (0.368064, 0.0, inf)

    Args:
        p: The true rate.
        q: The rate that it is compared with.
    """
    if p == q:
        return 0.0
    if q <= 0.0 or q >= 1.0:
        return math.inf
    wins = p * math.log(p / q) if p > 0.0 else 0.0
    losses = (1.0 - p) * math.log((1.0 - p) / (1.0 - q)) if p < 1.0 else 0.0
    return max(wins + losses, 0.0)
