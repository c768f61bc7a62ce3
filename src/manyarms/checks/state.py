"""Everything that a plug-in could remember: in itself, its classes, globals and closures."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from random import Random, SystemRandom
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

GENERATORS = (Random, np.random.Generator, np.random.RandomState)


def reachable(plugin: object) -> dict[str, Any]:
    """The values that the plug-in's code can reach, each by a name that its author would know."""
    modules = {cls.__module__ for cls in type(plugin).__mro__} - {"abc", "builtins"}
    found: dict[str, Any] = {}
    seen: dict[int, Any] = {}
    waiting: deque[tuple[str, Any]] = deque([("self", plugin)])
    while waiting:
        name, value = waiting.popleft()
        parts = None if isinstance(value, GENERATORS) else _parts(name, value, modules)
        if parts is None:
            found[name] = value
        elif id(value) not in seen:
            seen[id(value)] = value
            waiting.extend(parts)
    return found


def snapshot(value: Any) -> object:
    """A record of a value from `reachable`, to compare with a later one."""
    if isinstance(value, Random) and not isinstance(value, SystemRandom):
        return value.getstate()
    if isinstance(value, np.random.Generator):
        return repr(value.bit_generator.state)
    if isinstance(value, np.random.RandomState):
        return repr(value.get_state(legacy=False))
    if isinstance(value, np.ndarray):
        return hash(value.tobytes())
    return value if isinstance(value, int) else repr(value)


def _parts(name: str, value: Any, modules: set[str]) -> list[tuple[str, Any]] | None:
    """What a value holds, or None for one that is not looked into."""
    if isinstance(value, dict):
        return [(f"{name}[{key!r}]", item) for key, item in value.items()]
    if isinstance(value, list | tuple | deque):
        return [(f"{name}[{position}]", item) for position, item in enumerate(value)]
    if isinstance(value, property):
        return [(name, value.fget)]
    if isinstance(value, staticmethod | classmethod):
        return [(name, value.__func__)]
    if isinstance(value, ModuleType | np.ndarray):
        return None
    if isinstance(value, FunctionType):
        return list(_used_by(value)) if value.__module__ in modules else None
    if isinstance(value, type):
        own = [cls for cls in value.__mro__ if cls.__module__ in modules]
        members = [(cls.__name__, key, item) for cls in own for key, item in vars(cls).items()]
        return [(f"{owner}.{key}", item) for owner, key, item in members if key[:2] != "__"]
    slots = [slot for cls in type(value).__mro__ for slot in vars(cls).get("__slots__", ())]
    keys = [key for key in (*getattr(value, "__dict__", ()), *slots) if key[:2] != "__"]
    if not keys and type(value).__module__ not in modules:
        return None
    return [(name, type(value))] + [(f"{name}.{key}", getattr(value, key, None)) for key in keys]


def _used_by(function: FunctionType) -> Iterator[tuple[str, Any]]:
    yield f"the defaults of {function.__name__}", function.__defaults__
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # a cell that was never filled
            yield name, cell.cell_contents
    codes = [function.__code__]
    for code in codes:
        codes.extend(inner for inner in code.co_consts if isinstance(inner, CodeType))
        for name in code.co_names:
            if name in function.__globals__:
                yield name, function.__globals__[name]
