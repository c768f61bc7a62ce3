"""What the translator hands to the machine that runs its work."""

from collections.abc import Callable
from types import BuiltinMethodType, MethodType
from typing import Any

import attrs

from manyarms.engine.model.kinds import Cell, Kind

# The reasons of checks that stand for a guess. The job goes on compiled, without that guess.
FROM_THE_END = "an index was negative"
UNUSUAL_LAYOUT = "arrays were laid out in an unusual way"
READ_ONLY = "an array that is read-only, or that lives outside the run, was written to"


@attrs.frozen(eq=False)
class Guard:
    """Something that was looked up, such as a global or a method, and what was found."""

    lookup: Callable[..., Any]
    arguments: tuple[Any, ...]
    found: Any

    def holds(self) -> bool:
        now = self.lookup(*self.arguments)
        made_afresh = isinstance(now, MethodType | BuiltinMethodType | frozenset | str)
        return now is self.found or (made_afresh and now == self.found)


@attrs.frozen(eq=False)
class Root:
    """What a word at the start of the heap points to: an object, native code, or empty memory."""

    value: Any = None
    cell: Cell | None = None
    address: int = 0
    room: int = 0


@attrs.define(eq=False)
class Lesson:
    """What a call into Python has been seen to do."""

    results: list[Any] = attrs.Factory(list)
    draws: bool = False  # from NumPy's global generator
    silent: bool = True  # it gave no warning when it was tried


Lessons = dict[Any, Lesson]


@attrs.frozen(eq=False, kw_only=True)
class Escape:
    """A call that goes back to Python."""

    function: Callable[..., Any]
    call: Callable[..., Any]  # takes the function, the arguments and the keywords
    cells: list[Cell]  # the arguments, the keywords, and NumPy's global generator if it `draws`
    count: int  # of arguments
    keywords: list[str]
    result: Cell
    lesson: Lesson
    examples: int  # how many of the lesson's results it was translated for
    draws: bool = False
    may_draw: bool = False
    repeatable: bool = False  # the same arguments always give the same answer
    effect: bool = False  # it only prints or logs, which waits until the step is known to stand


@attrs.frozen(eq=False, kw_only=True)
class Program:
    source: str  # LLVM's text
    size: int  # in instructions
    tags: dict[Kind, int]
    kinds: dict[int, Kind]  # by tag
    finds_generators: bool
    checks: list[str]  # the line and the reason behind each check
    roots: list[Root]  # the first stands for the job
    texts: list[str]
    escapes: list[Escape]
    guards: list[Guard]
    lessons: Lessons

    @property
    def calls_python(self) -> bool:
        """Whether it may do so in every step, and not only to warn or print."""
        return any(
            not (each.effect or getattr(each.function, "__name__", "") == "warn")
            for each in self.escapes
        )

    def is_current(self) -> bool:
        """Whether every function, global and class attribute is still what was translated."""
        return all(guard.holds() for guard in self.guards)
