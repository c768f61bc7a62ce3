"""Random draws for many simulated tests at once."""

import numpy as np

from manyarms.stats import Floats


def generator(*key: int) -> np.random.RandomState:
    """The one NumPy generator whose streams stay the same from release to release."""
    return np.random.RandomState(np.random.PCG64(key))


def allot(visitors: int, shares: Floats, rng: np.random.RandomState) -> Floats:
    """A multinomial draw for each column of shares: each variant takes its part of what is left."""
    rest = np.cumsum(shares[::-1], axis=0)[::-1]
    parts = np.divide(shares, rest, out=np.zeros(shares.shape), where=rest > 0)
    left, counts = np.full(shares.shape[1], visitors), np.zeros(shares.shape)
    for variant, part in enumerate(parts[:-1]):
        counts[variant] = taken = rng.binomial(left, part)
        left -= taken
    counts[-1] = left
    return counts
