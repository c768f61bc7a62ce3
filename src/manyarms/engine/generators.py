"""Random generators that a job holds, and those that it borrows from outside itself."""

import contextlib
import ctypes
import random
import sys
import threading
from collections.abc import Iterator
from random import Random
from types import BuiltinMethodType, FunctionType
from typing import Any

from manyarms.engine.walking import is_flat, parts

# Held while the state of a generator that others can reach is not its owner's.
_lock = threading.RLock()
_TWISTER_BYTES = 4 * 625


def is_generator(value: Any) -> bool:
    numpy = sys.modules.get("numpy.random")
    of_numpy = (numpy.RandomState, numpy.Generator, numpy.BitGenerator) if numpy else ()
    return isinstance(value, (Random, *of_numpy))


def generators_in(root: Any, copied: bool = False) -> list[Any]:
    """The generators that an object holds, each once, in an order that both engines keep.

    That is depth first, with items in order and attributes by name.

    Args:
        root: The object.
        copied: Leave out those in closures and behind built-in methods, which a deep copy shares.
    """
    found, seen, waiting = [], {}, [root]
    skipped = (type, FunctionType, BuiltinMethodType) if copied else (type,)
    while waiting:
        value = waiting.pop()
        if id(value) in seen or is_flat(value) or isinstance(value, skipped):
            continue
        seen[id(value)] = value
        if is_generator(value):
            found.append(value)
            continue
        inside = parts(value, lambda module: False)
        inside.sort(key=lambda part: part[0] if part[0].replace(".", "_").isidentifier() else "")
        waiting += [part for _, part in reversed(inside)]
    return found


def global_generators() -> list[Any]:
    """Those behind the functions of `random` and, once it is loaded, of `numpy.random`."""
    python = random.random.__self__  # type: ignore[attr-defined]
    return [python, numpy_global()] if "numpy.random" in sys.modules else [python]


def numpy_global() -> Any:
    return sys.modules["numpy.random"].random.__self__


def numpy_global_mark() -> bytes:
    """Something that changes when NumPy's global generator draws, and is quick to read."""
    if "numpy.random" not in sys.modules:
        return b""
    bits = sys.modules["numpy.random"].get_bit_generator()
    if type(bits).__name__ != "MT19937":
        return repr(bits.state).encode()
    return ctypes.string_at(bits.ctypes.state_address, _TWISTER_BYTES)


def numpy_global_kept() -> contextlib.AbstractContextManager[None]:
    return Loan(global_generators()[1:]).in_use()


def blank(cls: type) -> Any:
    return sys.modules["numpy.random"].default_rng(0) if cls.__name__ == "Generator" else cls(0)


def get_state(generator: Any) -> Any:
    if isinstance(generator, Random):
        return Random.getstate(generator)
    if hasattr(generator, "get_state"):
        state = generator.get_state(legacy=False)
        if state["bit_generator"] == "MT19937":  # NumPy reads a list back many times faster
            state["state"]["key"] = state["state"]["key"].tolist()
        return state
    return getattr(generator, "bit_generator", generator).state


def set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, Random):
        Random.setstate(generator, state)
    elif hasattr(generator, "set_state"):
        generator.set_state(state)
    else:
        getattr(generator, "bit_generator", generator).state = state


class Loan:
    """Generators from outside a job. They have the job's state only while it is at work."""

    def __init__(self, generators: list[Any]) -> None:
        self._generators = generators
        self._states: list[Any] = []

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        if not self._generators:
            yield
            return
        with _lock:
            owners = list(map(get_state, self._generators))
            self._set(self._states)
            try:
                yield
            finally:
                self._states = list(map(get_state, self._generators))
                self._set(owners)

    def _set(self, states: list[Any]) -> None:
        for generator, state in zip(self._generators, states, strict=False):
            set_state(generator, state)
