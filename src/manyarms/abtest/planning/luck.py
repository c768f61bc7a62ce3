"""Random draws for many simulated experiments at once."""

import numpy as np

from manyarms.stats import Floats


def generator(*key: int) -> np.random.RandomState:
    """The one NumPy generator whose streams stay the same from release to release."""
    return np.random.RandomState(np.random.PCG64(key))


def allot(visitors: int, shares: Floats, rng: np.random.RandomState) -> Floats:
    """A multinomial draw for each row of shares: each variant takes its part of what is left."""
    rest = np.cumsum(shares[:, ::-1], axis=1)[:, ::-1]
    parts = np.divide(shares, rest, out=np.zeros(shares.shape), where=rest > 0)
    left, counts = np.full(len(shares), visitors), np.zeros(shares.shape)
    for variant in range(shares.shape[1]):
        counts[:, variant] = taken = rng.binomial(left, parts[:, variant])
        left -= taken
    return counts
