"""NumPy's functions, where their results are known to the last bit."""

import math
from typing import Any

from manyarms.engine.library import builtins, lists
from manyarms.engine.library.basics import (
    as_numpy,
    blank,
    dimensions,
    dtype_of,
    flat,
    has,
    operate,
    refuse,
    vector,
    window,
)


def _rows(values: Any) -> Any:
    """A list, tuple or one-dimensional array, as an array."""
    if has(values, "matrix"):
        refuse("this operation on a whole table")
    return values if has(values, "array") else array(values)


def _map(function: Any, a: Any) -> Any:
    if has(a, "number"):
        return as_numpy(function(as_numpy(a)))
    return vector(function(x) for x in _rows(a))


def _pair(function: Any, a: Any, b: Any) -> Any:
    if has(a, "number"):
        return _map(lambda y: function(a, y), b)
    if has(b, "number"):
        return _map(lambda x: function(x, b), a)
    return vector(function(x, y) for x, y in zip(_rows(a), _rows(b), strict=True))


def unary(symbol: str, a: Any) -> Any:
    return _map(lambda x: operate(symbol, x), a) if has(a, "array") else operate(symbol, a)


def binary(symbol: str, a: Any, b: Any) -> Any:
    if symbol == "**":
        # NumPy squares by multiplying, but has its own rounding for other powers.
        if not has(b, "two"):
            refuse("a power of an array, other than its square,")
        return a * a
    return _pair(lambda x, y: operate(symbol, x, y), a, b)


def _fill(target: Any, source: Any) -> None:
    assert len(target) == len(source)
    for at, item in enumerate(source):
        if has(target, "matrix"):
            _fill(target[at], item)
        else:
            target[at] = item


def assign(target: Any, source: Any) -> None:
    if has(source, "number"):
        items = flat(target)
        for at in range(len(items)):
            items[at] = source
    else:
        _fill(target, array(source, dtype_of(target)))  # a copy, in case the two overlap


def update(target: Any, result: Any) -> None:
    assert dtype_of(target) is dtype_of(result)
    _fill(target, result)


def cut(values: Any, start: Any, stop: Any, step: Any) -> Any:
    if step is not None:
        refuse("a slice of an array with a step")
    picked = lists.span(len(values), start, stop, None)
    return window(values, picked[0] if len(picked) else 0, len(picked))


def _shape(values: Any) -> Any:
    if has(values, "number"):
        refuse("an array without dimensions")
    if has(values, "array"):
        return dimensions(values)
    return (len(values), *_shape(values[0])) if has(values, "matrix") else (len(values),)


def array(values: Any, dtype: Any = None) -> Any:
    assert has(values, "array") or len(values), "an array was made from an empty list"
    made = blank(_shape(values), dtype_of(values) if dtype is None else dtype)
    _fill(made, values)
    return made


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    made = blank(shape, dtype_of(fill_value) if dtype is None else dtype)
    assign(made, fill_value)
    return made


def eye(size: int, *, dtype: Any = float) -> Any:
    made = blank((size, size), dtype)
    for at in range(size):
        made[at, at] = 1
    return made


def tolist(values: Any) -> Any:
    return [dtype_of(values)(item) for item in _rows(values)]


def _position_of(beats: str) -> Any:
    def position(values: Any) -> Any:
        # A list needs no dtype here, so it may hold integers now and floats later.
        items = values if has(values, "list") and not has(values, "matrix") else _rows(values)
        best, top = 0, items[0]
        for at, item in enumerate(items):
            if item != item:
                return as_numpy(at)
            if operate(beats, item, top):
                best, top = at, item
        return as_numpy(best)

    return position


argmax, argmin = _position_of(">"), _position_of("<")


def total(values: Any) -> Any:
    """NumPy adds floats in eight lanes, and splits more than 128 of them in halves first."""
    items = _rows(values)
    if dtype_of(items) is not float:
        return as_numpy(builtins.total(int(item) for item in items))
    size, result = len(items), 0.0
    assert size <= 128, "NumPy added more than 128 floats"
    whole = size - size % 8
    if whole:
        lanes = [float(item) for item in items[:8]]
        for at in range(8, whole):
            lanes[at % 8] += float(items[at])
        a, b, c, d, e, f, g, h = lanes
        result = ((a + b) + (c + d)) + ((e + f) + (g + h))
    for at in range(whole, size):
        result += float(items[at])
    return as_numpy(result)


def where(mask: Any, *choices: Any) -> Any:
    if not choices:
        return (nonzero(mask),)
    then, otherwise = choices
    cast = dtype_of(_one(then) * _one(otherwise))
    assert has(then, "number") or len(then) == len(mask)
    assert has(otherwise, "number") or len(otherwise) == len(mask)
    return vector(
        cast(_at(then, at)) if chosen else cast(_at(otherwise, at))
        for at, chosen in enumerate(_rows(mask))
    )


def _one(values: Any) -> Any:
    return dtype_of(values)(1)


def _at(values: Any, at: int) -> Any:
    return values if has(values, "number") else values[at]


def nonzero(values: Any) -> Any:
    found = [at for at, item in enumerate(_rows(values)) if item]
    return vector(at for at in found)


def _pick(beats: str) -> Any:
    def pick(x: Any, y: Any) -> Any:
        assert x == x and y == y, "NumPy compared a NaN"
        cast = dtype_of(_one(x) * _one(y))
        return cast(x) if operate(beats, x, y) else cast(y)

    return lambda a, b: _pair(pick, a, b)


maximum, minimum = _pick(">"), _pick("<")


def _sqrt(x: Any) -> Any:
    assert not has(x, "bool"), "NumPy took the root of a boolean"
    return as_numpy(math.sqrt(x))


FUNCTIONS: dict[str, Any] = {
    "array": array,
    "asarray": lambda values: values if has(values, "array") else array(values),
    "copy": lambda values: array(values),
    "zeros": lambda shape, dtype=float: blank(shape, dtype),
    "ones": lambda shape, dtype=float: full(shape, 1, dtype),
    "zeros_like": lambda values: blank(_shape(values), dtype_of(values)),
    "ones_like": lambda values: full(_shape(values), 1, dtype_of(values)),
    "full": full,
    "eye": eye,
    "identity": eye,
    "arange": lambda *bounds: vector(at for at in range(*bounds)),
    "argmax": argmax,
    "argmin": argmin,
    "max": lambda values: _rows(values)[argmax(values)],
    "min": lambda values: _rows(values)[argmin(values)],
    "sum": total,
    "mean": lambda values: total(array(values, float)) / len(values),
    "any": lambda values: as_numpy(builtins.some(_rows(values))),
    "all": lambda values: as_numpy(builtins.every(_rows(values))),
    "where": where,
    "flatnonzero": nonzero,
    "maximum": maximum,
    "minimum": minimum,
    "clip": lambda values, a_min, a_max: minimum(maximum(values, a_min), a_max),
    "abs": lambda values: _map(abs, values),
    "sqrt": lambda values: _sqrt(values) if has(values, "number") else _map(_sqrt, values),
}
