"""Writes the generated source: blocks, branches, loops, jumps and checks."""

from __future__ import annotations

import os
import sysconfig
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import attrs

from manyarms.engine import layout
from manyarms.engine.errors import Unsupported
from manyarms.engine.kinds import BOOL, FALSE, NOTHING, TRUE, Kinds
from manyarms.engine.shapes import Facts, Shape
from manyarms.engine.translator.values import Frame, Local, Site, Value

Test = bool | str  # known during translation, or the code that decides
Bindings = dict[Local, Value]
_ENGINE = Path(__file__).parents[1]
# Folders whose lines are blamed only for want of any other, the least welcome first.
_NOT_TO_BLAME = (
    _ENGINE,
    sysconfig.get_path("stdlib"),
    _ENGINE.parent,
    sysconfig.get_path("purelib"),
)
_MAX_NAMES = 20_000


class Unreached(Exception):
    """Control never gets past this point."""


@attrs.define(eq=False)
class Block:
    header: str | None = None  # None for lines that stay at their parent's level
    lines: list[str | Block] = attrs.Factory(list)

    def render(self, indent: str) -> list[str]:
        inner = indent if self.header is None else indent + " "
        body = []
        for line in self.lines:
            body += [inner + line] if isinstance(line, str) else line.render(inner)
        return body if self.header is None else [indent + self.header, *(body or [inner + "pass"])]


@attrs.define(eq=False)
class Exit:
    """A loop, or a stretch of code that can be left early."""

    body: Block
    before: Block
    entry: Bindings | None  # loops only: what was bound when it began
    site: Site
    conditions: int  # the branches around it
    born: int  # names up to this number were made before it
    hoisted: dict[str, str] = attrs.Factory(dict)  # code that was moved to `before`, and its name
    flag: str | None = None  # set to leave it from an inner loop
    crossed_by: list[Exit] = attrs.Factory(list)
    arrivals: list[Bindings] = attrs.Factory(list)


