"""The primitives from which NumPy's stand-ins are written."""

import itertools
from typing import Any

import attrs
import numpy as np

from manyarms.engine.arrays import borrowing, elementwise, ufuncs, views
from manyarms.engine.arrays.views import view_of
from manyarms.engine.errors import Unsupported
from manyarms.engine.ir.nodes import ONE, YES, Word
from manyarms.engine.model import kinds as k
from manyarms.engine.model import layout
from manyarms.engine.translator import flow, scalars
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.registry import primitive
from manyarms.engine.translator.values import (
    VOID,
    Record,
    Value,
    boolean,
    integer,
    is_tuple,
    singleton,
)


def named(dtype: Value) -> k.Number:
    try:
        return k.item_kind(dtype.known)
    except TypeError:
        raise Unsupported("this dtype") from None


def sizes(t: Translation, shape: Value) -> list[Word]:
    """A number, or a tuple of them."""
    shape = flow.opened(t, shape)
    parts = shape.items if isinstance(shape, Record) and shape.form is tuple else [shape]
    if not parts or any(k.BOOL in part.kinds for part in parts):
        raise Unsupported("an array of this shape")
    return [scalars.index(t, part) for part in parts]


def known_axis(axis: Value, ndim: int) -> int:
    if type(axis.known) is not int or not -ndim <= axis.known < ndim:
        raise Unsupported("this axis")
    return axis.known % ndim


def new_dims(t: Translation, shape: Value) -> list[Word]:
    dims, size = sizes(t, shape), ONE
    for dim in dims:
        size = dim if size is ONE else scalars.checked(t, "*", size, dim)
        t.check((dim >= 0) & (size < 2**56), "an array had an impossible size")
    return dims


@primitive
def blank(t: Translation, shape: Value, dtype: Value) -> Value:
    """An array whose items are still to be written."""
    dims = new_dims(t, shape)
    return flow.split(t, dtype, lambda dtype: views.new_array(t, named(dtype), dims))


@primitive
def converted(t: Translation, array: Value, dtype: Value) -> Value:
    """A copy in a dtype, laid out as the original is."""
    view = view_of(t, array)
    views.check_usual(t, views.goes_by_column(t, [view]) | ~views.is_out_of_order(t, view))
    return elementwise.converted(t, view, named(dtype))


@primitive
def assign(t: Translation, target: Value, value: Value) -> Value:
    return flow.split_all(t, [target, value], lambda a, b: elementwise.assign(t, view_of(t, a), b))


@primitive
def restride(t: Translation, array: Value, shape: Value, strides: Value) -> Value:
    view = view_of(t, array)
    return views.derive(t, view, view.data, sizes(t, shape), sizes(t, strides))


@primitive
def read_only(t: Translation, array: Value) -> Value:
    view = view_of(t, array)
    locked = attrs.evolve(view, flags=view.flags & layout.CONSTANT)
    return views.derive(t, locked, view.data, view.dims, view.strides)


@primitive
def check_writeable(t: Translation, array: Value) -> Value:
    views.check_writeable(t, view_of(t, array))
    return VOID


@primitive
def is_dense(t: Translation, array: Value, by_column: Value = VOID) -> Value:
    return boolean(views.is_dense(view_of(t, array), bool(by_column.known)))


@primitive
def is_out_of_order(t: Translation, array: Value) -> Value:
    return flow.split(t, array, lambda one: boolean(views.is_out_of_order(t, view_of(t, one))))


@primitive
def same_shape(t: Translation, a: Value, b: Value) -> Value:
    def compare(a: Value, b: Value) -> Value:
        ours, theirs = view_of(t, a).dims, view_of(t, b).dims
        same = YES & (len(ours) == len(theirs))
        for one, other in zip(ours, theirs, strict=False):
            same &= one.equals(other)
        return boolean(same)

    return flow.split_all(t, [a, b], compare)


@primitive
def may_overlap(t: Translation, a: Value, b: Value) -> Value:
    if not isinstance(b.kind, k.Array):
        return boolean(False)
    return boolean(view_of(t, a).buffer.equals(view_of(t, b).buffer))


@primitive
def along(t: Translation, function: Value, array: Value, axis: Value) -> Value:
    """An array of what a function gives for each vector along an axis."""
    view = view_of(t, array)
    dims, strides, place = list(view.dims), list(view.strides), known_axis(axis, len(view.dims))
    length, step = dims.pop(place), strides.pop(place)
    t.check((length > 0) | (views.size_of(dims) > 0), "an array was empty along two axes")
    if dims[1:]:
        views.check_usual(t, ~views.is_out_of_order(t, view))

    def of_one(index: list[Word]) -> Value:
        start = views.address(view.data, strides, index)
        return t.apply(function, views.derive(t, view, start, [length], [step]))

    return elementwise.tabulate(t, dims, of_one)


