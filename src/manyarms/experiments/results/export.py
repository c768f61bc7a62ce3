"""Results as tidy tables: one observation a row, one variable a column."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from os import PathLike
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from manyarms.core import one_of
from manyarms.experiments.entries import Entry
from manyarms.experiments.measures import MEASURES
from manyarms.experiments.results.outcome import Outcome
from manyarms.experiments.tally import CURVES
from manyarms.text import inert

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, Any]


def _replications(outcome: Outcome) -> Iterator[Columns]:
    names = ("regret", "total_reward", "optimal_share", "rounds", "undelivered", "simple_regret")
    measured = {name: getattr(outcome, name) for name in (*names, "recommended", "cut_short")}
    known = {name: math.nan if values is None else values for name, values in measured.items()}
    own = {name: outcome.values(name) for name in outcome.own_measures}
    yield {"replication": np.arange(len(outcome.rounds)), **known, **own}


def _summary(outcome: Outcome) -> Iterator[Columns]:
    estimates = {name: outcome.estimate(name) for name in (*MEASURES, *outcome.own_measures)}
    rows = [(name, *attrs.astuple(found)) for name, found in estimates.items() if found]
    yield dict(zip(("measure", "mean", "low", "high"), zip(*rows, strict=True), strict=True))


def _curves(outcome: Outcome) -> Iterator[Columns]:
    for name in CURVES:
        if curve := outcome.curve(name):
            band = {"mean": curve.mean, "low": curve.low, "high": curve.high}
            yield {"curve": name, "round": curve.rounds, **band}


def _traffic(outcome: Outcome) -> Iterator[Columns]:
    shares = outcome.traffic
    checkpoint, arm = np.indices(shares.shape).reshape(2, -1)
    yield {"round": outcome.checkpoints[checkpoint], "arm": arm, "share": shares.ravel()}


def _arms(outcome: Outcome) -> Iterator[Columns]:
    pulls, totals = outcome.arm_pulls, outcome.arm_totals
    if pulls is None or totals is None:
        raise ValueError("these results did not keep the pulls of each replication")
    replication, arm = np.indices(pulls.shape).reshape(2, -1)
    yield {"replication": replication, "arm": arm, "pulls": pulls.ravel(), "total": totals.ravel()}


_KINDS = {
    "replications": _replications,
    "summary": _summary,
    "curves": _curves,
    "traffic": _traffic,
    "arms": _arms,
}


def _swept(environment: Entry, policy: Entry) -> Columns:
    """Where a policy in an environment stands on every grid of the study."""
    # "rounds" is taken, by the rounds that were played.
    return {
        **{f"environment_{name}": value for name, value in environment.values.items()},
        **{name.replace("rounds", "horizon"): one for name, one in environment.settings.items()},
        **{f"policy_{name}": value for name, value in policy.values.items()},
    }


class Exportable:
    """Gives results a data frame and a CSV file."""

    @abstractmethod
    def _placed_outcomes(self) -> list[tuple[Entry, Outcome]]:
        """Every outcome, with its environment."""

    def to_frame(self, kind: str = "replications") -> "pd.DataFrame":
        """A tidy table, whose rows start with the environment, the policy and what was swept.

        Args:
            kind: What a row stands for: one of the "replications", a measure's mean in the
                "summary", a point of the "curves" or the "traffic", or one of a run's "arms".
        """
        import pandas as pd

        parts, outcomes = _KINDS[one_of(*_KINDS)("kind", kind)], self._placed_outcomes()
        points = [_swept(environment, outcome.entry) for environment, outcome in outcomes]
        unswept = {name: math.nan for point in points for name in point}
        frames = []
        for (environment, outcome), point in zip(outcomes, points, strict=True):
            keys = {"environment": environment.label, "policy": outcome.entry.label}
            frames += [pd.DataFrame(keys | unswept | point | columns) for columns in parts(outcome)]
        return pd.concat(frames, ignore_index=True)

    def to_csv(self, path: str | PathLike[str], kind: str = "replications") -> None:
        """Write a tidy table. Text that a spreadsheet would run gets a leading apostrophe.

        Args:
            path: The file to write.
            kind: As for `to_frame`.
        """
        frame = self.to_frame(kind)
        for column in frame.select_dtypes(exclude="number"):
            frame[column] = frame[column].map({one: inert(one) for one in frame[column].unique()})
        frame.rename(columns=inert).to_csv(path, index=False)
