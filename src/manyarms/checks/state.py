"""Everything that a plug-in could remember: in itself, its classes, globals and closures."""

from collections import deque
from random import Random, SystemRandom
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from manyarms.core import attributes, is_own, walk


def reachable(plugin: object) -> dict[str, Any]:
    """The values that the plug-in's code can reach, each by a name that its author would know."""
    homes = {cls.__module__ for cls in type(plugin).__mro__} - {"abc", "builtins"}
    installed = {module for module in homes if module.partition(".")[0] != "manyarms"}
    return dict(walk(plugin, lambda module: module in installed or is_own(module)))


def snapshot(value: Any) -> object:
    """A record of a value from `reachable`, but not of its parts, to compare with a later one."""
    if isinstance(value, Random) and not isinstance(value, SystemRandom):
        return value.getstate()
    if isinstance(value, np.random.Generator):
        return repr(value.bit_generator.state)
    if isinstance(value, np.random.RandomState):
        return repr(value.get_state(legacy=False))
    if isinstance(value, np.ndarray | np.generic):
        return snapshot(value.item()) if not value.shape else hash(value.tobytes())
    if isinstance(value, list | tuple | deque):
        return [snapshot(item) for item in value if isinstance(item, int | float | str)], len(value)
    if isinstance(value, dict | set | frozenset):
        return len(value)
    if isinstance(value, type | FunctionType | MethodType) or attributes(value):
        return None
    return value if isinstance(value, int) else repr(value)


def contents(value: Any) -> list[object]:
    """A record of any data, such as an observation, that is equal for equal data."""
    return [snapshot(part) for _, part in walk(value, lambda module: False)]
