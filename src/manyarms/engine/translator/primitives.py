"""The functions that are not written in terms of others: conversions, iterators and `math`."""

import copy
import math
import operator
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import attrs

from manyarms.engine import kinds as k
from manyarms.engine import layout
from manyarms.engine.errors import Unsupported
from manyarms.engine.shapes import ARRAY, MISSING, RANGE_FIELDS
from manyarms.engine.translator.foundations import FOUNDATIONS
from manyarms.engine.translator.scalars import HUGE
from manyarms.engine.translator.statements import Translator
from manyarms.engine.translator.values import Indexed, Record, Stream, Super, Value

# `math` calls the C library for these, and so does the kernel.
LIBM = "log log2 log10 log1p exp expm1 sin cos tan asin acos atan sinh cosh tanh erf erfc".split()  # noqa: SIM905
_WHOLE_RESULT = (math.comb, math.perm, math.factorial, math.gcd, math.lcm, math.isqrt)
_NUMPY_CALLBACKS = ("log", "log2", "log10", "log1p", "exp", "expm1", "sin", "cos", "tanh", "power")


def primitive(function: Any) -> Callable[..., Value] | None:
    if function in _PRIMITIVES:
        return _PRIMITIVES[function]
    if getattr(function, "__self__", None) is math and function not in (math.modf, math.frexp):
        return partial(_ask_python, function, k.INT if function in _WHOLE_RESULT else k.FLOAT)
    numpy = sys.modules.get("numpy")
    if numpy and any(function is getattr(numpy, name) for name in _NUMPY_CALLBACKS):
        return partial(_ask_python, function, k.NP_FLOAT)
    return None


def _ask_python(function: Any, kinds: k.Kinds, t: Translator, *given: Value) -> Value:
    """Call the real function, unless this line last called it with the same numbers."""
    if not 1 <= len(given) <= 2 or not all(each.is_scalar for each in given):
        arrays = any(each.target for each in given)
        arguments = "of a whole list or array" if arrays else "with these arguments"
        raise Unsupported(f"{function.__name__}() {arguments}")
    t.callbacks.append((function, len(given), kinds))
    a, b = (t.let(t.convert(each, k.Form.BOXED)).code for each in (given[0], given[-1]))
    last = t.name("last")
    t.prologue.lines.insert(0, f"{last}_a = {last}_b = -1; {last} = 0.0")
    with t.inside(t.reserve(f"if (bits({a}) != {last}_a) | (bits({b}) != {last}_b):")):
        t.emit(f"{last} = ask_python(heap, {len(t.callbacks) - 1}, {a}, {b})")
        t.check(f"tag({last}) != {layout.NONE_TAG}", f"{function.__name__}() was out of range")
        t.emit(f"{last}_a = bits({a}); {last}_b = bits({b})")
    return t.let(f"payload({last})" if kinds == k.INT else last, kinds)


def _float(t: Translator, value: Value) -> Value:
    if type(value.known) in (int, float, str):
        with suppress(ValueError):
            return t.literal(float(value.known))
    return t.let(t.to_float(value), k.FLOAT)


def _rounding(how: str, t: Translator, value: Value) -> Value:
    def real(x: str) -> Value:
        t.check(f"abs({x}) < 9e18", HUGE)
        return t.let(f"truncate({how}({x}))", k.INT)

    return t.by_kind([value], lambda x: t.let(f"to_int({x})", k.INT), real)


def _round(t: Translator, value: Value, ndigits: Value | None = None) -> Value:
    if ndigits is None:
        return _rounding("rint", t, value)
    if value.kinds != k.FLOAT or ndigits.kinds != k.INT:
        raise Unsupported("round() with these arguments")
    return _ask_python(round, k.FLOAT, t, value, ndigits)


def _libm(name: str, t: Translator, value: Value) -> Value:
    return t.libm(name, k.FLOAT, t.to_float(value))


def _log(t: Translator, value: Value, base: Value | None = None, /) -> Value:
    natural = _libm("log", t, value)
    return natural if base is None else t.arithmetic("/", natural, _libm("log", t, base))


def _sqrt(t: Translator, value: Value) -> Value:
    x = t.to_float(value)
    t.check(f"{x} >= 0.0", "sqrt() was out of range")
    return t.let(f"sqrt({x})", k.FLOAT)


def _len(t: Translator, value: Value) -> Value:
    if isinstance(value, Record) and value.cls is tuple:
        return t.literal(len(value.parts))
    return Value(t.reusable(value).length(), k.INT)


def _collect(cls: type, t: Translator, items: Value | None = None) -> Value:
    return t.sequence_of(t.site(), cls, []) if items is None else t.collect(items, cls)


def _range(
    t: Translator, first: Value, stop: Value | None = None, step: Value | None = None, /
) -> Value:
    start, stop = (t.literal(0), first) if stop is None else (first, stop)
    start, stop, step = (_index(t, each) for each in (start, stop, step or t.literal(1)))
    distance = stop if start.known == 0 else t.arithmetic("-", stop, start)
    if step.known != 1:
        distance = t.unary("neg", t.arithmetic("//", t.unary("neg", distance), step))
    known = type(distance.known) is int
    length = str(max(distance.known, 0)) if known else t.let(f"max({distance.code}, 0)").code

    def item(at: Value) -> Value:
        if (start.known, step.known) == (0, 1):
            return at
        return t.let(f"{start.code} + {at.code} * {step.code}", k.INT)

    bounds = dict(zip(RANGE_FIELDS, (start, stop, step), strict=True))
    stored = Record(cls=range, parts=bounds, site=t.site())
    return Indexed(length=lambda: length, item=item, stored=stored)


