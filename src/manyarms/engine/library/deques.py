"""Deques, built on a list. Their fields and `_changes` work as in `mappings`."""

from collections import deque
from typing import Any

from manyarms.engine.library.mappings import guarded_view
from manyarms.engine.library.primitives import (
    ABSENT,
    container,
    resize,
)
from manyarms.engine.library.sequences import same
from manyarms.engine.translator.registry import replaces


@replaces(deque)
def new_deque(iterable: Any = ABSENT, maxlen: Any = None) -> Any:
    assert maxlen is None or (type(maxlen) is int and maxlen >= 0)
    made = container(deque, _items=[], _first=0, _changes=0, maxlen=maxlen)
    if iterable is not ABSENT:
        made.extend(iterable)
    return made


@replaces(deque.append)
def append(self: Any, item: Any, /) -> None:
    self._items.append(item)
    self._changes += 1
    if self.maxlen is not None and len(self) > self.maxlen:
        self.popleft()


@replaces(deque.appendleft)
def appendleft(self: Any, item: Any, /) -> None:
    self._items.insert(self._first, item)
    self._changes += 1
    if self.maxlen is not None and len(self) > self.maxlen:
        self.pop()


@replaces(deque.extend)
def extend(self: Any, items: Any, /) -> None:
    for item in items:
        self.append(item)


@replaces(deque.popleft)
def popleft(self: Any, /) -> Any:
    item, items = self[0], self._items
    self._first += 1
    self._changes += 1
    if 2 * self._first > len(items) + 16:
        for at in range(len(self)):
            items[at] = items[self._first + at]
        resize(items, len(self))
        self._first = 0
    return item


@replaces(deque.pop)
def pop_last(self: Any, /) -> Any:
    _place(self, 0)
    self._changes += 1
    return self._items.pop()


@replaces(deque.clear)
def clear_deque(self: Any, /) -> None:
    self._items.clear()
    self._first, self._changes = 0, self._changes + 1


def _place(self: Any, at: int) -> int:
    if not -len(self) <= at < len(self):
        raise IndexError
    return at + (len(self._items) if at < 0 else self._first)


@replaces(deque.__setitem__)
def set_deque_item(self: Any, at: int, item: Any, /) -> None:
    self._items[_place(self, at)] = item
    self._changes += 0


replaces(deque.__getitem__)(lambda self, at, /: self._items[_place(self, at)])
replaces(deque.__len__)(lambda self, /: len(self._items) - self._first)
replaces(deque.__iter__)(
    lambda self, /: guarded_view(self, lambda at: self._items[self._first + at])
)
replaces(deque.count)(lambda self, wanted, /: sum(same(wanted, item) for item in self))
