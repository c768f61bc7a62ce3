"""What one policy did in one environment, over all replications."""

import math
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from manyarms.core.validation import one_of
from manyarms.experiments.entries import Entry
from manyarms.experiments.tally import CURVES, FINALS, Tally
from manyarms.stats import Estimate, Floats, estimate, margin

# What can be measured in each replication, and what to call it.
MEASURES = {
    "regret": "regret",
    "total_reward": "reward",
    "optimal_share": "optimal pulls",
    "rounds": "rounds played",
    "regret_per_round": "regret per round",
    "reward_per_round": "reward per round",
    "simple_regret": "simple regret",
    "error": "error rate",
    "undelivered": "undelivered",
}


@attrs.frozen(eq=False)
class Curve:
    """A mean over replications at each checkpoint, in a pointwise 95% band. Unknown is NaN."""

    rounds: NDArray[np.int64]
    mean: Floats
    low: Floats
    high: Floats


@attrs.frozen(eq=False, repr=False)
class Outcome:
    """One policy's results. Each of `MEASURES` is an array with one value per replication.

    What cannot be known is None: regret without true means, simple regret without a recommendation.
    """

    entry: Entry
    engine: str  # "compiled" if every replication was, otherwise "python"
    checkpoints: NDArray[np.int64]
    _tally: Tally

    @property
    def regret(self) -> Floats | None:
        """Pseudo-regret."""
        return self._if_known("regret")

    @property
    def total_reward(self) -> Floats:
        return self._final("total_reward")

    @property
    def optimal_share(self) -> Floats | None:
        """The share of pulls that went to a best arm."""
        return self._per_round("optimal_pulls")

    @property
    def rounds(self) -> NDArray[np.int64]:
        """Rounds played: the stopping time, where a run ended early."""
        return self._final("rounds").astype(np.int64)

    @property
    def regret_per_round(self) -> Floats | None:
        return self._per_round("regret")

    @property
    def reward_per_round(self) -> Floats | None:
        return self._per_round("total_reward")

    @property
    def simple_regret(self) -> Floats | None:
        """The gap from the recommended arm to the best."""
        return self._if_known("simple_regret")

    @property
    def error(self) -> Floats | None:
        """1 where the recommended arm was not a best one, else 0. Its mean is the error rate."""
        gaps = self.simple_regret
        return None if gaps is None else (gaps > 0).astype(float)

    @property
    def undelivered(self) -> NDArray[np.int64]:
        """Rewards that never reached the policy."""
        return self._final("undelivered").astype(np.int64)

    @property
    def traffic(self) -> Floats:
        """Checkpoint x arm: each arm's share of the pulls since the checkpoint before."""
        pulls = np.diff(self._tally.pulls, axis=0, prepend=0.0)
        return _ratio(pulls, pulls.sum(axis=1, keepdims=True))

    @property
    def pulls(self) -> Floats:
        """Each arm's mean number of pulls in a run."""
        return np.asarray(self._tally.pulls[-1] / self._tally.count)

    def estimate(self, measure: str) -> Estimate | None:
        """The mean of one of `MEASURES`, with its interval."""
        values = getattr(self, one_of(*MEASURES)("measure", measure))
        return None if values is None else estimate(values)

    def curve(self, name: str) -> Curve | None:
        """The "regret" so far, or the "reward" per round or share of "optimal" pulls since the
        checkpoint before. The last two count only the replications that were still running.
        """
        tally, row = self._tally, CURVES.index(one_of(*CURVES)("curve", name))
        if name != "reward" and self.regret is None:
            return None
        count = tally.count if name == "regret" else tally.counts
        mean = np.where(count > 0, tally.means[row], math.nan)
        half = margin(tally.squares[row], count)
        return Curve(self.checkpoints, mean, mean - half, mean + half)

    def to_dict(self) -> dict[str, Any]:
        estimates = {measure: self.estimate(measure) for measure in MEASURES}
        return {
            "label": self.entry.label,
            "policy": self.entry.description,
            "engine": self.engine,
            **{measure: found and found.to_dict() for measure, found in estimates.items()},
            "pulls": self.pulls.tolist(),
        }

    def __repr__(self) -> str:
        return f"<Outcome of {self.entry.label}: {self._tally.count:,} replications>"

    def _final(self, name: str) -> Floats:
        return self._tally.finals[FINALS.index(name) :: len(FINALS)].copy()

    def _if_known(self, name: str) -> Floats | None:
        values = self._final(name)
        return None if math.isnan(values[0]) else values

    def _per_round(self, name: str) -> Floats | None:
        values = self._if_known(name)
        return None if values is None else _ratio(values, self._final("rounds"))


def _ratio(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, math.nan)
