"""Built-in functions, and the methods and operators of lists and tuples."""

import math
import sys
from typing import Any

from manyarms.engine.library.basics import has, operate, rarely, refuse, resize

_COMPENSATES_FLOATS = sys.version_info >= (3, 12)
_COMPENSATES_INTS = sys.version_info >= (3, 14)
ABSENT: Any = type("Absent", (), {})


def extreme(beats: str) -> Any:
    def pick(first: Any, *others: Any, key: Any = None, default: Any = ABSENT) -> Any:
        if len(others) == 1 and key is None:
            return others[0] if operate(beats, others[0], first) else first
        found = False
        for item in (first, *others) if others else first:
            score = item if key is None else key(item)
            if rarely(not found or operate(beats, score, top)):  # type: ignore[has-type]  # noqa: F821
                best, top, found = item, score, True  # noqa: F841
        if not has(default, "absent") and not found:
            return default
        return best

    return pick


def total(items: Any, start: Any = 0) -> Any:
    """From Python 3.12 on, `sum` keeps the rounding error of plain floats (Neumaier, 1974)."""
    result, error = start, 0.0
    for item in items:
        after = result + item
        if (
            _COMPENSATES_FLOATS
            and not (has(start, "numpy") or has(item, "numpy"))
            and has(result, "float")
            and (_COMPENSATES_INTS or has(item, "float"))
        ):
            a, b, c = float(result), float(item), float(after)
            error += (a - c) + b if abs(a) >= abs(b) else (b - c) + a
        result = after
    if _COMPENSATES_FLOATS and has(result, "float") and error and math.isfinite(error):
        return result + error
    return result


def exact_total(items: Any) -> float:
    """`math.fsum`: the exact sum as non-overlapping parts (Shewchuk, 1997), rounded once."""
    parts = [0.0]
    for item in items:
        carry, kept = float(item), 0
        for part in parts:
            rounded = carry + part
            lost = part - (rounded - carry) if abs(carry) >= abs(part) else carry - (rounded - part)
            carry = rounded
            if lost:
                parts[kept] = lost
                kept += 1
        assert math.isfinite(carry)
        resize(parts, kept + 1)
        parts[kept] = carry
    result, lost = parts.pop(), 0.0
    while parts and not lost:
        part, before = parts.pop(), result
        result += part
        lost = part - (result - before)
    # Exactly half-way, the smaller parts decide.
    tipped = result + 2.0 * lost
    if parts and lost and (lost < 0.0) == (parts[-1] < 0.0) and tipped - result == 2.0 * lost:
        return tipped
    return result


def product(items: Any, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def power(base: int, exponent: int) -> Any:
    if exponent < 0:
        return float(base) ** exponent
    result = 1
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> bool:
    x, y = float(a), float(b)
    assert math.isfinite(x - y) and rel_tol >= 0 and abs_tol >= 0
    return bool(abs(x - y) <= max(rel_tol * max(abs(x), abs(y)), abs_tol))


def some(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def every(items: Any) -> bool:
    return not some(not item for item in items)


def first(items: Any, default: Any = ABSENT) -> Any:
    assert has(items, "iterator")
    for item in items:
        return item
    assert not has(default, "absent")
    return default


def accumulate(items: Any) -> Any:
    sums = [items[at] for at in range(len(items))]
    for at in range(1, len(sums)):
        sums[at] = sums[at - 1] + sums[at]
    return (each for each in sums)


def bisection(right: bool) -> Any:
    def find(items: Any, item: Any, lo: int = 0, hi: Any = None) -> int:
        low, high = lo, len(items) if hi is None else hi
        assert low >= 0 and high >= 0
        while low < high:
            middle = (low + high) // 2
            if item < items[middle] if right else not items[middle] < item:
                high = middle
            else:
                low = middle + 1
        return low

    return find


def ordered(items: Any, *, key: Any = None, reverse: bool = False) -> Any:
    """A merge sort. Any stable sort gives Python's order, unless there is a NaN."""
    values = list(items)
    keys = values if key is None else [key(value) for value in values]
    assert every(each == each for each in keys)
    size, width = len(values), 1
    order, merged = list(range(size)), [0] * size
    while width < size:
        for start in range(0, size, 2 * width):
            middle, stop = min(start + width, size), min(start + 2 * width, size)
            left, right = start, middle
            for at in range(start, stop):
                from_right = left == middle
                if left < middle and right < stop:
                    a, b = keys[order[left]], keys[order[right]]
                    from_right = bool(a < b if reverse else b < a)
                merged[at] = order[right if from_right else left]
                left, right = left + (not from_right), right + from_right
        order, merged, width = merged, order, 2 * width
    return [values[at] for at in order]


def _same(a: Any, b: Any) -> bool:
    """Equality inside a sequence, where Python counts a NaN as equal to the very same NaN."""
    assert not has(a, "number") or a == a
    return bool(a == b)


def compare(symbol: str, a: Any, b: Any) -> Any:
    for x, y in zip(a, b, strict=False):
        if not _same(x, y):
            return symbol == "!=" if symbol == "==" or symbol == "!=" else operate(symbol, x, y)
    return operate(symbol, len(a), len(b))


def contains(items: Any, wanted: Any) -> bool:
    return some(_same(wanted, item) for item in items)


def index(items: Any, wanted: Any) -> int:
    return first(at for at, item in enumerate(items) if _same(wanted, item))  # type: ignore[no-any-return]


def count(items: Any, wanted: Any) -> int:
    return total(_same(wanted, item) for item in items)  # type: ignore[no-any-return]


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

    def clip(bound: Any, default: int) -> Any:
        return default if bound is None else max(low, min(bound + size * (bound < 0), high))

    return range(
        clip(start, low if stride > 0 else high), clip(stop, high if stride > 0 else low), stride
    )


def cut(items: Any, start: Any, stop: Any, step: Any) -> Any:
    if not has(items, "list") and not has(items, "tuple"):
        refuse("a slice of this object")
    return _like(items, (items[at] for at in span(len(items), start, stop, step)))


def splice(items: Any, new: Any, start: Any, stop: Any, step: Any) -> None:
    if step is not None:
        refuse("assigning to a slice with a step")
    middle = list(new)
    rest = items[len(items[:start]) + len(items[start:stop]) :]
    resize(items, len(items[:start]))
    extend(items, middle + rest)


def append(items: Any, item: Any) -> None:
    size = len(items)
    resize(items, size + 1)
    items[size] = item


def extend(items: Any, more: Any) -> None:
    for item in more if has(more, "iterator") else list(more):
        append(items, item)


def insert(items: Any, position: int, item: Any) -> None:
    size = len(items)
    place = max(0, min(position + size * (position < 0), size))
    append(items, item)
    for at in range(size, place, -1):
        items[at] = items[at - 1]
    items[place] = item


def pop(items: Any, position: int = -1) -> Any:
    item, size = items[position], len(items)
    for at in range(position + size * (position < 0), size - 1):
        items[at] = items[at + 1]
    resize(items, size - 1)
    return item


def remove(items: Any, item: Any) -> None:
    pop(items, index(items, item))


def clear(items: Any) -> None:
    resize(items, 0)


def reverse(items: Any) -> None:
    for at in range(len(items) // 2):
        items[at], items[-1 - at] = items[-1 - at], items[at]


def sort(items: Any, *, key: Any = None, reverse: bool = False) -> None:
    for at, item in enumerate(ordered(items, key=key, reverse=reverse)):
        items[at] = item
