"""Built-in functions that go through items, and a few from `bisect`, `heapq` and `itertools`."""

import bisect
import functools
import heapq
import itertools
import math
import operator
import sys
from collections.abc import Iterator
from typing import Any

from manyarms.engine.library.primitives import ABSENT, ask, decline, is_iterator, rarely
from manyarms.engine.translator.registry import replaces

_COMPENSATES_FLOATS = sys.version_info >= (3, 12)
_COMPENSATES_INTS = sys.version_info >= (3, 14)

replaces(divmod)(lambda a, b, /: (a // b, a % b))
replaces(pow)(lambda base, exp: base**exp)
replaces(callable)(lambda value, /: hasattr(value, "__call__"))  # noqa: B004
replaces(operator.itemgetter)(lambda position, /: lambda items: items[position])
replaces(operator.attrgetter)(lambda name, /: lambda owner: getattr(owner, name))
replaces(operator.getitem)(lambda owner, index, /: owner[index])
replaces(operator.delitem)(lambda owner, index, /: owner.__delitem__(index))
replaces(itertools.repeat)(lambda item, times, /: (item for _ in range(times)))
replaces(itertools.chain)(lambda *parts: (item for part in parts for item in part))
replaces(str.join)(lambda separator, texts, /: ask(str.join, separator, list(texts)))
replaces(iter)(lambda items, /: (item for item in items))


def _extreme(beats: Any) -> Any:
    def pick(first: Any, /, *others: Any, key: Any = None, default: Any = ABSENT) -> Any:
        assert not others or default is ABSENT
        if len(others) == 1 and key is None:
            return others[0] if beats(others[0], first) else first
        found = False
        for item in (first, *others) if others else first:
            score = item if key is None else key(item)
            if rarely(not found or beats(score, top)):  # type: ignore[has-type]  # noqa: F821
                best, top, found = item, score, True  # noqa: F841
        if found:
            return best
        if default is ABSENT:
            raise ValueError
        return default

    return pick


replaces(max)(_extreme(operator.gt))
replaces(min)(_extreme(operator.lt))


@replaces(sum)
def total(items: Any, /, start: Any = 0) -> Any:
    """From Python 3.12 on, `sum` keeps the rounding error of plain floats (Neumaier, 1974)."""
    result, error = start, 0.0
    for item in items:
        if _COMPENSATES_FLOATS and type(result) is float:
            if type(item) is float or (_COMPENSATES_INTS and isinstance(item, int)):
                a, b = float(result), float(item)
                error += (a - (a + b)) + b if abs(a) >= abs(b) else (b - (a + b)) + a
            elif not isinstance(item, int):
                result, error = _corrected(result, error), 0.0
        result = result + item
    return _corrected(result, error) if _COMPENSATES_FLOATS else result


def _corrected(result: Any, error: float) -> Any:
    return result + error if type(result) is float and error and math.isfinite(error) else result


@replaces(any)
def some(items: Any, /) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


@replaces(all)
def every(items: Any, /) -> bool:
    return not any(not item for item in items)


@replaces(next)
def first_of(items: Any, default: Any = ABSENT, /) -> Any:
    if not is_iterator(items):
        decline("next() of this object")
    for item in items:
        return item
    if default is ABSENT:
        raise StopIteration
    return default


@replaces(map)
def mapped(function: Any, items: Any, /, *others: Any) -> Any:
    if others:
        return (function(*row) for row in zip(items, *others, strict=False))
    return (function(item) for item in items)


@replaces(filter)
def filtered(test: Any, items: Any, /) -> Any:
    return (item for item in items if (item if test is None else test(item)))


@replaces(functools.reduce)
def reduced(function: Any, items: Any, initial: Any = ABSENT, /) -> Any:
    for item in items:
        initial = item if initial is ABSENT else function(initial, item)
    assert initial is not ABSENT
    return initial


@replaces(itertools.accumulate)
def accumulate(items: Any, /) -> Iterator[Any]:
    started = False
    for item in items:
        running: Any = running + item if started else item  # noqa: F821
        started = True
        yield running


@replaces(itertools.product)
def product(outer: Any, inner: Any, /) -> Any:
    rows, columns = list(outer), list(inner)
    return ((row, column) for row in rows for column in columns)


@replaces(itertools.islice)
def islice(items: Any, first: Any, stop: Any = ABSENT, /) -> Iterator[Any]:
    start, end = (0, first) if stop is ABSENT else (first, stop)
    assert start >= 0 and (end is None or end >= start)
    if end != 0:
        for position, item in enumerate(items):
            if position >= start:
                yield item
            if position + 1 == end:
                break


def _bisection(right: bool) -> Any:
    def find(items: Any, item: Any, /, lo: int = 0, hi: Any = None) -> int:
        low, high = lo, len(items) if hi is None else hi
        assert low >= 0 and high >= 0
        while low < high:
            middle = (low + high) >> 1
            if item < items[middle] if right else not items[middle] < item:
                high = middle
            else:
                low = middle + 1
        return low

    return find


replaces(bisect.bisect_left)(_bisection(right=False))
replaces(bisect.bisect_right)(_bisection(right=True))
replaces(bisect.insort)(lambda items, item, /: items.insert(bisect.bisect(items, item), item))
replaces(heapq.nlargest)(
    lambda n, items, key=None: sorted(items, key=key, reverse=True)[:n] if n > 0 else []
)
replaces(heapq.nsmallest)(lambda n, items, key=None: sorted(items, key=key)[:n] if n > 0 else [])


@replaces(heapq.heappush)
def heappush(heap: Any, item: Any, /) -> None:
    heap.append(item)
    heapq._siftdown(heap, 0, len(heap) - 1)  # type: ignore[attr-defined]


@replaces(heapq.heappop)
def heappop(heap: Any, /) -> Any:
    least = heap[0]
    heap[0] = heap[-1]
    heap.pop()
    if heap:
        heapq._siftup(heap, 0)  # type: ignore[attr-defined]
    return least


@replaces(heapq.heapify)
def heapify(heap: Any, /) -> None:
    for at in reversed(range(len(heap) // 2)):
        heapq._siftup(heap, at)  # type: ignore[attr-defined]


@replaces(sorted)
def ordered(items: Any, /, *, key: Any = None, reverse: bool = False) -> Any:
    """Any stable sort gives Python's order, unless there is a NaN."""
    values = list(items)
    keys = values if key is None else [key(value) for value in values]
    return [values[at] for at in sorting_order(keys, reverse)]


def sorting_order(keys: Any, reverse: bool) -> list[int]:
    """A merge sort of the positions."""
    assert all(each == each for each in keys), "a NaN was sorted"
    size, width = len(keys), 1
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
    return order
