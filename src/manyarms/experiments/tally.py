"""What is kept of replications, added up to the same bits however the work was divided."""

from typing import Self

import attrs
import numpy as np

from manyarms.stats import Floats

# The columns of `Tally.finals`. What a run cannot know, such as regret without means, is NaN.
FINALS = ("regret", "total_reward", "optimal_pulls", "rounds", "undelivered", "simple_regret")
# The rows of `Tally.means` and `Tally.squares`. Regret is cumulative; the other two are averages
# over the rounds since the checkpoint before.
CURVES = ("regret", "reward", "optimal")


@attrs.define(eq=False)
class Tally:
    """What is kept of a block. Its size does not depend on the number of rounds."""

    count: int  # replications finished
    finals: Floats  # replication x FINALS, flat
    counts: Floats  # per checkpoint: the replications that played rounds since the one before
    means: Floats  # CURVES x checkpoint
    squares: Floats  # CURVES x checkpoint: summed squared deviations from `means` (Welford)
    pulls: Floats  # checkpoint x arm: pulls so far, summed over replications

    @classmethod
    def empty(cls, replications: int, checkpoints: int, n_arms: int) -> Self:
        return cls(
            count=0,
            finals=np.zeros(replications * len(FINALS)),
            counts=np.zeros(checkpoints),
            means=np.zeros((len(CURVES), checkpoints)),
            squares=np.zeros((len(CURVES), checkpoints)),
            pulls=np.zeros((checkpoints, n_arms)),
        )

    def observe(self, curve: int, checkpoint: int, value: float, weight: float) -> None:
        means = self.means[curve]
        deviation = value - means[checkpoint]
        means[checkpoint] += deviation * weight
        self.squares[curve][checkpoint] += deviation * (value - means[checkpoint])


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
