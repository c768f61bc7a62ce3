"""Copies of a job's starting point, one for each replication."""

import sys
from copy import deepcopy
from typing import Any, Generic, TypeVar

import attrs

from manyarms.engine.generators import global_generators

T = TypeVar("T")


def shared_by_all() -> dict[int, Any]:
    """A memo for `deepcopy` that spares `random`, `numpy.random` and their generators."""
    modules = (sys.modules.get(name) for name in ("random", "numpy", "numpy.random"))
    return {id(kept): kept for kept in (*modules, *global_generators())}


def replica(value: T) -> T:
    """A deep copy for one run."""
    return deepcopy(value, shared_by_all())


@attrs.frozen(eq=False)
class Template(Generic[T]):
    """A value that is only ever copied. Compiled, copies share the parts that no code changes."""

    _value: T

    def copy(self) -> T:
        return replica(self._value)
