"""Picks an engine for a job, and runs the job on it."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from manyarms.engine.errors import NotCompilable
from manyarms.engine.history import TO_BUILD, TO_LOAD, TO_START, History, history_of

if TYPE_CHECKING:
    from manyarms.engine.machine import Machine

ENGINES = ("auto", "python", "compiled")
_DECIDED = "auto, having chosen to compile"
_SLICE_SECONDS = 0.01
_FEW_UNITS, _MANY_UNITS = 1_000, 500_000
_MAX_PROGRAMS = 16
_translating = threading.Lock()


class Job(Protocol):
    """Work that can be done in slices. All that it changes is reachable from it."""

    done: bool

    def work(self, budget: int) -> int:
        """Try up to `budget` units of work, and return how many were completed."""


J = TypeVar("J", bound=Job)


def choose(make: Callable[[], Job], units: int, engine: str) -> str:
    """The `engine` to pass to `execute` for `units` of work, split among jobs like `make()`.

    "python" holds the interpreter lock, so it needs processes to use several cores; with any other
    answer the code is already compiled, and threads will do.
    """
    _check(engine)
    job = make()
    history = history_of(job)
    history.refusal = None
    if engine == "python" or (engine == "auto" and units < _FEW_UNITS):
        return "python"
    try:
        rent, machine = history.rent, _machine(job, make, history, lambda price: True)
    except NotCompilable as refusal:
        if engine == "compiled":
            raise
        history.refusal = str(refusal)
        if units >= _MANY_UNITS:
            history.explain()
        return "python"
    assert machine
    if engine == "auto" and not machine.is_built:
        history.rent = rent
        # Code that compiles has no side effects, so it is safe to time it on spare jobs.
        while not history.knows_speed:
            _Interpreter(make(), history).run(until=lambda: history.knows_speed)
        if not history.affords(TO_BUILD, units):
            return "python"
    machine.build()
    return _DECIDED if engine == "auto" else engine


def execute(
    make: Callable[[], J], units: int, engine: str, progress: Callable[[int], None] | None = None
) -> tuple[J, str]:
    """Finish the job `make()`, of about `units` units. Return it, and the engine that ran.

    `progress` is told of the units completed several times a second, on the caller's thread. An
    exception that it raises stops the job.
    """
    _check(engine)
    job = make()
    history = history_of(job)
    interpreter = _Interpreter(job, history, progress)

    def affords(price: float) -> bool:
        return engine != "auto" or history.affords(price, units - interpreter.completed)

    try:
        while engine != "python" and not job.done:
            interpreter.run(until=lambda: affords(history.price))
            machine = None if job.done else _machine(job, make, history, affords)
            if machine is None:
                continue
            # Where memory is not exact, only the start can be returned to.
            go_back = None if machine.program.exact else machine.bookmark()
            reason = machine.run(interpreter.report)
            if reason is None:
                return job, "compiled"
            budget = machine.tried
            if go_back and machine.saved:
                interpreter.job, budget = go_back(), budget + machine.saved
            else:
                interpreter.completed += machine.saved
            if engine == "compiled":  # an error in the job itself comes first
                goal = interpreter.completed + budget
                interpreter.run(until=lambda: interpreter.completed >= goal)  # noqa: B023
            raise NotCompilable(f"{reason}, which only the interpreter can handle")
    except NotCompilable as refusal:
        if engine == "compiled":
            raise
        history.refusal = str(refusal)
    interpreter.run(until=lambda: False)
    return interpreter.job, "python"


def _check(engine: str) -> None:
    if engine not in (*ENGINES, _DECIDED):
        raise ValueError(f"engine must be one of {', '.join(map(repr, ENGINES))}, not {engine!r}")


def _machine(
    job: Job, make: Callable[[], Job], history: History, affords: Callable[[float], bool]
) -> "Machine | None":
    """The job, loaded for a program that fits it; None if a step on the way does not pay yet."""
    from manyarms.engine.image import Misfit
    from manyarms.engine.machine import Machine
    from manyarms.engine.translator import translate

    def known() -> Machine | None:
        for program in history.programs:
            with suppress(Misfit, OverflowError):
                if program.is_current():
                    return Machine(program, job)
        return None

    if (machine := known()) is None:
        history.price = TO_LOAD
        if not affords(TO_LOAD):
            return None
        with _translating:
            if (machine := known()) is None:
                rent, history.rent = history.rent, 0.0
                # A fresh job gives the same program however far this one has got.
                history.programs = [translate(make()), *history.programs[:_MAX_PROGRAMS]]
                history.rent = rent
                if (machine := known()) is None:
                    raise NotCompilable("huge integers or overlapping arrays cannot be compiled")
    history.price = TO_START if machine.is_built or affords(TO_BUILD) else TO_BUILD
    if history.price == TO_BUILD:
        return None
    history.rent, history.refusal = 0.0, None
    return machine


class _Interpreter(Generic[J]):
    """Runs a job as plain Python, in slices short enough to change course between them."""

    def __init__(
        self, job: J, history: History, progress: Callable[[int], None] | None = None
    ) -> None:
        self.job, self._history, self._progress = job, history, progress
        self.completed = self._reported = 0
        self._budget = 256

    def run(self, until: Callable[[], bool]) -> None:
        while not self.job.done and not until():
            began = time.perf_counter()
            units = self.job.work(self._budget)
            seconds = time.perf_counter() - began
            growth = min(4, _SLICE_SECONDS / (seconds + 1e-6))
            self._budget = max(1, min(int(self._budget * growth), _MANY_UNITS))
            self.completed += units
            self._history.spend(seconds, units)
            self.report(0)

    def report(self, compiled: int) -> None:
        """Pass on what is new, given the units that a kernel has completed besides."""
        news = max(self.completed + compiled - self._reported, 0)
        self._reported += news
        if self._progress:
            self._progress(news)
