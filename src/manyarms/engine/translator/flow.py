"""Branches and loops, and what the local names stand for where paths meet.

A name stands for its value directly. Where paths that gave it different values meet, it gets a
variable, but only if it is read afterwards: each path has left a place for the assignment.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import attrs

from manyarms.engine.errors import AlreadyRefused, Unsupported
from manyarms.engine.ir import nodes as n
from manyarms.engine.ir.builder import Unreached
from manyarms.engine.ir.nodes import INT, Block, Word
from manyarms.engine.model import kinds as k
from manyarms.engine.model import objects
from manyarms.engine.model.kinds import Cell, Kind
from manyarms.engine.model.program import UNUSUAL_LAYOUT
from manyarms.engine.translator import memory, registry, unions
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.values import VOID, Arrival, Exit, Local, Record, Value

_UNSET = Value((k.UNSET,))


class Holder:
    """The variables that hold a value of some kinds."""

    def __init__(self, t: Translation, kinds: tuple[Kind, ...]) -> None:
        self._t, self.kinds, type_ = t, kinds, unions.storage(kinds)
        self._bits = None if type_ is None else t.code.variable(type_)
        self._tag = t.code.variable(INT) if len(kinds) > 1 else None

    def set(self, value: Value) -> None:
        if self._bits:
            self._bits.set(unions.bits_as(self._t, value, self._bits.type))
        if self._tag:
            self._tag.set(unions.tag_of(self._t, value))

    def get(self) -> Value:
        bits, tag = (each.get() if each else None for each in (self._bits, self._tag))
        return unions.held(self.kinds, bits, tag)


def read(binding: Any) -> Value:
    """What a name stands for."""
    return _UNSET if binding is None else binding if isinstance(binding, Value) else binding()


def _kinds(local: Local | None, values: list[Value]) -> list[Kind]:
    kinds = [kind for value in values for kind in value.kinds]
    if local and registry.is_library(local[0].function):  # which never reads what it has not set
        return [kind for kind in kinds if kind != k.UNSET] or kinds
    return kinds


def join(t: Translation, paths: list[tuple[Block, Value]], local: Local | None = None) -> Value:
    """One value out of those that arrive by different paths."""
    values = [value for _, value in paths]
    first = values[0]
    if all(value is first or _same_constant(value, first) for value in values):
        return first
    if isinstance(first, Record) and all(_same_outline(value, first) for value in values):
        parts = {
            name: join(t, [(block, value.parts[name]) for block, value in paths])  # type: ignore[attr-defined]
            for name in first.parts
        }
        return attrs.evolve(first, parts=parts)
    for place, (block, value) in enumerate(paths):
        with t.code.inside(block):
            values[place] = memory.concrete(t, value)
    holder = Holder(t, t.facts.unite(_kinds(local, values)))
    for (block, _), value in zip(paths, values, strict=True):
        with t.code.inside(block):
            holder.set(value)
    return holder.get()


def _same_constant(a: Value, b: Value) -> bool:
    return a.known is b.known and a.known is not k.MISSING


def _same_outline(a: Value, b: Record) -> bool:
    return isinstance(a, Record) and (a.form, a.variant) == (b.form, b.variant)


def meet(t: Translation, arrivals: list[Arrival]) -> Value:
    if not arrivals:
        raise Unreached
    first, place = arrivals[0].bound, t.code.reserve()

    def merged(local: Local) -> Value:
        paths = [(path.block, read(path.bound.get(local))) for path in arrivals]
        with t.code.inside(place):
            return join(t, paths, local)

    t.bound = dict(first)
    for other in arrivals[1:]:
        if other.bound != first:
            for local in {**first, **other.bound}:
                if first.get(local) is not other.bound.get(local):
                    t.bound[local] = cache(partial(merged, local))
    return join(t, [(path.block, path.value) for path in arrivals])


def _arrive(t: Translation, body: Callable[[], Value | None], arrivals: list[Arrival]) -> None:
    with suppress(Unreached):
        value = body() or VOID
        arrivals.append(Arrival(t.code.reserve(), t.bound, value))


def branch(
    t: Translation,
    test: Word,
    then: Callable[[], Value | None],
    otherwise: Callable[[], Value | None],
    chance: float | None = None,
) -> Value:
    if test.code is None:
        return (then() if test.constant else otherwise()) or VOID
    node, before, here = n.If(test, Block(), Block(), chance), t.bound, t.frame.node
    arrivals: list[Arrival] = []
    t.code.add(node)
    for block, arm in ((node.then, then), (node.otherwise, otherwise)):
        t.bound = dict(before)
        with t.code.inside(block):
            _arrive(t, arm, arrivals)
        t.frame.node = here
    return meet(t, arrivals)


def enclose(t: Translation, body: Callable[[Exit], Value | None]) -> Value:
    """Emit a stretch that `Translation.leave` can get out of."""
    with t.code.scope() as scope:
        exit_ = Exit(scope)
        _arrive(t, lambda: body(exit_), exit_.arrivals)
    return meet(t, exit_.arrivals)


class _Carried:
    """A name that a loop assigns. Its cell collects, over the passes, the kinds that it has."""

    def __init__(self, t: Translation, local: Local, cell: Cell, entry: tuple[Block, Any]) -> None:
        self._t, self._local, self._cell, self._paths = t, local, cell, [entry]
        self._holder: Holder | None = None

    def arrive(self, block: Block, binding: Any) -> None:
        self._paths.append((block, binding))
        if self._holder:
            self._assign(block, binding)

    def _assign(self, block: Block, binding: Any) -> None:
        t, value = self._t, read(binding)
        with t.code.inside(block):
            value = memory.concrete(t, value)
            if value.kind != k.UNSET or not registry.is_library(self._local[0].function):
                t.facts.absorb(self._cell, value.kinds)
            self._holder = self._holder or Holder(t, self._cell.kinds or value.kinds)
            self._holder.set(value)

    def value_at(self, place: Block) -> Value:
        if self._holder is None:
            for block, binding in list(self._paths):
                self._assign(block, binding)
        assert self._holder
        if self._cell.kinds not in ((), self._holder.kinds):  # news, so this pass only explores
            self._holder = Holder(self._t, self._cell.kinds)
        with self._t.code.inside(place):
            return self._holder.get()


def loop(
    t: Translation, stop: Word | None, assigned: list[Local], body: Callable[..., Any]
) -> None:
    """Emit `body(counter)` for each number below `stop`, or until it leaves."""
    site, before, outside = t.site("loop"), t.code.reserve(), t.bound
    carried = {
        local: _Carried(
            t, local, site.at(local[0].site, local[1]).cell, (before, outside.get(local))
        )
        for local in assigned
    }

    def bind_here() -> None:
        place = t.code.reserve()
        t.bound = outside | {
            local: cache(partial(each.value_at, place)) for local, each in carried.items()
        }

    with t.code.counting(stop) as counter:
        bind_here()
        body(counter)
        end = t.code.reserve()
        for local, each in carried.items():
            each.arrive(end, t.bound.get(local))
    if stop is None:
        raise Unreached
    bind_here()


def opened(t: Translation, value: Value) -> Value:
    """A tuple, a range, a slice or a method from memory, as its parts."""
    shape = value.kind
    if isinstance(shape, k.Shape) and shape.items is None:
        form = objects.form_of(shape.cls)
        if form and not form.refill:
            parts = {name: memory.get_field(t, value, name) for name in list(shape.fields)}
            return Record(
                form=shape.cls, parts=parts, site=t.site(shape.group), variant=shape.variant
            )
    return value


def split(t: Translation, value: Value, then: Callable[[Value], Value | None]) -> Value:
    """Emit `then` once for each kind that a value may have.

    A kind that `then` cannot take is left to the interpreter, should it ever turn up.
    """
    if k.UNKNOWN in value.kinds:
        raise AlreadyRefused
    if len(value.kinds) <= 1:
        return then(opened(t, value)) or VOID
    problems: list[Unsupported] = []

    def one(kind: Kind) -> Value | None:
        try:
            return then(opened(t, unions.narrow(t, value, (kind,))))
        except Unsupported as problem:
            problems.append(problem)
            t.fail(f"{problem} was reached")

    def among(first: Kind, *rest: Kind) -> Value | None:
        if not rest:
            return one(first)
        test = unions.tag_of(t, value).equals(t.facts.tag(first))
        return branch(t, test, lambda: one(first), lambda: among(*rest))

    try:
        return among(*value.kinds) or VOID
    except Unreached:
        if problems:
            raise problems[0] from None
        raise


def split_all(t: Translation, values: list[Value], then: Callable[..., Value | None]) -> Value:
    if not values:
        return then() or VOID
    return split(t, values[0], lambda first: split_all(t, values[1:], partial(then, first)))


def attempt(t: Translation, first: Callable[[], Value], second: Callable[[], Value]) -> Value:
    """Emit `first`, or `second` if that cannot be compiled or has been seen to fail."""
    if f"{t.where()}: {UNUSUAL_LAYOUT}" in t.lessons:
        return second()
    block, bound = t.code.reserve(), dict(t.bound)
    try:
        with t.code.inside(block):
            return first()
    except AlreadyRefused:
        raise
    except Unsupported:
        block.nodes.clear()
        t.bound = bound
        return second()
