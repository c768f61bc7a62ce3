"""Results as tidy tables: one observation a row, one variable a column."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from manyarms.core.validation import one_of
from manyarms.experiments.results.outcome import Outcome
from manyarms.experiments.tally import CURVES
from manyarms.text import inert

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, Any]


def _replications(outcome: Outcome) -> Iterator[Columns]:
    names = ("regret", "total_reward", "optimal_share", "rounds", "undelivered", "simple_regret")
    measured = {name: getattr(outcome, name) for name in names}
    known = {name: math.nan if values is None else values for name, values in measured.items()}
    yield {"replication": np.arange(len(outcome.rounds)), **known}


def _curves(outcome: Outcome) -> Iterator[Columns]:
    for name in CURVES:
        if curve := outcome.curve(name):
            band = {"mean": curve.mean, "low": curve.low, "high": curve.high}
            yield {"curve": name, "round": curve.rounds, **band}


def _traffic(outcome: Outcome) -> Iterator[Columns]:
    shares = outcome.traffic
    checkpoint, arm = np.indices(shares.shape).reshape(2, -1)
    yield {"round": outcome.checkpoints[checkpoint], "arm": arm, "share": shares.ravel()}


_KINDS = {"replications": _replications, "curves": _curves, "traffic": _traffic}


class Exportable:
    """Gives results a data frame and a CSV file."""

    @abstractmethod
    def _labelled_outcomes(self) -> list[tuple[str, Outcome]]:
        """Every outcome, with the label of its environment."""

    def to_frame(self, kind: str = "replications") -> "pd.DataFrame":
        """A row for each of the "replications", or for each point of the "curves" or "traffic"."""
        import pandas as pd

        parts, outcomes = _KINDS[one_of(*_KINDS)("kind", kind)], self._labelled_outcomes()
        swept = dict.fromkeys(name for _, outcome in outcomes for name in outcome.entry.values)
        frames = []
        for environment, outcome in outcomes:
            entry = outcome.entry
            point = {f"policy_{name}": entry.values.get(name, math.nan) for name in swept}
            keys = {"environment": environment, "policy": entry.label, **point}
            frames += [pd.DataFrame(keys | columns) for columns in parts(outcome)]
        return pd.concat(frames, ignore_index=True)

    def to_csv(self, path: str | PathLike[str], kind: str = "replications") -> None:
        """Write `to_frame(kind)`. Text that a spreadsheet would run gets a leading apostrophe."""
        frame = self.to_frame(kind)
        for column in frame.select_dtypes(exclude="number"):
            frame[column] = frame[column].map({one: inert(one) for one in frame[column].unique()})
        frame.to_csv(path, index=False)
