"""What can be measured in a replication: the built-in measures, and the user's own."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Real
from typing import Any

import attrs
import numpy as np

from manyarms.core import Result, Run, whole
from manyarms.experiments.entries import Entry, check_label
from manyarms.experiments.tally import FINALS, Tally

OwnMeasures = Mapping[str, Callable[[Result], float | None]]
Replay = Callable[..., Result]  # takes the `replication` and `record` of `Runner.run`

MAX_MEASURES = 100


@attrs.frozen
class Measure:
    """How to read one number of each replication.

    Attributes:
        title: What a sentence calls it.
        lower_is_better: Which end wins when it ranks the policies.
        low: The least that it can be, where its intervals end.
        high: The most that it can be.
        percent: Whether it is shown as a percentage.
    """

    title: str
    lower_is_better: bool = False
    low: float = -math.inf
    high: float = math.inf
    percent: bool = False

    @property
    def heading(self) -> str:
        """What a column or an axis calls it."""
        return self.title.capitalize() if self in MEASURES.values() else self.title


MEASURES = {
    "regret": Measure("regret", lower_is_better=True, low=0),
    "total_reward": Measure("reward"),
    "optimal_share": Measure("optimal pulls", low=0, high=1, percent=True),
    "rounds": Measure("rounds played", lower_is_better=True, low=0),
    "cut_short": Measure("cut short", lower_is_better=True, low=0, high=1, percent=True),
    "regret_per_round": Measure("regret per round", lower_is_better=True, low=0),
    "reward_per_round": Measure("reward per round"),
    "simple_regret": Measure("simple regret", lower_is_better=True, low=0),
    "error": Measure("error rate", lower_is_better=True, low=0, high=1, percent=True),
    "undelivered": Measure("undelivered", lower_is_better=True, low=0),
}
# The other columns of an export.
_TAKEN = (
    "environment",
    "policy",
    "replication",
    "recommended",
    "horizon",
    "batch",
    "delay",
    "slate",
)


def check_measures(measures: Any) -> dict[str, Callable[[Result], Any]]:
    if measures is None:
        return {}
    if not isinstance(measures, Mapping):
        raise TypeError(f"measures must be a dict of functions by name, not {measures!r}")
    whole(0, MAX_MEASURES)("the number of measures", len(measures))
    for name, function in measures.items():
        if check_label(name) in (*MEASURES, *_TAKEN):
            raise ValueError(f"the name {name!r} is taken: give your measure another")
        if not callable(function):
            raise TypeError(f"the measure {name!r} must be a function of a Result: {function!r}")
    return {str(name): function for name, function in measures.items()}


def is_knowable(measure: str, run: Run, policy: Entry) -> bool:
    """Whether runs like this one can have a value of the measure."""
    if measure in ("simple_regret", "error"):
        return run.regret is not None and run.uses.recommend
    if measure in ("regret", "regret_per_round", "optimal_share"):
        return run.regret is not None
    return measure != "cut_short" or policy.ends_runs


@attrs.frozen
class _TalliedResult(Result):
    """A result read from a tally. To get the policy or the trace, the run is played again."""

    trace: Any = attrs.field(init=False, repr=False)
    policy: Any = attrs.field(init=False, repr=False)
    _replay: Replay = attrs.field(repr=False)

    def __getattr__(self, name: str) -> Any:
        if name not in ("policy", "trace"):
            raise AttributeError(f"a Result has no attribute {name!r}")
        value = getattr(self._replay(record=name == "trace"), name)
        object.__setattr__(self, name, value)
        return value


def take_measures(
    measures: OwnMeasures, tally: Tally, rows: range, first: int, replay: Replay
) -> None:
    """Fill these rows of `tally.measured`. Row 0 is replication number `first`."""
    engine = "compiled" if tally.compiled else "python"
    chosen = slice(rows.start, rows.stop)
    columns = dict(zip(FINALS, tally.finals[chosen].T.tolist(), strict=True))
    pulls, totals = tally.arm_pulls[chosen].astype(int).tolist(), tally.arm_totals[chosen].tolist()
    values = []
    for place, row in enumerate(rows):
        recommended = _known(columns["recommended"][place])
        result = _TalliedResult(
            total_reward=columns["total_reward"][place],
            pulls=[],
            totals=[],
            regret=_known(columns["regret"][place]),
            rounds=int(columns["rounds"][place]),
            undelivered=int(columns["undelivered"][place]),
            recommended=None if recommended is None else int(recommended),
            simple_regret=_known(columns["simple_regret"][place]),
            engine=engine,
            replay=partial(replay, replication=first + row),
        )
        for name, function in measures.items():
            # Anew for each measure, since the one before may have sorted them.
            result.pulls[:], result.totals[:] = pulls[place], totals[place]
            values.append(_value(name, function, result, first + row))
    tally.measured[chosen] = np.reshape(values, (len(rows), len(measures)))


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value


def _value(name: str, function: Callable[[Result], Any], result: Result, number: int) -> float:
    try:
        value = function(result)
    except Exception as error:
        error.add_note(f"in the measure {name!r}, on replication {number}: {result}")
        raise
    if value is None:
        return math.nan
    if isinstance(value, np.ndarray) and not value.ndim:  # as np.where gives
        value = value.item()
    if not isinstance(value, (float, int, np.bool_, Real)):
        raise TypeError(f"the measure {name!r} must give one number or None, not {value!r}")
    if math.isinf(value):
        raise ValueError(
            f"the measure {name!r} gave {value} for replication {number}: "
            "give None where it has no value"
        )
    return float(value)
