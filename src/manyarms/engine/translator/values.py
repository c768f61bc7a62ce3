"""What an expression stands for while it is translated.

A plain `Value` exists when the kernel runs. The others exist only during translation, and cost
nothing unless they are stored.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs

from manyarms.engine.kinds import NONE, NOTHING, Form, Kinds, form_of
from manyarms.engine.shapes import ARRAY, MISSING, Cell, Shape
from manyarms.engine.translator.sources import Definition


@attrs.define(eq=False)
class Site:
    """What is remembered, from one pass to the next, about one place in the inlined program."""

    children: dict[Any, Site] = attrs.Factory(dict)
    cell: Cell = attrs.Factory(Cell)
    shape: Shape | None = None
    events: set[Any] = attrs.Factory(set)  # of a loop: the regions that it writes, and "jump"

    def at(self, *key: Any) -> Site:
        if key not in self.children:
            self.children[key] = Site()
        return self.children[key]


@attrs.define(eq=False)
class Value:
    code: str = "0"  # a name or literal in the generated source
    kinds: Kinds = NOTHING
    target: Shape | None = None
    known: Any = MISSING  # the Python value, where translation knows it
    counts: Any = None  # for a loop's counter: the loop, and the number that it stays below

    @property
    def shape(self) -> Shape | None:
        return self.target and self.target.root

    @property
    def form(self) -> Form:
        return Form.POINTER if self.target else form_of(self.kinds)

    @property
    def is_scalar(self) -> bool:
        return self.target is None and bool(self.kinds)

    @property
    def is_none(self) -> bool:
        return self.target is None and self.kinds == NONE

    @property
    def is_array(self) -> bool:
        return self.target is not None and self.target.cls == ARRAY

    @property
    def container(self) -> Any:
        """The class of an object, or `list`, `tuple` or ARRAY."""
        return self.target and self.target.cls


VOID = Value(kinds=NONE, known=None)


@attrs.define(eq=False, kw_only=True)
class Record(Value):
    """A tuple, or an object that never changes, held as its parts."""

    cls: type
    parts: dict[Any, Value]
    site: Site

    @property
    def container(self) -> Any:
        return self.cls


@attrs.define(eq=False, kw_only=True)
class View(Value):
    """An array, or a row or slice of one: `code` points to its first item."""

    dims: list[str]


@attrs.define(eq=False, kw_only=True)
class Indexed(Value):
    """Something iterable by position, such as a range or a zip of lists."""

    length: Callable[[], str]
    item: Callable[[Value], Value]
    fixed: bool = True  # the length cannot change during a loop
    loop: int | None = None  # for an iterator, which works once: the loop that it was made in
    used: bool = False
    stored: Record | None = None  # for a range: the form in which it can be kept


@attrs.define(eq=False, kw_only=True)
class Stream(Value):
    """A generator expression: `each` emits its loops around a body."""

    each: Callable[[Callable[[Value], None]], None]
    loop: int
    used: bool = False
    count: str | None = None  # how many items there will be, if that is known at the start


@attrs.define(eq=False, kw_only=True)
class Method(Value):
    function: Value
    receiver: Value


@attrs.define(eq=False, kw_only=True)
class Super(Value):
    after: type
    receiver: Value


@attrs.define(eq=False, kw_only=True)
class Closure(Value):
    """A function to inline: a live one, or a lambda or def inside the code being translated."""

    title: str  # what its caller knows it as
    node: Definition
    function: Any  # the live function that gives it globals
    outer: Frame | None
    defaults: dict[str, Callable[[], Value]]


@attrs.define(eq=False)
class Local:
    name: str  # in the generated source
    cell: Cell  # `written` once the name needs a real variable, and cannot stand for one value


@attrs.define(eq=False)
class Frame:
    """One inlined call, or one comprehension."""

    function: Any
    outer: Frame | None
    site: Site
    locals: dict[str, Local]
    node: Any = None  # what is being translated
    line: int = 0
    receiver: Value | None = None
    returns: Any = None
    loops: list[Any] = attrs.Factory(list)
