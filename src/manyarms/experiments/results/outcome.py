"""What one policy did in one environment, over all replications."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from manyarms.core import one_of, probability
from manyarms.experiments.entries import Entry
from manyarms.experiments.measures import MEASURES
from manyarms.experiments.tally import CURVES, FINALS, Tally
from manyarms.stats import Estimate, Floats, estimate, margin, proportion

_RANGES = {"regret": (0, math.inf), "reward": (-math.inf, math.inf), "optimal": (0, 1)}


@attrs.frozen(eq=False)
class Curve:
    """A mean over replications at each checkpoint, in a band. What is unknown is NaN.

    Attributes:
        rounds: The checkpoints.
        mean: The mean at each.
        low: The lower edge of the band: of a 95% interval for the mean, or a quantile of the runs.
        high: Its upper edge.
    """

    rounds: NDArray[np.int64]
    mean: Floats
    low: Floats
    high: Floats


@attrs.frozen(eq=False, repr=False)
class Outcome:
    """One policy's results. Each measure is an array with one value per replication.

    What cannot be known is None: regret without true means, simple regret without a recommendation.
    Where only some replications lack a value, theirs is NaN.

    Attributes:
        entry: The policy, with its label.
        checkpoints: The rounds after which its curves were measured.
        own_measures: The names of the measures that the study was given.
    """

    entry: Entry
    checkpoints: NDArray[np.int64]
    own_measures: Sequence[str]
    _tally: Tally

    @property
    def engine(self) -> str:
        """What played it: "compiled" if that played every replication, otherwise "python"."""
        return "compiled" if self._tally.compiled else "python"

    @property
    def regret(self) -> Floats | None:
        """Pseudo-regret."""
        return self._if_known("regret")

    @property
    def total_reward(self) -> Floats:
        """What was really paid."""
        return self._final("total_reward")

    @property
    def optimal_share(self) -> Floats | None:
        """The share of rounds in which a best arm, or a best slate, was chosen."""
        return self._per_round("optimal_pulls")

    @property
    def rounds(self) -> NDArray[np.int64]:
        """Rounds played: the stopping time, where a run ended early."""
        return self._final("rounds").astype(np.int64)

    @property
    def cut_short(self) -> Floats | None:
        """For a policy that stops by itself, 1 where the horizon came first, else 0."""
        return (self.rounds == self.checkpoints[-1]).astype(float) if self.entry.ends_runs else None

    @property
    def regret_per_round(self) -> Floats | None:
        """Regret over the rounds played."""
        return self._per_round("regret")

    @property
    def reward_per_round(self) -> Floats | None:
        """Total reward over the rounds played."""
        return self._per_round("total_reward")

    @property
    def recommended(self) -> Floats | None:
        """The recommended arm, or NaN where the policy named none."""
        return self._if_known("recommended")

    @property
    def simple_regret(self) -> Floats | None:
        """The gap from the recommended arm to the best."""
        return self._if_known("simple_regret")

    @property
    def error(self) -> Floats | None:
        """1 where the recommended arm was not a best one, else 0. Its mean is the error rate."""
        gaps = self.simple_regret
        return None if gaps is None else np.sign(gaps)

    @property
    def undelivered(self) -> NDArray[np.int64]:
        """Rewards that never reached the policy."""
        return self._final("undelivered").astype(np.int64)

    @property
    def largest_gap(self) -> Floats | None:
        """How far the worst arm's mean was from the best, as the run ended."""
        return self._if_known("largest_gap")

    @property
    def traffic(self) -> Floats:
        """Checkpoint x arm: each arm's share of the pulls since the checkpoint before."""
        pulls = np.diff(self._tally.pulls, axis=0, prepend=0.0)
        return _ratio(pulls, pulls.sum(axis=1, keepdims=True))

    @property
    def pulls(self) -> Floats:
        """Each arm's mean number of pulls in a run."""
        return np.asarray(self._tally.pulls[-1] / self._tally.count)

    @property
    def arm_pulls(self) -> NDArray[np.int64] | None:
        """Replication x arm: the pulls. None if the study was too large to keep them."""
        pulls = _if_kept(self._tally.arm_pulls)
        return None if pulls is None else pulls.astype(np.int64)

    @property
    def arm_totals(self) -> Floats | None:
        """Replication x arm: what the arm paid. None if the study was too large to keep it."""
        return _if_kept(self._tally.arm_totals)

    @property
    def regrets(self) -> Floats | None:
        """Replication x checkpoint: the regret so far. None if too large to keep, or unknown."""
        return None if self.regret is None else _if_kept(self._tally.regrets)

    def values(self, measure: str) -> Floats | None:
        """A measure's value in each replication.

        Args:
            measure: The name of a built-in measure, or of one that the study was given.
        """
        if one_of(*MEASURES, *self.own_measures)("measure", measure) in MEASURES:
            values = getattr(self, measure)
            return None if values is None else np.asarray(values, dtype=float)
        return self._tally.measured[:, self.own_measures.index(measure)].copy()

    def estimate(self, measure: str) -> Estimate | None:
        """A measure's mean over the replications that have a value, with its 95% interval.

        Args:
            measure: As for `values`. One that is always 0 or 1 gets a binomial interval.
        """
        values = self.values(measure)
        if values is None:
            return None
        if measure in self.own_measures or measure in ("error", "cut_short"):
            is_event = np.isin(values[~np.isnan(values)], (0, 1)).all()
            return proportion(values) if is_event else estimate(values)
        return estimate(values).within(MEASURES[measure].low, MEASURES[measure].high)

    def curve(self, name: str, quantiles: Sequence[float] | None = None) -> Curve | None:
        """A mean at each checkpoint, in a pointwise 95% interval or between two quantiles.

        Args:
            name: "regret" for the regret so far; or "reward" for the reward per round, or
                "optimal" for the share of optimal pulls, since the checkpoint before. The last two
                count only the replications that were still running.
            quantiles: For regret, a band that holds single runs, such as `(0.05, 0.95)`.
        """
        tally, row = self._tally, CURVES.index(one_of(*CURVES)("curve", name))
        if name != "reward" and self.regret is None:
            return None
        count = tally.weights()[row]
        mean = np.where(count > 0, tally.means[row], math.nan)
        if quantiles is None:
            half = margin(tally.squares[row], count)
            return Curve(
                self.checkpoints, mean, *np.clip([mean - half, mean + half], *_RANGES[name])
            )
        if name != "regret":
            raise ValueError(f"only the regret curve has quantiles, not {name!r}")
        if (regrets := self.regrets) is None:
            raise ValueError(
                "quantiles need each run's curve, which these results did not keep: "
                "run the study with fewer checkpoints or replications"
            )
        return Curve(self.checkpoints, mean, *np.quantile(regrets, check_quantiles(quantiles), 0))

    def to_dict(self) -> dict[str, Any]:
        """The summary, ready for JSON."""

        def summary(names: Any) -> dict[str, Any]:
            return {name: (found := self.estimate(name)) and found.to_dict() for name in names}

        return {
            "label": self.entry.label,
            "policy": self.entry.description,
            "engine": self.engine,
            **summary(MEASURES),
            "measures": summary(self.own_measures),
            "pulls": self.pulls.tolist(),
        }

    def __repr__(self) -> str:
        return f"<Outcome of {self.entry.label}: {self._tally.count:,} replications>"

    def _final(self, name: str) -> Floats:
        return self._tally.finals[:, FINALS.index(name)].copy()

    def _if_known(self, name: str) -> Floats | None:
        values = self._final(name)
        return None if np.isnan(values).all() else values

    def _per_round(self, name: str) -> Floats | None:
        values = self._if_known(name)
        return None if values is None else _ratio(values, self._final("rounds"))


def check_quantiles(quantiles: Any) -> list[float]:
    """The two edges of a band, lowest first.

    Args:
        quantiles: Two numbers from 0 to 1.
    """
    if np.shape(quantiles) != (2,):
        raise ValueError(f"quantiles must be two numbers, such as (0.05, 0.95), not {quantiles!r}")
    return sorted(probability("a quantile", one) for one in quantiles)


def _if_kept(table: Floats) -> Floats | None:
    return table.copy() if table.size and not np.isnan(table[:, 0]).any() else None


def _ratio(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, math.nan)
