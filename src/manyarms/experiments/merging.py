"""Adding tallies up, to the same bits however the work was divided."""

import numpy as np

from manyarms.experiments.block import CURVES, FINALS, Tally


def absorb(total: Tally, part: Tally) -> None:
    """Add the replications that come next (Chan, Golub and LeVeque, 1979).

    For a part of one replication these are the very operations of `Tally.observe`, so a block may
    be played whole or one replication at a time.
    """
    start, length = total.count * len(FINALS), part.count * len(FINALS)
    total.finals[start : start + length] = part.finals[:length]
    total.count += part.count
    total.counts += part.counts
    total.pulls += part.pulls
    for row, curve in enumerate(CURVES):
        added, count = (
            (part.count, total.count) if curve == "regret" else (part.counts, total.counts)
        )
        deviation = part.means[row] - total.means[row]
        total.means[row] += deviation * (added / np.maximum(count, 1))
        spread = deviation * (part.means[row] - total.means[row]) * added
        total.squares[row] += part.squares[row] + spread
