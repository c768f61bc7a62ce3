"""A digest of all that decides how a plug-in behaves, the same in every process."""

import functools
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from inspect import ismethod
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import attrs
import numpy as np

from manyarms.core import instructions, is_own, is_own_file, parts
from manyarms.engine import is_generator


def fingerprint(value: Any) -> str:
    """Covers an object's state and code, and the helpers and globals that the code refers to.

    It reads the code that is loaded, not a file, so it serves for a notebook too.
    """
    return _Digests().of(value)


@attrs.define
class _Digests:
    # The digest of each object met. The object is kept too, so that its id is not used again.
    seen: dict[int, tuple[str, Any]] = attrs.field(factory=dict)

    def of(self, value: Any) -> str:
        if type(value) in (type(None), bool, float, complex, str):
            return repr(value)
        if type(value) is int:
            return hex(value)
        if type(value) in (bytes, bytearray):
            return hashlib.sha256(value).hexdigest()
        if id(value) not in self.seen:
            self.seen[id(value)] = "cycle", value
            digests = [type(value).__name__, *map(self.of, _contents(value))]
            self.seen[id(value)] = hashlib.sha256(repr(digests).encode()).hexdigest(), value
        return self.seen[id(value)][0]


def _contents(value: Any) -> Any:
    """The parts of a value, and whatever else it holds that Python cannot take apart."""
    if type(value) in (list, tuple):
        return value
    if type(value) in (set, frozenset):
        return sorted(map(fingerprint, value))
    if isinstance(value, np.ndarray):
        items = value.tolist() if value.dtype.hasobject else value.tobytes()
        return str(value.dtype), value.shape, items
    if is_generator(value):
        return [type(value)]  # its position is replaced in every replication
    if isinstance(value, ModuleType):
        return [value.__name__]  # the members that matter are parts of the code that uses them
    if isinstance(value, CodeType):
        return _code(value)
    if isinstance(value, FunctionType | type):
        return [*_sources(value), *parts(value)]
    if callable(value) and "__wrapped__" in getattr(value, "__dict__", ()) and not ismethod(value):
        return [value.__wrapped__]  # behind a cache, or a compiler
    if type(value) is not dict:
        # What pickle would keep lacks a library's caches.
        with suppress(Exception):  # a lock, an open file, a property
            reduced = value.__reduce_ex__(4)
            kept = [reduced] if isinstance(reduced, str) else reduced
            return [type(value), *(list(x) if isinstance(x, Iterator) else x for x in kept)]
    return parts(value)


def _code(code: CodeType) -> list[Any]:
    """What the code does, whichever line it starts on."""
    if "__firstlineno__" not in code.co_names:
        return [code.co_code, code.co_exceptiontable, code.co_consts, code.co_names]
    # Since Python 3.13, the body of a class stores its own line number.
    steps = [(step.opname, step.argval) for step in instructions(code)]
    stores_line = steps.index(("STORE_NAME", "__firstlineno__"))
    return steps[stores_line:]


def _sources(defined: FunctionType | type) -> list[Any]:
    """The files that `parts` does not look into: a library's, and those imported in a function."""
    if not is_own(defined.__module__):
        file = getattr(sys.modules[defined.__module__], "__file__", None)
        return [defined.__qualname__, _library_file(file), getattr(defined, "__bases__", None)]
    steps = instructions(defined.__code__) if isinstance(defined, FunctionType) else ()
    return [_own_source(step.argval) for step in steps if step.opname == "IMPORT_NAME"]


@functools.cache
def _library_file(file: str | None) -> str | None:
    is_text = file is not None and file.endswith(".py")
    return fingerprint(Path(str(file)).read_text("utf-8").encode()) if is_text else None


def _own_source(module: str) -> bytes | None:
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        return None
    origin = spec.origin if spec else None
    return Path(origin).read_bytes() if origin and is_own_file(origin) else None
