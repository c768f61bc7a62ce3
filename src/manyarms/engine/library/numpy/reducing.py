"""Sums, extremes and the like, of a whole array or along an axis."""

import math
from typing import Any

import numpy as np

from manyarms.engine.library.numpy.making import ndarray, plain
from manyarms.engine.library.numpy.shaping import as_vector
from manyarms.engine.library.numpy.tools import (
    along,
    blank,
    fixed_dtype,
    is_dense,
    is_out_of_order,
    may_have,
    sum_in_pairs,
)
from manyarms.engine.library.primitives import ask, decline, rarely
from manyarms.engine.translator.registry import replaces

_COUNT: Any = type(np.count_nonzero([1]))
_BUFFER = 8192  # items, beyond which NumPy may add in batches


def _as_numbers(a: Any) -> Any:
    """An array for when the dtype does not show. A mixture is then taken as floats."""
    return np.asarray(a, float if fixed_dtype(a) is None else None)


def _reduced(of_vector: Any, a: Any, axis: Any, keepdims: bool) -> Any:
    if axis is None or a.ndim == 1:
        if keepdims or axis not in (None, 0, -1):
            decline()
        return of_vector(as_vector(a))
    made = along(of_vector, a, axis)
    return np.expand_dims(made, axis) if keepdims else made


def _truth(test: Any) -> Any:
    return lambda a, axis=None, *, keepdims=False: _reduced(
        lambda vector: np.bool_(test(vector)), _as_numbers(a), axis, keepdims
    )


def _position(keeps: Any) -> Any:
    """The first extreme, or the first NaN."""

    def find(vector: Any) -> Any:
        if not len(vector):
            raise ValueError
        best, top = 0, plain(vector[0])
        for at, each in enumerate(vector):
            if rarely(not keeps(top, plain(each))):
                if plain(each) != plain(each):
                    return np.intp(at)
                best, top = at, plain(each)
        return np.intp(best)

    return find