def _index(t: Translator, value: Value) -> Value:
    return value if value.kinds == k.INT else t.let(f"to_int({t.index(value)})", k.INT)


def _iterator(t: Translator, source: Value) -> Indexed:
    items = t.indexed(source)
    t.consume(items)
    return attrs.evolve(items, loop=t.innermost_loop, used=False, stored=None)


def _enumerate(t: Translator, source: Value, start: Value | None = None) -> Value:
    site, first = t.site(), _index(t, start or t.literal(0))

    def pair(at: Value, item: Value) -> Value:
        count = at if first.known == 0 else t.arithmetic("+", first, at)
        return Record(cls=tuple, parts={0: count, 1: item}, site=site)

    if not isinstance(source, Stream):
        items = _iterator(t, source)
        return attrs.evolve(items, item=lambda at: pair(at, items.item(at)))

    def each(body: Callable[[Value], None]) -> None:
        counter = t.let("-1").code

        def turn(item: Value) -> None:
            t.emit(f"{counter} += 1")
            body(pair(t.let(counter, k.INT), item))

        t.each(source, turn)

    return Stream(each=each, loop=t.innermost_loop, count=source.count)


def _zip(t: Translator, first: Value, *others: Value, strict: Value | None = None) -> Value:
    site, columns = t.site(), [_iterator(t, source) for source in (first, *others)]

    def length() -> str:
        shortest = columns[0].length()
        for column in columns[1:]:
            if strict and t.truth(strict) is not False:
                t.check(f"{column.length()} == {shortest}", "two sequences differed in length")
            else:
                shortest = t.let(f"min({shortest}, {column.length()})").code
        return shortest

    def item(at: Value) -> Value:
        parts = {number: column.item(at) for number, column in enumerate(columns)}
        return Record(cls=tuple, parts=parts, site=site)

    fixed = all(column.fixed for column in columns)
    return Indexed(length=length, item=item, fixed=fixed, loop=t.innermost_loop)


def _reversed(t: Translator, source: Value) -> Value:
    items = t.reusable(source)
    length = items.length()

    def item(at: Value) -> Value:
        position = t.let(f"{length} - 1 - {at.code}", k.INT)
        return items.item(position) if items.fixed else t.get_item(items, position)

    return Indexed(length=lambda: length, item=item, loop=t.innermost_loop)


def _super(t: Translator, cls: Value | None = None, receiver: Value | None = None) -> Value:
    receiver = receiver or t.frames[-1].receiver
    if receiver is None:
        raise Unsupported("super() outside a method")
    return Super(after=(cls or t.get_name("__class__")).known, receiver=receiver)


def _type(t: Translator, value: Value) -> Value:
    if not isinstance(value.container, type) or value.kinds:
        raise Unsupported("type() of this value")
    return Value(known=value.container)


def _isinstance(t: Translator, value: Value, classes: Value) -> Value:
    parts = classes.parts.values() if isinstance(classes, Record) else [classes]
    wanted = tuple(part.known for part in parts)
    if MISSING in wanted or not (value.container or value.kinds):
        raise Unsupported("isinstance() with these arguments")
    matching = frozenset(kind for kind in value.kinds if issubclass(k.class_of(kind), wanted))
    if value.container:
        cls = sys.modules["numpy"].ndarray if value.container == ARRAY else value.container
        is_none, fits = t.is_kind(value, k.NONE), issubclass(cls, wanted)
        return t.branch(is_none, lambda: t.boolean(bool(matching)), lambda: t.boolean(fits))
    families = [kinds for kinds in (k.NONE, k.STR, k.BOOLS, k.INTS, k.FLOATS) if kinds & matching]
    family = k.NOTHING.union(*families)
    if family & value.kinds != matching:
        raise Unsupported("isinstance() on a number that is NumPy's only at times")
    return t.boolean(t.is_kind(value, family))


_PRIMITIVES: dict[Any, Callable[..., Value]] = {
    bool: lambda t, value: t.boolean(t.truth(value)),
    enumerate: _enumerate,
    float: _float,
    int: partial(_rounding, ""),
    isinstance: _isinstance,
    len: _len,
    list: partial(_collect, list),
    range: _range,
    reversed: _reversed,
    round: _round,
    super: _super,
    tuple: partial(_collect, tuple),
    type: _type,
    zip: _zip,
    copy.deepcopy: lambda t, value: t.deep_copy(value),
    operator.index: _index,
    **{getattr(math, name): partial(_libm, name) for name in LIBM},
    math.log: _log,
    math.sqrt: _sqrt,
    math.pow: lambda t, a, b: t.libm("pow", k.FLOAT, t.to_float(a), t.to_float(b)),
    math.copysign: lambda t, a, b: t.let(f"copysign({t.to_float(a)}, {t.to_float(b)})", k.FLOAT),
    math.floor: partial(_rounding, "floor"),
    math.ceil: partial(_rounding, "ceil"),
    math.trunc: partial(_rounding, ""),
    **FOUNDATIONS,
}
