"""What is kept of replications, added up to the same bits however the work was divided."""

import math
from collections.abc import Collection
from typing import Self

import attrs
import numpy as np

from manyarms.stats import Floats

# The columns of `Tally.finals`. What a run cannot know, such as regret without means, is NaN.
FINALS = (
    "regret",
    "total_reward",
    "optimal_pulls",
    "rounds",
    "undelivered",
    "simple_regret",
    "recommended",
    "largest_gap",
)
# The rows of `Tally.means` and `Tally.squares`. Regret is cumulative; the other two are averages
# over the rounds since the checkpoint before.
CURVES = ("regret", "reward", "optimal")
# The tables with a row for each replication. A very large study keeps no columns of the details.
DETAILS = ("arm_pulls", "arm_totals", "regrets")
BY_REPLICATION = ("finals", "measured", *DETAILS)
MAX_DETAIL = 40_000_000  # numbers of 8 bytes: about the arms, and again about the checkpoints


@attrs.define(eq=False)
class Tally:
    """What is kept of consecutive replications. Its size does not depend on their rounds."""

    count: int  # replications finished
    compiled: bool  # whether compiled code played them all
    finals: Floats  # replication x FINALS
    measured: Floats  # replication x the user's own measures
    arm_pulls: Floats  # replication x arm
    arm_totals: Floats  # replication x arm
    regrets: Floats  # replication x checkpoint: the regret so far
    counts: Floats  # per checkpoint: the replications that played rounds since the one before
    means: Floats  # CURVES x checkpoint
    squares: Floats  # CURVES x checkpoint: summed squared deviations from `means` (Welford)
    pulls: Floats  # checkpoint x arm: pulls so far, summed over replications

    @classmethod
    def empty(
        cls,
        replications: int,
        checkpoints: int,
        n_arms: int,
        measures: int,
        details: Collection[str] = DETAILS,
    ) -> Self:
        widths = {"arm_pulls": n_arms, "arm_totals": n_arms, "regrets": checkpoints}
        return cls(
            count=0,
            compiled=True,
            finals=np.zeros((replications, len(FINALS))),
            measured=np.zeros((replications, measures)),
            counts=np.zeros(checkpoints),
            means=np.zeros((len(CURVES), checkpoints)),
            squares=np.zeros((len(CURVES), checkpoints)),
            pulls=np.zeros((checkpoints, n_arms)),
            **{
                name: np.zeros((replications, width if name in details else 0))
                for name, width in widths.items()
            },
        )

    def observe(self, curve: int, checkpoint: int, value: float, weight: float) -> None:
        at = curve, checkpoint  # Python's floats need no check for NumPy's warnings
        deviation = value - float(self.means[at])
        self.means[at] = mean = float(self.means[at]) + deviation * weight
        self.squares[at] = float(self.squares[at]) + deviation * (value - mean)

    def absorb(self, part: "Tally") -> None:
        """Add the replications that come next (Chan, Golub and LeVeque, 1979).

        Added to an empty tally, a tally is copied exactly. A single replication is added by the
        very operations of `observe`, so a block may be played whole or one by one.
        """
        for name in BY_REPLICATION:
            rows, new = getattr(self, name)[self.count :][: part.count], getattr(part, name)
            if rows.size:
                rows[:] = new[: part.count] if new.size else math.nan
        self.compiled &= part.compiled
        self.count += part.count
        self.counts += part.counts
        self.pulls += part.pulls
        deviation, added = part.means - self.means, part.weights()
        self.means += deviation * (added / np.maximum(self.weights(), 1))
        self.squares += part.squares + deviation * (part.means - self.means) * added

    def weights(self) -> Floats:
        """The replications behind each of `means`. Regret is counted even after a run has ended."""
        weights = np.array([self.counts] * len(CURVES))
        weights[CURVES.index("regret")] = self.count
        return weights


def affordable_details(replications: int, checkpoints: int, n_arms: int) -> list[str]:
    """The `DETAILS` that a study keeps, given its checkpoints and arms summed over all pairs."""
    details = []
    if 2 * replications * n_arms <= MAX_DETAIL:
        details += ["arm_pulls", "arm_totals"]
    if replications * checkpoints <= MAX_DETAIL:
        details += ["regrets"]
    return details
