"""Where the decisions whose time is up end, when no conversion window says so.

Successes are reported at once and failures later, so among the newest decisions, the closed ones
are mostly successes. A few decisions that were lost long ago, to a killed worker, do no such harm.
"""

import numpy as np
from numpy.typing import NDArray

_EXCESS = 0.05  # a stretch is unfinished if its share of open decisions is this far above the usual
_MOST_LOST = 0.25  # if the usual share is higher, failures are probably never reported


def finished_count(open_before: NDArray[np.int64]) -> int:
    """How many closed decisions to use: all but those of the unfinished stretch at the end.

    >>> finished_count(np.array([0] * 50 + [1] + [0] * 50 + [20, 15, 30]))
    101

    Args:
        open_before: For each closed decision in the order of choosing, how many open ones were
            chosen just before it.
    """
    early = open_before[: max(len(open_before) // 4, 1)]
    usual = early.sum() / max(early.sum() + len(early), 1)
    if usual > _MOST_LOST:
        return 0
    allowed = usual + _EXCESS
    # Each closed decision is a step up and each open one a longer step down: stop at the peak.
    heights = np.cumsum(allowed - (1 - allowed) * open_before)
    return int(np.argmax(np.concatenate([[0.0], heights])))
