"""A digest of all that decides how a plug-in behaves, the same in every process."""

import dis
import functools
import hashlib
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from inspect import ismethod
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import attrs
import numpy as np

from manyarms.experiments.own_code import is_own, is_own_file

# Class members that differ from one process to the next, and change no run.
_IGNORED = ("_abc_impl", "__hash__", "__repr__")


def fingerprint(value: Any) -> str:
    """Covers an object's state and code, and the helpers and globals that the code refers to.

    It reads the code that is loaded, not a file, so it serves for a notebook too.
    """
    return _Walk().digest(value)


@attrs.define
class _Walk:
    # The digest of each object met. The object is kept too, so that its id is not used again.
    seen: dict[int, tuple[str, Any]] = attrs.field(factory=dict)

    def digest(self, value: Any) -> str:
        if type(value) in (type(None), bool, float, complex, str):
            return repr(value)
        if type(value) is int:
            return hex(value)
        if type(value) in (bytes, bytearray):
            return hashlib.sha256(value).hexdigest()
        if id(value) not in self.seen:
            self.seen[id(value)] = "cycle", value
            parts = [type(value).__name__, *map(self.digest, self._parts(value))]
            self.seen[id(value)] = hashlib.sha256(repr(parts).encode()).hexdigest(), value
        return self.seen[id(value)][0]

    def _parts(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return value
        if type(value) in (dict, MappingProxyType):
            return value.items()
        if type(value) in (set, frozenset):
            return sorted(map(fingerprint, value))
        if isinstance(value, np.ndarray):
            items = value.tolist() if value.dtype.hasobject else value.tobytes()
            return str(value.dtype), value.shape, items
        if isinstance(value, ModuleType):
            return [value.__name__]  # the members that matter are found where they are used
        if isinstance(value, FunctionType | type):
            return _definition(value)
        if isinstance(value, CodeType):
            return value.co_code, value.co_exceptiontable, value.co_consts, value.co_names
        if isinstance(value, property | functools.cached_property):
            return [value.fget if isinstance(value, property) else value.func]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if (
            callable(value)
            and "__wrapped__" in getattr(value, "__dict__", ())
            and not ismethod(value)
        ):
            return [value.__wrapped__]  # behind a cache, or a compiler
        return _state(value)


def _state(value: Any) -> list[Any]:
    """What pickle would keep of an object, or else its class and attributes."""
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:  # a lock, an open file, or an object that forbids it
        return [type(value), getattr(value, "__dict__", None)]
    if isinstance(reduced, str):
        return [reduced]
    return [type(value), *(list(part) if isinstance(part, Iterator) else part for part in reduced)]


def _definition(defined: FunctionType | type) -> list[Any]:
    if isinstance(defined, type):
        if not is_own(defined.__module__):
            return [*_installed(defined), defined.__bases__]
        members = [
            (name, member)
            for name, member in vars(defined).items()
            if name not in _IGNORED and (name[:2] != "__" or isinstance(member, FunctionType))
        ]
        return [defined.__bases__, *sorted(members, key=lambda member: member[0])]

    held = [defined.__defaults__, defined.__kwdefaults__]
    held += [cell.cell_contents for cell in defined.__closure__ or () if cell != type(cell)()]
    if not is_own(defined.__module__):
        return [*_installed(defined), held if "<locals>" in defined.__qualname__ else None]
    steps = list(_instructions(defined.__code__))
    names = sorted({step.argval for step in steps if step.opcode in dis.hasname})
    read = sorted({step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")})
    used = [defined.__globals__.get(name) for name in read]
    modules = [value for value in held + used if isinstance(value, ModuleType)]
    for module in modules:  # `helpers.bonus`, and `package.helpers.bonus`
        if is_own(module.__name__) or not hasattr(module, "__file__"):
            found = [vars(module)[name] for name in names if name in vars(module)]
            modules += [one for one in found if isinstance(one, ModuleType) and one not in modules]
            used += found if module.__name__ not in sys.builtin_module_names else []
    imported = [_own_source(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
    return [defined.__code__, held, used, imported, vars(defined)]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _installed(defined: FunctionType | type) -> list[Any]:
    """A library's class or function: its name, and the text of the file that defines it."""
    file = Path(getattr(sys.modules[defined.__module__], "__file__", None) or "")
    return [defined.__qualname__, file.read_text("utf-8") if file.suffix == ".py" else None]


def _own_source(module: str) -> bytes | None:
    """The text of a module that a function imports only when it is called."""
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        return None
    return (
        Path(spec.origin).read_bytes()
        if spec and spec.origin and is_own_file(spec.origin)
        else None
    )
