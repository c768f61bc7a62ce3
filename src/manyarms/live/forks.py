"""What must happen when a process that holds learners forks."""

import mmap
import os
import sys
from contextlib import suppress
from random import Random
from threading import RLock
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from manyarms.core import Policy, walk

_MADV_WIPEONFORK = 18

_sentinels: WeakSet[mmap.mmap] = WeakSet()
_locks: WeakKeyDictionary[Any, tuple[RLock, ...]] = WeakKeyDictionary()
_held: list[RLock] = []
_registry = RLock()


def guard(owner: Any, *locks: RLock) -> None:
    """Make each fork wait for the `locks`, and then call `owner.disconnect()` if there is one.

    A child would otherwise inherit a lock that no thread will release, or an open connection,
    which corrupts a SQLite database and mixes up the answers of a server.
    """
    with _registry:
        _locks[owner] = locks


def sentinel() -> mmap.mmap:
    """A byte that becomes 0 in a forked child. Reading it is far quicker than `os.getpid`."""
    byte = mmap.mmap(-1, 1, access=mmap.ACCESS_COPY)
    if sys.platform == "linux":  # this also sees the servers that fork without telling Python
        with suppress(OSError):
            byte.madvise(_MADV_WIPEONFORK)
    byte[0] = 1
    with _registry:
        _sentinels.add(byte)
    return byte


def reseed(policy: Policy) -> None:
    """Give every generator that the `policy` can reach a stream that its parent does not have."""
    for _, value in walk(policy):
        if isinstance(value, np.random.Generator):
            value.bit_generator.state = type(value.bit_generator)().state
        elif isinstance(value, Random | np.random.RandomState):
            value.seed(int.from_bytes(os.urandom(32 if isinstance(value, Random) else 4)))
        elif isinstance(value, ModuleType) and value in (np, np.random):
            np.random.seed()  # Python does the same for its own `random` module


def _before() -> None:
    _registry.acquire()
    for owner, locks in list(_locks.items()):
        for lock in locks:
            lock.acquire()
            _held.append(lock)
        if hasattr(owner, "disconnect"):
            owner.disconnect()


def _after() -> None:
    while _held:
        _held.pop().release()
    _registry.release()


def _after_in_child() -> None:
    for byte in _sentinels:
        byte[0] = 0
    _after()


if hasattr(os, "register_at_fork"):  # Windows has no forks
    os.register_at_fork(before=_before, after_in_parent=_after, after_in_child=_after_in_child)
