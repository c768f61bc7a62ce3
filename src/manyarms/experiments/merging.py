"""Adding tallies up, to the same bits however the work was divided."""

from typing import Self

import attrs
import numpy as np

from manyarms.experiments.block import CURVES, FINALS, Tally


@attrs.define(eq=False)
class Played:
    """A tally of consecutive replications, and whether compiled code played them all."""

    tally: Tally
    compiled: bool = True

    @classmethod
    def empty(cls, replications: int, checkpoints: int, n_arms: int) -> Self:
        return cls(Tally.empty(replications, checkpoints, n_arms))

    def absorb(self, other: "Played") -> None:
        """Add the replications that come next (Chan, Golub and LeVeque, 1979).

        Added to an empty tally, a tally is copied exactly. A single replication is added by the
        very operations of `Tally.observe`, so a block may be played whole or one by one.
        """
        self.compiled &= other.compiled
        total, part = self.tally, other.tally
        start, length = total.count * len(FINALS), part.count * len(FINALS)
        total.finals[start : start + length] = part.finals[:length]
        total.count += part.count
        total.counts += part.counts
        total.pulls += part.pulls
        for row, curve in enumerate(CURVES):
            every = curve == "regret"  # which goes on being counted after a run has ended
            added, count = (part.count, total.count) if every else (part.counts, total.counts)
            deviation = part.means[row] - total.means[row]
            total.means[row] += deviation * (added / np.maximum(count, 1))
            spread = deviation * (part.means[row] - total.means[row]) * added
            total.squares[row] += part.squares[row] + spread
