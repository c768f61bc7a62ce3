"""The tools from which stand-ins are written, and Python's operators and number types."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from manyarms.engine.errors import Unsupported
from manyarms.engine.ir.builder import RARELY
from manyarms.engine.ir.nodes import BIT, FLOAT, INT, Symbol, Word
from manyarms.engine.model import kinds as k
from manyarms.engine.translator import (
    escapes,
    flow,
    memory,
    operators,
    scalars,
    symbols,
)
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.registry import primitive, replaces
from manyarms.engine.translator.values import (
    VOID,
    Indexed,
    Iterable,
    Value,
    boolean,
    integer,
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
