"""The state of one pass over a program, which every part of the translator is handed."""

import ast
import os
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

import attrs

from manyarms.engine.errors import AlreadyRefused, Unsupported
from manyarms.engine.ir import nodes as n
from manyarms.engine.ir.builder import RARELY, Builder, Unreached
from manyarms.engine.ir.nodes import Word
from manyarms.engine.model import layout
from manyarms.engine.model.facts import Facts
from manyarms.engine.model.program import Escape, Guard, Lessons, Root
from manyarms.engine.translator.values import (
    VOID,
    Arrival,
    Bindings,
    Exit,
    Frame,
    Record,
    Site,
    Value,
    singleton,
)

_ENGINE = Path(__file__).parents[1]
# Folders whose lines are blamed only for want of any other, the least welcome first.
_NOT_TO_BLAME = [
    f"{folder}{os.sep}"
    for folder in (
        _ENGINE,
        sysconfig.get_path("stdlib"),
        _ENGINE.parent,
        sysconfig.get_path("purelib"),
    )
]
_FOR_NUMPY = "manyarms.engine.library.numpy"
_MAX_DEPTH = 200  # of recursion, well below where Python gives up
_QUOTED = 60  # characters of the user's code


@cache
def _excuses(file: str) -> tuple[bool, ...]:
    return tuple(map(file.startswith, _NOT_TO_BLAME))


@attrs.define
class Effects:
    """Counts of what has been emitted so far, to tell what a stretch of code does."""

    allocations: int = 0
    kept: int = 0  # objects that were stored in others
    pointer_stores: int = 0  # those, and the addresses of lists that have grown
    array_writes: int = 0


