"""Built-in functions, and a few from `math`, `bisect` and `itertools`."""

import math
import sys
from typing import Any

from manyarms.engine.library.basics import has, operate, rarely, resize

_COMPENSATES_FLOATS = sys.version_info >= (3, 12)
_COMPENSATES_INTS = sys.version_info >= (3, 14)
ABSENT: Any = type("Absent", (), {})


def extreme(beats: str) -> Any:
    def pick(first: Any, *others: Any, key: Any = None, default: Any = ABSENT) -> Any:
        assert not others or has(default, "absent")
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


def first(items: Any, default: Any = ABSENT, /) -> Any:
    assert has(items, "iterator")
    for item in items:
        return item
    assert not has(default, "absent")
    return default


def accumulate(items: Any) -> Any:
    latest: list[Any] = []

    def add(item: Any) -> Any:
        if latest:
            latest[0] = latest[0] + item
        else:
            latest.append(item)
        return latest[0]

    return (add(item) for item in items)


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
    assert every(each == each for each in keys), "a NaN was sorted"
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
