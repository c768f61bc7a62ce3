"""Whether counts are what was expected of them."""

import numpy as np

from manyarms.stats.intervals import Floats

_LEVEL = 0.001  # the usual one for a sample ratio mismatch


def clearly_differ(observed: Floats, expected: Floats, freedom: int) -> bool:
    """Whether chance would put counts this far off less than once in 1,000 times (Pearson's test).

    Args:
        observed: Counts, in any shape.
        expected: Their expected values. Cells in which nothing is expected are left out.
        freedom: The degrees of freedom.

    >>> clearly_differ(np.array([5300, 4700]), np.array([5000, 5000]), freedom=1)
    True
    """
    # `scipy.stats.chisquare` takes no empty cells, and half a second to import.
    from scipy.special import chdtrc

    counted = expected > 0
    distance = (np.square(observed - expected)[counted] / expected[counted]).sum()
    return bool(freedom > 0 and chdtrc(freedom, distance) < _LEVEL)
