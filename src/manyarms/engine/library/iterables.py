"""The built-in functions that measure, collect and pair up iterables."""

from collections.abc import Callable
from typing import Any

from manyarms.engine.errors import Unsupported
from manyarms.engine.ir.nodes import INT, ONE, ZERO, Word
from manyarms.engine.library.primitives import each_kind
from manyarms.engine.model import kinds as k
from manyarms.engine.translator import (
    escapes,
    flow,
    iteration,
    memory,
    operators,
    scalars,
    unions,
)
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.registry import primitive, replaces
from manyarms.engine.translator.values import (
    VOID,
    Body,
    Indexed,
    Iterable,
    Local,
    Record,
    Stream,
    Value,
    integer,
    is_tuple,
)


@replaces(len)
@each_kind
def _len(t: Translation, value: Value) -> Value:
    if is_tuple(value):
        return integer(len(value.parts))
    if value.kind == k.TEXT:
        return escapes.ask(t, len, value)
    is_sequence = isinstance(value.kind, k.Shape) and value.kind.items
    if is_sequence or value.cls is range or (isinstance(value, Indexed) and not value.once):
        return integer(_indexed(t, value).length())
    return operators.special(t, value, "__len__") or t.fail(scalars.WRONG_TYPE, TypeError)


@replaces(list)
@primitive
def _list(t: Translation, items: Value | None = None, /) -> Value:
    return iteration.collect(t, items, list) if items else memory.sequence_of(t, t.site(), list, [])


@replaces(tuple)
@primitive
def _tuple(t: Translation, items: Value | None = None, /) -> Value:
    if items is None or is_tuple(items):
        return t.tuple_of(items.items if items else [])
    return iteration.collect(t, items, tuple)


@replaces(range)
@primitive
def _range(t: Translation, first: Value, stop: Any = None, step: Any = None, /) -> Value:
    given = (integer(0), first) if stop is None else (first, stop)
    start, stop, step = (scalars.index(t, each) for each in (*given, step or integer(1)))
    t.check(step.differs(0), "a range had a step of zero")
    parts = {"start": integer(start), "stop": integer(stop), "step": integer(step)}
    return Record(form=range, parts=parts, site=t.site())


@primitive
def positions(t: Translation, size: Value, bounds: Record) -> Value:
    """The range of positions that a slice picks from so many items."""
    code, count = t.code, size.word

    def given(value: Value, default: Word, adjust: Callable[[Word], Word]) -> Word:
        absent = unions.is_kind(t, value, k.NONE.__eq__)
        present = lambda: integer(adjust(scalars.index(t, value)))  # noqa: E731
        return flow.branch(t, absent, lambda: integer(default), present).word

    def within(at: Word) -> Word:
        at = code.larger(code.select(at < 0, at + count, at), low)
        return code.select(at < high, at, high)

    start, stop, step = bounds.items
    stride = given(step, ONE, lambda word: word)
    forwards = stride > 0
    low, high = code.select(forwards, ZERO, -1), code.select(forwards, count, count - 1)
    first = given(start, code.select(forwards, low, high), within)
    last = given(stop, code.select(forwards, high, low), within)
    return _range(t, integer(first), integer(last), integer(stride))  # type: ignore[no-any-return]


def _indexed(t: Translation, source: Value) -> Indexed:
    if len(source.kinds) > 1:
        kinds = tuple(kind for kind in source.kinds if kind != k.NONE)
        source = unions.require(t, source, kinds.__contains__, scalars.WRONG_TYPE, None)
    if len(source.kinds) > 1:
        raise Unsupported(f"{source.description} here")
    items = iteration.iterable(t, flow.split(t, source, lambda one: one))
    if not isinstance(items, Indexed):
        raise Unsupported("a generator here, in place of a list,")
    iteration.consume(t, items)
    return items


@replaces(enumerate)
@primitive
def _enumerate(t: Translation, iterable: Value, start: Value | None = None) -> Value:
    first, site = scalars.index(t, start or integer(0)), t.site()
    source = memory.settled(t, iterable)

    def pair(at: Word, item: Value) -> Value:
        count = at if first.constant == 0 else scalars.checked(t, "+", at, first)
        return Record(form=tuple, parts={0: integer(count), 1: item}, site=site, variant=2)

    if len(source.kinds) <= 1 and source.kind != k.UNKNOWN:
        source = iteration.iterable(t, flow.opened(t, source))
    if isinstance(source, Indexed):
        items = _indexed(t, source)
        item = lambda at: pair(at, items.item(at))  # noqa: E731
        return Indexed(length=items.length, item=item, fixed=items.fixed, loop=t.code.loop)

    def each(body: Body, assigned: list[Local]) -> None:
        counter = t.code.variable(INT, ZERO)

        def turn(item: Value) -> None:
            counter.set((at := counter.get()) + 1)
            body(pair(at, item))

        iteration.each(t, source, turn, assigned)

    return Stream(each=each, loop=t.code.loop)


@replaces(zip)
@primitive
def _zip(t: Translation, first: Value, /, *others: Value, strict: Value = VOID) -> Value:
    site, columns = t.site(), [_indexed(t, source) for source in (first, *others)]
    must_agree = operators.truth(t, strict)

    def length() -> Word:
        shortest = columns[0].length()
        for other in (column.length() for column in columns[1:]):
            t.check(other.equals(shortest) | ~must_agree, "two sequences differed in length")
            shortest = t.code.select(other < shortest, other, shortest)
        return shortest

    def item(at: Word) -> Value:
        parts = {number: column.item(at) for number, column in enumerate(columns)}
        return Record(form=tuple, parts=parts, site=site, variant=len(parts))

    fixed = all(column.fixed for column in columns)
    return Indexed(length=length, item=item, fixed=fixed, loop=t.code.loop)


@replaces(reversed)
@primitive
def _reversed(t: Translation, source: Value, /) -> Value:
    if isinstance(source, Iterable) and source.once:
        t.fail(scalars.WRONG_TYPE)
    items = _indexed(t, source)
    length = items.length()

    def item(at: Word) -> Value:
        if not items.fixed:
            t.check(length - 1 - at < items.length(), "a list shrank in a loop over it")
        return items.item(length - 1 - at)

    return Indexed(length=lambda: length, item=item, loop=t.code.loop)
