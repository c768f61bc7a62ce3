"""The built-in functions that cannot be written in terms of others, and the library's own tools."""

import operator
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

from manyarms.engine.errors import Unsupported
from manyarms.engine.ir.builder import RARELY
from manyarms.engine.ir.nodes import BIT, FLOAT, INT, ONE, ZERO, Symbol, Word
from manyarms.engine.model import kinds as k
from manyarms.engine.model.kinds import MISSING
from manyarms.engine.translator import (
    escapes,
    flow,
    iteration,
    memory,
    names,
    operators,
    scalars,
    symbols,
    unions,
)
from manyarms.engine.translator.attributes import get_attribute, member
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
    Super,
    Value,
    boolean,
    integer,
    singleton,
)

ABSENT: Any = k.Marker("an argument that was not given")


@primitive
def ask(t: Translation, function: Value, /, *arguments: Value, **keywords: Value) -> Value:
    return escapes.ask(t, function.known, *arguments, **keywords)


@primitive
def decline(t: Translation, what: Value | None = None) -> Value:
    raise Unsupported(what.known if what else "this call")


@primitive
def rarely(t: Translation, value: Value) -> Value:
    """The truth of a value, with a hint that it is seldom true."""
    test, hint = operators.truth(t, value), Symbol("llvm.expect.with.probability.i1", "")
    chance = Word(FLOAT, RARELY)
    return boolean(t.code.call(hint, BIT, test, Word(BIT, True), chance) if test.code else test)


@primitive
def is_iterator(t: Translation, value: Value) -> Value:
    return boolean(isinstance(value, Iterable) and value.once)


@primitive
def resize(t: Translation, items: Value, length: Value) -> Value:
    """Set a list's length. New items must be written at once."""
    memory.change(t, items)
    t.facts.learn(items.kind, "resized")
    memory.resize(t, items, scalars.index(t, length))
    return VOID


@primitive
def container(t: Translation, cls: Value, **fields: Value) -> Value:
    """A new dict or deque, from its fields."""
    return memory.new_object(t, memory.shape_at(t.site(), cls.known), dict(fields))


@primitive
def by_position(t: Translation, length: Value, item: Value) -> Value:
    """An iterable, from a function that gives its length now and one that gives an item."""
    return Indexed(
        length=lambda: t.apply(length).word,
        item=lambda at: t.apply(item, integer(at)),
        fixed=False,
        once=False,
    )


def each_kind(emit: Callable[..., Value]) -> Any:
    """A primitive that takes its first argument one kind at a time."""

    def split(t: Translation, value: Value, /) -> Value:
        return flow.split(t, value, partial(emit, t))

    return primitive(split)


for _op in symbols.BINARY.values():
    replaces(_op.function)(primitive(lambda t, a, b, /, *, op=_op: operators.binary(t, op, a, b)))
for _op in symbols.UNARY.values():
    replaces(_op.function)(primitive(lambda t, a, /, *, op=_op: operators.unary(t, op, a)))
replaces(abs)(primitive(lambda t, a, /: operators.unary(t, symbols.ABSOLUTE, a)))
replaces(bool)(primitive(lambda t, value, /: boolean(operators.truth(t, value))))
replaces(operator.index)(primitive(lambda t, value, /: integer(scalars.index(t, value))))


@replaces(float)
@primitive
def _float(t: Translation, value: Value, /) -> Value:
    return scalars.real(scalars.to_float(t, value))


def rounded(name: str, t: Translation, value: Value) -> Value:
    """What a special method such as `__floor__` gives. Not all of NumPy's scalars have each."""
    if name in ("floor", "ceil") and not hasattr(value.cls, f"__{name}__"):
        value = _float(t, value)
    if not isinstance(value.kind, k.Number) or not hasattr(value.cls, f"__{name}__"):
        raise Unsupported(f"{value.description} in place of a number")
    if value.kind.family != "f":
        return integer(t.code.to_int(value.word))
    how = {"floor": "floor", "ceil": "ceil", "round": "rint"}.get(name)
    return integer(scalars.truncate(t, t.code.intrinsic(how, value.word) if how else value.word))


replaces(int)(each_kind(partial(rounded, "int")))
replaces(round)(each_kind(partial(rounded, "round")))


@replaces(int.bit_length)
@primitive
def _bit_length(t: Translation, value: Value, /) -> Value:
    size = operators.unary(t, symbols.ABSOLUTE, value).word
    return integer(64 - t.code.call(Symbol("llvm.ctlz.i64", ""), INT, size, Word(BIT, False)))


@replaces(len)
@each_kind
def _len(t: Translation, value: Value) -> Value:
    if isinstance(value, Record) and issubclass(value.form, tuple):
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
    if items is None or (isinstance(items, Record) and issubclass(items.form, tuple)):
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


@replaces(super)
@primitive
def _super(t: Translation, cls: Value | None = None, receiver: Value | None = None, /) -> Value:
    if (receiver := receiver or t.frame.receiver) is None:
        raise Unsupported("super() outside a method")
    return Super(after=(cls or names.get_name(t, "__class__")).known, receiver=receiver)


def _class_of(t: Translation, value: Value) -> Any:
    if value.cls is None and isinstance(value, Iterable):
        raise Unsupported("the type of an iterator")
    return value.cls or FunctionType


replaces(type)(each_kind(lambda t, value: singleton(_class_of(t, value))))


@replaces(isinstance)
@primitive
def _isinstance(t: Translation, value: Value, classes: Value, /) -> Value:
    wanted = tuple(
        part.known for part in (classes.items if isinstance(classes, Record) else [classes])
    )
    if MISSING in wanted:
        raise Unsupported("isinstance() with these arguments")
    if not value.kinds:
        return boolean(not isinstance(value, Iterable) and issubclass(_class_of(t, value), wanted))
    return boolean(unions.is_kind(t, value, lambda kind: issubclass(kind.cls, wanted)))


@replaces(hasattr)
@primitive
def _hasattr(t: Translation, owner: Value, name: Value, /) -> Value:
    def has(owner: Value) -> Value:
        if type(name.known) is not str or owner.cls is None:
            raise Unsupported("an attribute whose name is not known")
        if isinstance(owner.kind, k.Singleton):
            return boolean(t.look_up(hasattr, owner.known, name.known))
        found = member(t, owner.cls, name.known)
        is_instance = isinstance(owner.kind, k.Shape) and owner.kind.group == (owner.cls, None)
        if not (is_instance and owner.cls.__module__ not in ("builtins", "collections")):
            return boolean(found is not MISSING)
        if type(found) is property:
            raise Unsupported("hasattr() of a property")
        if found is not MISSING and type(found).__name__ != "member_descriptor":
            return boolean(True)
        held = memory.peek_field(t, owner, name.known)
        return boolean(unions.is_kind(t, held, lambda kind: kind != k.UNSET))

    return flow.split(t, owner, has)


@replaces(getattr)
@primitive
def _getattr(t: Translation, owner: Value, name: Value, default: Value | None = None, /) -> Value:
    if type(name.known) is not str:
        raise Unsupported("an attribute whose name is not known")
    there = _hasattr(t, owner, name).word if default else Word(BIT, True)
    return flow.branch(t, there, lambda: get_attribute(t, owner, name.known), lambda: default)
