"""The bodies of `library.basics`."""

from collections.abc import Callable
from random import Random
from typing import Any

from manyarms.engine import kinds as k
from manyarms.engine.errors import Unsupported
from manyarms.engine.library import basics, builtins
from manyarms.engine.seeding import reseed
from manyarms.engine.shapes import ARRAY
from manyarms.engine.translator.emitter import Test
from manyarms.engine.translator.scalars import HUGE
from manyarms.engine.translator.statements import Translator
from manyarms.engine.translator.values import VOID, Indexed, Record, Stream, Value, View

_DTYPES = {"float": k.NP_FLOAT, "int": k.NP_INT, "bool": k.NP_BOOL}


def _refuse(t: Translator, reason: Value) -> Value:
    raise Unsupported(reason.known)


def _operate(t: Translator, symbol: Value, a: Value, b: Value | None = None) -> Value:
    return t.unary(symbol.known, a) if b is None else t.binary(symbol.known, a, b)


def _has(t: Translator, value: Value, trait: Value) -> Value:
    def from_numpy() -> bool:
        if value.kinds & k.NUMPY and value.kinds & k.FLOAT:
            raise Unsupported("sum() over both NumPy's and Python's floats")
        return bool(value.kinds & k.NUMPY)

    def matrix() -> bool:
        if value.is_array:
            return len(t.view(value).dims) > 1
        shape = None if isinstance(value, Indexed) else t.concrete(value).shape
        return bool(shape and shape.items.target)

    tests: dict[str, Callable[[], Test]] = {
        "absent": lambda: value.known is builtins.ABSENT,
        "array": lambda: value.is_array,
        "bool": lambda: t.is_kind(value, k.BOOLS),
        "float": lambda: t.is_kind(value, k.FLOATS),
        "iterator": lambda: isinstance(value, Indexed | Stream) and value.loop is not None,
        "list": lambda: value.container is list,
        "matrix": matrix,
        "number": lambda: value.is_scalar,
        "numpy": from_numpy,
        "tuple": lambda: value.container is tuple,
        "two": lambda: type(value.known) is int and value.known == 2,
    }
    return t.boolean(tests[trait.known]())


def _rarely(t: Translator, value: Value) -> Value:
    test = t.truth(value)
    return t.boolean(test if isinstance(test, bool) else f"rarely({test})")


def _resize(t: Translator, items: Value, length: Value) -> Value:
    address, shape = t.present(items)
    if shape.cls is not list:
        raise Unsupported(f"changing the length of a {shape.name}")
    t.change(address, shape, keeps_pointer=False)
    t.resize(items, t.index(length))
    return VOID


def _blank(t: Translator, shape: Value, dtype: Value) -> Value:
    known = getattr(dtype.known, "__name__", dtype.known)
    kinds = _DTYPES.get(known.removesuffix("64").rstrip("_")) if isinstance(known, str) else None
    if kinds is None:
        raise Unsupported("an array of this dtype")
    sizes = list(shape.parts.values()) if isinstance(shape, Record) else [shape]
    if not sizes or any(size.kinds & k.BOOLS for size in sizes):
        raise Unsupported("an array of this shape")
    dims = [t.index(size) for size in sizes]
    for dim in dims:
        t.check(f"{dim} >= 0", "an array had a negative size")
    made = t.new_sequence(t.shape_at(t.site(), ARRAY, len(dims), kinds), dims)
    t.emit(f"clear({t.view(made).code}, {t.size(dims)})")
    return made


def _dtype_of(t: Translator, value: Value) -> Value:
    if isinstance(value, Indexed) or value.container is range:
        raise Unsupported("an array made from a range or an iterator")
    value = value if isinstance(value, View) else t.concrete(value)
    kinds, shape = value.kinds, value.shape
    while shape:
        kinds, shape = shape.items.kinds, shape.items.shape
    if not kinds:
        t.unseen_code = True
        t.bail("an array was made from an empty list")
    if k.form_of(kinds) is k.Form.BOXED and value.container in (list, tuple):
        return Value(known=t.apply(_mixed_dtype, value).known)
    return Value(known={k.NP_FLOAT: float, k.NP_INT: int, k.NP_BOOL: bool}[k.numpy_kind(kinds)])


def _mixed_dtype(values: Any) -> type:
    floats = any(basics.has(value, "float") for value in values)
    assert floats, "NumPy was given a list whose floats were all still integers (write 0.0, not 0)"
    return float


def _dimensions(t: Translator, array: Value) -> Value:
    parts = {axis: Value(dim, k.INT) for axis, dim in enumerate(t.view(array).dims)}
    return Record(cls=tuple, parts=parts, site=t.site())


def _flat(t: Translator, array: Value) -> Value:
    view = t.view(array)
    return View(view.code, target=view.shape, dims=[t.size(view.dims)])


def _window(t: Translator, array: Value, start: Value, length: Value) -> Value:
    view = t.view(array)
    first = t.row_address(view, t.index(start))
    return View(first, target=view.shape, dims=[t.index(length), *view.dims[1:]])


def _generator(t: Translator, rng: Value) -> str:
    address, shape = t.present(rng)
    if shape.cls is not Random:
        raise Unsupported(f"a {shape.name} as a generator")
    t.change(address, shape, keeps_pointer=False)
    return address


def _getrandbits(t: Translator, rng: Value, bits: Value) -> Value:
    count = t.index(bits)
    t.check(f"below({count} - 1, 32)", HUGE)
    return t.let(f"draw_word(heap, {_generator(t, rng)}) >> (32 - {count})", k.INT)


def _reseed(t: Translator, rng: Value, first: Value, second: Value, stream: Value) -> Value:
    key = ", ".join(t.index(part) for part in (first, second, stream))
    t.emit(f"seed({_generator(t, rng)}, {key})")
    t.set_attribute(rng, "gauss_next", VOID)
    return VOID


FOUNDATIONS: dict[Any, Callable[..., Value]] = {
    basics.as_numpy: lambda t, number: Value(number.code, k.numpy_kind(number.kinds)),
    basics.bit_length: lambda t, number: t.let(f"bit_length({t.index(number)})", k.INT),
    basics.blank: _blank,
    basics.dimensions: _dimensions,
    basics.dtype_of: _dtype_of,
    basics.flat: _flat,
    basics.getrandbits: _getrandbits,
    basics.has: _has,
    basics.operate: _operate,
    basics.random: lambda t, rng: t.let(f"draw_float(heap, {_generator(t, rng)})", k.FLOAT),
    basics.rarely: _rarely,
    basics.refuse: _refuse,
    basics.resize: _resize,
    basics.vector: lambda t, items: t.collect(items, ARRAY),
    basics.window: _window,
    reseed: _reseed,
}