def _place_of(find: Any, real: Any) -> Any:
    def place(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        numbers = _as_numbers(a)
        if fixed_dtype(a) is None and any(_may_be_rounded(each) for each in as_vector(numbers)):
            return ask(real, a, axis, keepdims=keepdims)
        return _reduced(find, numbers, axis, keepdims)

    return place


def _may_be_rounded(number: Any) -> bool:
    """Whether a float could have come from an integer that it does not equal."""
    return rarely(2.0**53 <= abs(plain(number)) <= 2.0**63)  # type: ignore[no-any-return]


def _extreme(find: Any, real: Any) -> Any:
    def value(vector: Any, is_whole_array: bool) -> Any:
        top = vector[find(vector)]
        if vector.dtype.kind == "f" and plain(top) == 0.0:
            for each in vector:  # which of two zeros wins depends on the processor and the layout
                if plain(each) == 0.0 and math.copysign(1.0, each) != math.copysign(1.0, top):
                    assert is_whole_array, "a matrix held zeros of both signs"
                    return ask(real, vector)
        return top

    def extreme(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        numbers = np.asarray(a)
        return _reduced(lambda vector: value(vector, numbers.ndim == 1), numbers, axis, keepdims)

    return extreme


_largest, _smallest = _position(lambda top, x: x <= top), _position(lambda top, x: x >= top)
replaces(np.argmax, ndarray.argmax)(_place_of(_largest, np.argmax))
replaces(np.argmin, ndarray.argmin)(_place_of(_smallest, np.argmin))
replaces(np.max, np.amax, ndarray.max)(_extreme(_largest, np.max))
replaces(np.min, np.amin, ndarray.min)(_extreme(_smallest, np.min))
replaces(np.any, ndarray.any)(_truth(any))
replaces(np.all, ndarray.all)(_truth(all))


def _whole_total(vector: Any) -> Any:
    total = 0
    for each in vector:
        total += plain(each)
    return np.int64(total)


def _running_total(vector: Any) -> Any:
    total = vector.dtype.type(0)
    with np.errstate(all="ignore"):
        for each in vector:
            total += each
    return total


def _float_totals(a: Any, axis: Any) -> Any:
    """NumPy adds in pairs along the axis whose items are neighbours, and otherwise row by row."""
    if axis is None or a.ndim == 1:
        return _reduced(sum_in_pairs, a.T if is_out_of_order(a) else a, axis, False)
    if a.strides[axis] == a.dtype.itemsize:
        return along(sum_in_pairs, a, axis)
    return along(_running_total, a, axis)


def _is_simple(a: Any) -> bool:
    """Whether the order in which NumPy adds up the items is that of `_float_totals`."""
    if not isinstance(a, np.ndarray):
        return True
    return a.size <= _BUFFER and (a.ndim == 1 or is_dense(a) or (a.ndim == 2 and is_dense(a, True)))


@replaces(np.sum, ndarray.sum)
def total(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    a = np.asarray(a)
    if a.dtype.kind == "u" or (keepdims and (axis is None or a.ndim == 1)):
        decline()
    if a.dtype.kind != "f":
        return _reduced(_whole_total, a, axis, keepdims)
    if _is_simple(a):
        made = _float_totals(a, axis)
        if math.isfinite(made) if axis is None or a.ndim == 1 else np.isfinite(made).all():
            return np.expand_dims(made, axis) if keepdims else made
    return ask(np.sum, a, axis, keepdims=keepdims)


def _as_floats(a: Any) -> Any:
    if isinstance(a, np.ndarray):
        return a if a.dtype.kind == "f" else a.astype(float)
    if not may_have(a, np.float32):
        return np.asarray(a, float)
    return decline() if fixed_dtype(a) is None else np.asarray(a)


def _count(a: Any, axis: Any) -> Any:
    return a.size if axis is None else a.shape[axis]


@replaces(np.mean, ndarray.mean)
def mean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    numbers = _as_floats(a)
    if not (0 < numbers.size <= _BUFFER and _is_simple(a)):
        return ask(np.mean, a, axis, keepdims=keepdims)
    return total(numbers, axis, keepdims=keepdims) / _count(numbers, axis)


@replaces(np.var, ndarray.var)
def variance(a: Any, axis: Any = None, *, ddof: int = 0) -> Any:
    numbers = _as_floats(a)
    count = _count(numbers, axis)
    if not (0 < numbers.size <= _BUFFER and _is_simple(a)) or count <= ddof:
        return ask(np.var, a, axis, ddof=ddof)
    centre = total(numbers, axis, keepdims=axis is not None and numbers.ndim > 1) / count
    return total(np.square(numbers - centre), axis) / (count - ddof)


replaces(np.std, ndarray.std)(lambda a, axis=None, *, ddof=0: np.sqrt(variance(a, axis, ddof=ddof)))
replaces(np.average)(lambda a: np.mean(a))
replaces(np.count_nonzero)(lambda a: _COUNT(sum(bool(each) for each in as_vector(_as_numbers(a)))))


def _widest(a: Any) -> Any:
    if a.dtype.kind == "u":
        decline()
    return a.dtype.type if a.dtype.kind == "f" else np.int64


@replaces(np.prod, ndarray.prod)
def product(a: Any) -> Any:
    a = np.asarray(a)
    result = _widest(a)(1) if a.ndim == 1 else decline()
    with np.errstate(over="ignore", invalid="ignore"):
        for each in a:
            result *= each
    return result if math.isfinite(result) and result else ask(np.prod, a)


@replaces(np.cumsum, ndarray.cumsum)
def cumsum(a: Any) -> Any:
    vector = as_vector(np.asarray(a))
    made = blank(len(vector), _widest(vector))
    with np.errstate(all="ignore"):
        for at, each in enumerate(vector):
            made[at] = made[at - 1] + each if at else each
    return made if not len(made) or math.isfinite(made[-1]) else ask(np.cumsum, vector)
