"""Picks an engine for a job, and runs the job on it."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from manyarms.engine.errors import NotCompilable

ENGINES = ("auto", "python", "compiled")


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
    if engine not in ENGINES:
        raise ValueError(f"engine must be one of {', '.join(map(repr, ENGINES))}, not {engine!r}")
    if engine == "compiled":
        raise NotCompilable("there is no compiler yet")
    return "python"


def execute(
    make: Callable[[], J], units: int, engine: str, progress: Callable[[int], None] | None = None
) -> tuple[J, str]:
    """Finish the job `make()`, of about `units` units. Return it, and the engine that ran.

    `progress` is told of the units completed several times a second, on the caller's thread. An
    exception that it raises stops the job.
    """
    choose(make, units, engine)
    job = make()
    while not job.done:
        completed = job.work(10_000)
        if progress:
            progress(completed)
    return job, "python"