@attrs.define(eq=False)
class Translation:
    facts: Facts
    lessons: Lessons
    call: Callable[["Translation", Value, list[Value], dict[str, Value]], Value]
    shared: set[Any]  # the functions that are too large, and called too often, to be inlined
    surveying: bool = False  # going on past what is refused, to find everything that is

    code: Builder = attrs.Factory(Builder)
    frames: list[Frame] = attrs.Factory(list)
    bound: Bindings = attrs.Factory(dict)
    inlined: dict[Any, int] = attrs.Factory(dict)  # instructions spent on each function
    subroutines: dict[Any, Any] = attrs.Factory(dict)
    effects: Effects = attrs.Factory(Effects)

    finds_generators: bool = False
    checks: list[str] = attrs.Factory(list)
    blockers: dict[str, None] = attrs.Factory(dict)
    guards: dict[Any, Guard] = attrs.Factory(dict)
    roots: dict[Any, Root] = attrs.Factory(dict)
    texts: dict[str, int] = attrs.Factory(lambda: {"": 0})
    escapes: list[Escape] = attrs.Factory(list)

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    @property
    def heap(self) -> Word:
        return self.code.function.parameters[0]

    def site(self, *label: Any) -> Site:
        return self.frame.site.at(self.frame.node, *label)

    def apply(self, function: Any, *arguments: Value, **keywords: Value) -> Value:
        """Call a Python function, or a translated one, on translated values."""
        callee = function if isinstance(function, Value) else singleton(function)
        return self.call(self, callee, list(arguments), keywords)

    def tuple_of(self, items: list[Value]) -> Record:
        size = len(items)
        return Record(form=tuple, parts=dict(enumerate(items)), site=self.site(), variant=size)

    def look_up(self, lookup: Callable[..., Any], *arguments: Any) -> Any:
        """Read something that the program then depends on. It is read again before every run."""
        found = lookup(*arguments)
        key = lookup, *map(id, arguments[:1]), *arguments[1:]
        self.guards[key] = Guard(lookup, arguments, found)
        return found

    def root(self, key: Any, root: Root) -> Word:
        """The address of something that is put in place when the job is loaded."""
        self.roots.setdefault(key, root)
        offset = layout.ROOTS + layout.WORD * list(self.roots).index(key)
        return self.code.load(n.POINTER, self.heap, offset, "roots", field=True)

    @contextmanager
    def entering(self, frame: Frame) -> Iterator[None]:
        if self.frames:
            caller = self.frame
            frame.handlers, frame.errstate = caller.handlers, caller.errstate
            frame.lenient = caller.lenient
        self.frames.append(frame)
        try:
            yield
        finally:
            self.frames.pop()

    @contextmanager
    def one_call_deeper(self) -> Iterator[None]:
        depth = self.code.load(n.INT, self.heap, layout.DEPTH, "depth")
        self.check(depth < _MAX_DEPTH, "a function called itself too many times")
        self.code.store(depth + 1, self.heap, layout.DEPTH, "depth")
        yield
        self.code.store(depth, self.heap, layout.DEPTH, "depth")

    def blamed(self) -> Frame:
        """The frame whose line to name: the user's own, if there is one."""
        return min(reversed(self.frames), key=lambda f: _excuses(f.function.__code__.co_filename))

    def where(self) -> str:
        frame = self.blamed()
        return f"{frame.function.__code__.co_filename}:{getattr(frame.node, 'lineno', 0)}"

    def refuse(self, problem: Unsupported) -> None:
        if not isinstance(problem, AlreadyRefused):
            quote = ast.unparse(self.blamed().node).partition("\n")[0]
            quote = quote if len(quote) <= _QUOTED else f"{quote[: _QUOTED - 3]}..."
            self.blockers[f"{self.where()}: {problem} cannot be compiled, in `{quote}`"] = None

    def status(self, reason: str) -> int:
        """The number that a kernel ends with when a check fails here."""
        self.checks.append(f"{self.where()}: {reason}")
        return layout.FIRST_CHECK + len(self.checks) - 1

    def handler(self, raises: type | None) -> Exit | None:
        if raises is None or not self.frame.handlers:
            return None
        # A stand-in for NumPy may trip where NumPy does not. It means only its ValueErrors.
        stands_in = any(_FOR_NUMPY in str(frame.function.__module__) for frame in self.frames)
        if stands_in and not issubclass(raises, ValueError):
            return None
        in_generator = any(frame.yields or not frame.definition for frame in self.frames[1:])
        if (
            raises is StopIteration and in_generator
        ):  # which may end a loop, or become another error
            return None
        handlers = reversed(self.frame.handlers)
        return next((end for caught, end in handlers if issubclass(raises, caught)), None)

    def check(self, test: Word, reason: str, raises: type | None = None) -> None:
        """Go on only if the test holds. Otherwise the interpreter takes over from before here.

        `raises` is the exception, where Python certainly raises one with nothing else having
        changed. A handler that catches it then runs compiled.
        """
        if test.constant is False:
            self.fail(reason, raises)
        if test.constant is None and self.handler(raises):
            with self.code.when(~test, RARELY):
                self.fail(reason, raises)
        elif test.constant is None:
            self.code.add(n.Check(test, self.status(reason)))

    def fail(self, reason: str, raises: type | None = None) -> NoReturn:
        if handler := self.handler(raises):
            # The calls that this leaves do not get to say what they kept.
            self.code.store(n.NULL, self.heap, layout.OLDEST, "oldest")
            self.leave(handler)
        self.code.add(n.Check(n.NO, self.status(reason)))
        raise Unreached

    def leave(self, exit_: Exit, value: Value = VOID) -> NoReturn:
        exit_.arrivals.append(Arrival(self.code.reserve(), dict(self.bound), value))
        self.code.add(n.Jump(exit_.scope))
        raise Unreached

    def poll(self) -> None:
        """End the kernel if it has been told to stop."""
        stop = self.code.load(n.INT, self.heap, layout.STOP, n.VOLATILE)
        self.code.add(n.Check(stop.equals(0), layout.STOPPED))