class Emitter(ABC):
    """One pass over the program."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.prologue = self.block = Block()
        self.frames: list[Frame] = []
        self.exits: list[Exit] = []
        self.bound: Bindings = {}  # the locals that are certainly assigned here
        self.conditions = 0  # the branches around this point
        self.checks: list[str] = []
        self.refusal: str | None = None
        self.unseen_code = False  # the interpreter may go on into code that was not translated
        self._names = self._loops_emitted = 0
        self._born: dict[str, int] = {"heap": 0}  # of names that are assigned once

    @abstractmethod
    def apply(self, function: Any, *arguments: Value, **keywords: Value) -> Value:
        """Call a Python function on translated values."""

    @abstractmethod
    def join(self, arrivals: list[tuple[Block, Value]]) -> Value:
        """One value out of those that arrive by different paths."""

    def site(self, *label: Any) -> Site:
        return self.frames[-1].site.at(self.frames[-1].node, *label)

    def where(self) -> str:
        """The line to blame: the user's own, if there is one."""
        lines = [(frame.function.__code__.co_filename, frame.line) for frame in self.frames]
        for folder in _NOT_TO_BLAME:
            lines = [line for line in lines if not line[0].startswith(f"{folder}{os.sep}")] or lines
        return "{}:{}".format(*lines[-1])

    def name(self, prefix: str = "v") -> str:
        self._names += 1
        if self._names > _MAX_NAMES:
            raise Unsupported("too much code to compile")
        self._born[f"{prefix}{self._names}"] = self._names
        return f"{prefix}{self._names}"

    def loops(self) -> list[Exit]:
        return [exit_ for exit_ in self.exits if exit_.entry is not None]

    def is_older(self, name: str, loop: Exit) -> bool:
        return name.strip("()").isdigit() or self._born.get(name, _MAX_NAMES) <= loop.born

    def hoist(self, code: str, loop: Exit) -> str:
        """Evaluate code once, before a loop."""
        if code not in loop.hoisted:
            with self.inside(loop.before):
                loop.hoisted[code] = self.let(code).code
            self._born[loop.hoisted[code]] = loop.born
        return loop.hoisted[code]

    def happens(self, event: Any, loops: list[Exit]) -> None:
        """Remember, for the next pass, something that these loops do."""
        for loop in loops:
            if event not in loop.site.events:
                loop.site.events.add(event)
                self.facts.changed = True

    def emit(self, line: str) -> None:
        self.block.lines.append(line)

    def let(self, code: str, kinds: Kinds = NOTHING, shape: Shape | None = None) -> Value:
        name = self.name()
        self.emit(f"{name} = {code}")
        return Value(name, kinds, shape)

    def boolean(self, test: Test) -> Value:
        if isinstance(test, str):
            return self.let(test, BOOL)
        return Value(str(int(test)), TRUE if test else FALSE, known=test)

    def reserve(self, header: str | None = None) -> Block:
        """A block at this point, which can be filled in later."""
        block = Block(header)
        self.block.lines.append(block)
        return block

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        outer, self.block = self.block, block
        try:
            yield
        finally:
            self.block = outer

    def reason(self, reason: str) -> int:
        """The number that a kernel returns when a check fails here."""
        self.checks.append(f"{self.where()}: {reason}")
        return layout.FIRST_CHECK + len(self.checks) - 1

    def check(self, test: Test, reason: str) -> None:
        if test is False:
            self.bail(reason)
        if test is not True:
            self.emit(f"check({test}, {self.reason(reason)})")

    def bail(self, reason: str) -> NoReturn:
        self.emit(f"return -{self.reason(reason)}")
        raise Unreached

    def reaches_end(self, block: Block, body: Callable[[], object]) -> bool:
        conditions = self.conditions
        try:
            with self.inside(block):
                body()
        except Unreached:
            return False
        finally:
            self.conditions = conditions
        return True

    def branch(
        self, test: Test, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        if isinstance(test, bool):
            return then() if test else otherwise()
        before, arrivals, bindings = self.bound, [], []
        blocks, has_loop = [self.reserve(f"if {test}:"), self.reserve("else:")], []
        self.conditions += 1
        for block, arm in zip(blocks, (then, otherwise), strict=True):
            self.bound, loops = dict(before), self._loops_emitted
            if self.reaches_end(block, lambda: arrivals.append((block, arm()))):  # noqa: B023
                bindings.append(self.bound)
            has_loop.append(self._loops_emitted > loops)
        if has_loop[0] != has_loop[1]:
            # The arm without a loop is the one that a jump or a spilled register would slow down.
            blocks[0].header = f"if {'seldom' if has_loop[0] else 'often'}({test}):"
        self.conditions -= 1
        self._meet(bindings)
        return self.join(arrivals)

    def _meet(self, paths: list[Bindings]) -> None:
        if not paths:
            raise Unreached
        self.bound = paths[0]
        for other in paths[1:]:
            self.bound = dict(self.bound.items() & other.items())

    def enclose(self, body: Callable[[Exit], object], repeat: bool) -> None:
        """Emit a loop, or with `repeat` false a stretch that runs once. `leave` gets out of it."""
        before, site = self.reserve(), self.site("loop")
        block = self.reserve("while True:" if repeat else None)
        self._names += repeat  # so that no two loops are of the same age
        exit_ = Exit(
            block, before, dict(self.bound) if repeat else None, site, self.conditions, self._names
        )
        self.exits.append(exit_)
        self._loops_emitted += repeat
        try:
            if self.reaches_end(block, lambda: body(exit_)) and not repeat:
                exit_.arrivals.append(self.bound)
        finally:
            self.exits.pop()
        if not repeat and block.header:
            block.lines.append("break")
        for outer in exit_.crossed_by:
            self.emit(f"if {outer.flag}: break")
        self._meet(exit_.arrivals)

    def leave(self, exit_: Exit, test: Test = True) -> None:
        """Jump to the end of an enclosing loop or stretch, if the test holds."""
        if test is False:
            return
        exit_.arrivals.append(dict(self.bound))
        if test is True and exit_.entry is None and self.block is exit_.body:
            raise Unreached
        inner = self.exits[self.exits.index(exit_) + 1 :]
        if test is True:
            self.happens("jump", [*self.loops()[-1:], exit_, *inner])
        for crossed in (exit_, *inner):
            crossed.body.header = "while True:"
        jump = "break"
        if inner:
            if exit_.flag is None:
                exit_.flag = self.name("leave")
                exit_.before.lines.append(f"{exit_.flag} = False")
            for crossed in inner:
                crossed.crossed_by += [exit_] * (exit_ not in crossed.crossed_by)
            jump = f"{exit_.flag} = True; break"
        self.emit(jump if test is True else f"if {test}: {jump}")
        if test is True:
            raise Unreached

    def skip(self) -> NoReturn:
        """Go on to the innermost loop's next turn."""
        self.happens("jump", self.loops()[-1:])
        self.emit("continue")
        raise Unreached

    @property
    def innermost_loop(self) -> int:
        """A number that no other loop has; 0 outside them all."""
        return max((loop.born for loop in self.loops()), default=0)


def negate(test: Test) -> Test:
    return not test if isinstance(test, bool) else f"not ({test})"
