"""Python's limit on recursion, which all threads share."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()
_limits: list[int] = []  # the caller's own, and then those that are wanted now


@contextmanager
def room_for(frames: int) -> Iterator[None]:
    with _lock:
        _limits.extend([frames] if _limits else [sys.getrecursionlimit(), frames])
        sys.setrecursionlimit(max(_limits))
    try:
        yield
    finally:
        with _lock:
            _limits.remove(frames)
            sys.setrecursionlimit(max(_limits) if _limits[1:] else _limits.pop())
