"""Where the decisions whose time is up end, when no conversion window says so.

Successes are reported at once and failures later, so among the newest decisions, the closed ones
are mostly successes. A few decisions that were lost long ago, to a killed worker, do no such harm.
"""

import numpy as np
from numpy.typing import NDArray

_OPEN_SHARE = 0.05  # a stretch with more than this share of open decisions is unfinished


def finished_count(open_before: NDArray[np.int64]) -> int:
    """How many closed decisions to use: all but those of the unfinished stretch at the end.

    >>> finished_count(np.array([0] * 50 + [1] + [0] * 50 + [20, 15, 30]))
    101

    Args:
        open_before: For each closed decision in the order of choosing, how many open ones were
            chosen just before it.
    """
    # Each closed decision is a step up and each open one a longer step down: stop at the peak.
    heights = np.cumsum(_OPEN_SHARE - (1 - _OPEN_SHARE) * open_before)
    return int(np.argmax(np.concatenate([[0.0], heights])))