@primitive
def for_each(t: Translation, function: Value, shape: Value, *arguments: Value) -> Value:
    """What a function of numbers gives, in order, as its arguments are broadcast to a shape."""

    def tabulate(shape: Value, *given: Value) -> Value:
        is_sequence = (value.cls in (list, tuple, range) for value in given)
        given = tuple(
            t.apply(np.asarray, v) if s else v for v, s in zip(given, is_sequence, strict=True)
        )
        given = tuple(elementwise.operand(t, value, ndim=99) for value in given)
        shapes = [value.dims for value in given if isinstance(value, views.View)]
        wanted = [] if shape.known is None else new_dims(t, shape)
        dims = views.broadcast(t, [wanted, *shapes])
        for dim, size in zip(dims, wanted, strict=False):
            t.check(dim.equals(size) & (len(dims) == len(wanted)), views.MISMATCH)
        if given:  # NumPy checks them all the same
            t.check(views.size_of(dims) > 0, "no numbers were drawn")
        items = list(map(elementwise.item_of, given))
        readers = [elementwise.reader(t, *pair, dims) for pair in zip(given, items, strict=True)]

        def of_one(at: list[Word]) -> Value:
            pairs = zip(items, readers, strict=True)
            return t.apply(function, *(Value((item,), each.item(at)) for item, each in pairs))

        return elementwise.tabulate(t, dims, of_one)

    if shape.known is None and all(map(scalars.is_number, arguments)):
        return t.apply(function, *arguments)
    return flow.split_all(t, [shape, *arguments], tabulate)


@primitive
def run_ufunc(t: Translation, ufunc: Value, *operands: Value) -> Value:
    return flow.split_all(t, list(operands), lambda *each: ufuncs.apply(t, ufunc.known, list(each)))


@primitive
def sum_in_pairs(t: Translation, vector: Value) -> Value:
    view = view_of(t, vector)
    return Value((view.item,), borrowing.total(t, view))


def _dtypes(kinds: tuple[k.Kind, ...], depth: int = 0) -> set[Any]:
    """The dtypes that an array made of such a value can have."""
    found = set()
    for kind in kinds:
        if isinstance(kind, k.Number | k.Array):
            found.add(np.dtype(getattr(kind, "item", kind).cls))
        elif kind == k.NONE and kinds[1:]:
            continue  # which hands back, should it turn up
        elif kind.cls is range:
            found.add(np.dtype(int))
        elif not isinstance(kind, k.Shape) or not issubclass(kind.cls, list | tuple) or depth > 8:
            raise Unsupported(f"an array of {kind.description}")
        elif kind.root.items:
            found |= _dtypes(kind.root.items.kinds, depth + 1)
        else:
            found |= _promoted(
                [_dtypes(cell.kinds, depth + 1) for cell in kind.root.fields.values()]
            )
    return found


def _promoted(choices: list[set[Any]]) -> set[Any]:
    found = choices[0] if choices else {np.dtype(float)}
    for others in choices[1:]:
        found = {np.promote_types(*pair) for pair in itertools.product(found, others)}
    return found


def _dtypes_of(value: Value) -> set[Any]:
    if is_tuple(value):
        return _promoted(list(map(_dtypes_of, value.items)))
    if not value.kinds and value.cls is not range:
        raise Unsupported("an array of an iterator")
    return {np.dtype(int)} if value.cls is range else _dtypes(value.kinds)


@primitive
def fixed_dtype(t: Translation, value: Value) -> Value:
    """The dtype of an array made of a value; None if that depends on what the value holds."""
    dtypes = _dtypes_of(value)
    t.check(YES & bool(dtypes), "an array was made of a list that is always empty")
    return VOID if len(dtypes) > 1 else singleton(dtypes.pop())


@primitive
def may_have(t: Translation, value: Value, dtype: Value) -> Value:
    """Whether an array made of a value can turn out to have a dtype."""
    return boolean(np.dtype(dtype.known) in _dtypes_of(value))


@primitive
def promoted(t: Translation, a: Value, b: Value) -> Value:
    """The dtype that holds two others, of which the first may be None."""

    def promote(a: Value, b: Value) -> Value:
        return b if a.known is None else singleton(np.promote_types(a.known, b.known))

    return flow.split_all(t, [a, b], promote)


def common_item(*values: Value) -> k.Number:
    """The dtype that some numbers and arrays meet in, where Python's own numbers adapt."""
    items = list(map(elementwise.item_of, values))
    if not all(isinstance(item, k.Number) for item in items):
        raise Unsupported("this mixture of values")
    return k.item_kind(np.result_type(*(item.cls(1) for item in items)))


@primitive
def is_flat(t: Translation, value: Value) -> Value:
    """Whether a list, a tuple or a range holds only numbers."""
    if isinstance(value, Record):
        return boolean(all(map(scalars.is_number, value.items)))
    shapes = [kind.root for kind in value.kinds if isinstance(kind, k.Shape)]
    cells = [cell for shape in shapes for cell in [shape.items, *shape.fields.values()] if cell]
    return boolean(all(isinstance(kind, k.Number) for cell in cells for kind in cell.kinds))


def sizes_as_tuple(t: Translation, words: list[Word]) -> Value:
    return t.tuple_of(list(map(integer, words)))
