"""What this process has learned about each family of jobs, to judge when compiling pays."""

import re
import warnings
from collections.abc import Hashable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import attrs

from manyarms.engine.errors import InterpretedWarning

if TYPE_CHECKING:
    from manyarms.engine.model.program import Lessons, Program

# About what it costs, in seconds, to start a kernel that is loaded, and to translate a job.
TO_START, TO_TRANSLATE = 0.0005, 0.2
AFTER_A_REFUSAL = 2.0  # seconds to interpret before jobs of that family are translated again
_ENOUGH_TO_JUDGE = 0.01
_LONG_RUN = 0.4
_said: set[str] = set()


def to_build(instructions: int) -> float:
    return 1e-4 * instructions


@attrs.define
class History:
    seconds: float = 0.0  # interpreted, in all
    units: int = 0
    rent: float = 0.0  # seconds interpreted since compiling was last tried
    too_slow: bool = False  # compiled, it calls Python so often that it loses
    programs: "list[Program]" = attrs.Factory(list)
    lessons: "Lessons" = attrs.Factory(dict)
    refusal: str | None = None  # why "auto" could not compile

    @property
    def knows_speed(self) -> bool:
        return self.seconds > _ENOUGH_TO_JUDGE

    @property
    def pace(self) -> float:
        """Seconds for each unit, interpreted."""
        return self.seconds / self.units if self.units and self.seconds else 1.0

    def affords(self, price: float, units: int) -> bool:
        """Rent or buy: pay once the time interpreted, past and to come, exceeds the price."""
        ahead = units * self.seconds / max(self.units, 1)
        if price == TO_START:
            return ahead > price or not self.units
        return self.knows_speed and self.rent + ahead > price

    def spend(self, seconds: float, units: int) -> None:
        self.seconds += seconds
        self.rent += seconds
        self.units += units
        if self.seconds > _LONG_RUN:
            self.explain()

    def explain(self) -> None:
        """Say, once, what keeps these jobs interpreted."""
        if self.refusal and self.refusal not in _said:
            _said.add(self.refusal)
            message = f"running interpreted, which is slower. {self.refusal}"
            blamed = re.match(r"(.*?):(\d+): ", self.refusal)
            file, line = (blamed[1], int(blamed[2])) if blamed else ("manyarms", 0)
            warnings.warn_explicit(message, InterpretedWarning, file, line)


def history_of(job: object) -> History:
    return _of_family(_family(job, 5))


@lru_cache(maxsize=256)
def _of_family(family: Hashable) -> History:
    return History()


def _family(value: Any, depth: int) -> Any:
    """The classes near the top of a job. This steers speed only, so it may be rough."""
    if type(value) is list and value and depth:
        return _family(value[0], depth - 1)
    fields = getattr(type(value), "__attrs_attrs__", ()) if depth else ()
    if not fields:
        return type(value)
    return type(value), *[_family(getattr(value, field.name, None), depth - 1) for field in fields]
