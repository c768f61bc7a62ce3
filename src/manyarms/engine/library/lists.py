"""The methods and operators of lists and tuples."""

import operator
import sys
from typing import Any

from manyarms.engine.library.basics import has, operate, refuse, resize
from manyarms.engine.library.builtins import ABSENT, first, ordered, some, total


def _same(a: Any, b: Any) -> bool:
    """Equality inside a sequence, where Python counts a NaN as equal to the very same NaN."""
    assert not has(a, "number") or a == a, "a NaN was compared inside a sequence"
    return bool(a == b)


def compare(symbol: str, a: Any, b: Any) -> Any:
    for x, y in zip(a, b, strict=False):
        if not _same(x, y):
            return symbol == "!=" if symbol == "==" or symbol == "!=" else operate(symbol, x, y)
    return operate(symbol, len(a), len(b))


def contains(items: Any, wanted: Any) -> bool:
    return some(_same(wanted, item) for item in items)


def index(items: Any, wanted: Any, start: Any = ABSENT, stop: int = sys.maxsize, /) -> Any:
    if has(start, "absent"):
        return first(at for at, item in enumerate(items) if _same(wanted, item))
    places = span(len(items), operator.index(start), operator.index(stop), None)
    return first(at for at in places if _same(wanted, items[at]))


def count(items: Any, wanted: Any) -> Any:
    return total(_same(wanted, item) for item in items)


def copy(items: Any) -> Any:
    return list(items)


def _like(sequence: Any, items: Any) -> Any:
    return tuple(items) if has(sequence, "tuple") else list(items)


def concatenate(a: Any, b: Any) -> Any:
    return _like(a, (a[at] if at < len(a) else b[at - len(a)] for at in range(len(a) + len(b))))


def filled(item: Any, times: int) -> Any:
    return [item for _ in range(times)]


def repeat(items: Any, times: int) -> Any:
    size = len(items)
    return _like(items, (items[at % size] for at in range(size * times)))


def span(size: int, start: Any, stop: Any, step: Any) -> range:
    """The positions that a slice picks."""
    stride = 1 if step is None else step
    low, high = (0, size) if stride > 0 else (-1, size - 1)

    begin = (low if stride > 0 else high) if start is None else _place(start, size, low, high)
    end = (high if stride > 0 else low) if stop is None else _place(stop, size, low, high)
    return range(begin, end, stride)


def _place(position: Any, size: int, low: int, high: int) -> int:
    """A position that may count from the end, kept within bounds."""
    at = operator.index(position)
    return max(low, min(at + size * (at < 0), high))


def cut(items: Any, start: Any, stop: Any, step: Any) -> Any:
    if not has(items, "list") and not has(items, "tuple"):
        refuse("a slice of this object")
    return _like(items, (items[at] for at in span(len(items), start, stop, step)))


def splice(items: Any, new: Any, start: Any, stop: Any, step: Any) -> None:
    if step is not None:
        refuse("assigning to a slice with a step")
    middle, size = list(new), len(items)
    kept = 0 if start is None else _place(start, size, 0, size)
    rest = items[kept + len(span(size, start, stop, None)) :]
    resize(items, kept)
    extend(items, middle + rest)


def append(items: Any, item: Any, /) -> None:
    size = len(items)
    resize(items, size + 1)
    items[size] = item


def extend(items: Any, more: Any) -> None:
    for item in more if has(more, "iterator") else list(more):
        append(items, item)


def insert(items: Any, position: int, item: Any, /) -> None:
    size = len(items)
    place = _place(position, size, 0, size)
    append(items, item)
    for at in range(size, place, -1):
        items[at] = items[at - 1]
    items[place] = item


def pop(items: Any, position: int = -1, /) -> Any:
    item, size = items[position], len(items)
    for at in range(position + size * (position < 0), size - 1):
        items[at] = items[at + 1]
    resize(items, size - 1)
    return item


def remove(items: Any, item: Any, /) -> None:
    pop(items, index(items, item))


def clear(items: Any) -> None:
    resize(items, 0)


def reverse(items: Any) -> None:
    for at in range(len(items) // 2):
        items[at], items[-1 - at] = items[-1 - at], items[at]


def sort(items: Any, *, key: Any = None, reverse: bool = False) -> None:
    values = list(items)
    clear(items)  # as Python does, so that is what a key sees
    result = ordered(values, key=key, reverse=reverse)
    assert not items, "a list changed while it was sorted"
    extend(items, result)
