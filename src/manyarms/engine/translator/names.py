"""Local names, and the way out to those of enclosing functions and of the module."""

import ast
from types import FunctionType
from typing import Any

from manyarms.engine.errors import Unsupported
from manyarms.engine.model.kinds import MISSING
from manyarms.engine.translator import flow, memory, unions
from manyarms.engine.translator.attributes import constant
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.sources import local_names
from manyarms.engine.translator.values import Frame, Local, Value


def _home(t: Translation, name: str) -> Frame | None:
    frame: Frame | None = t.frame
    while frame and name not in frame.names:
        frame = frame.outer
    return frame


def get_name(t: Translation, name: str) -> Value:
    if frame := _home(t, name):
        value = flow.read(t.bound.get((frame, name)))
        return unions.assigned(t, value, name, UnboundLocalError)
    if (found := t.look_up(_resolve, t.frame.function, name)) is MISSING:
        raise Unsupported(f"the undefined name {name}")
    try:
        return constant(t, found)
    except Unsupported as problem:
        raise Unsupported(f"{problem} ({name})") from None


def set_name(t: Translation, name: str, value: Value) -> None:
    if name not in t.frame.names:
        raise Unsupported(f"assigning to {name} from inside a comprehension")
    t.bound[t.frame, name] = memory.settled(t, value)


def assigned_in(t: Translation, node: ast.AST) -> list[Local]:
    """The locals that a loop assigns, with those of the code that it yields to."""
    own = sorted(local_names(node) & t.frame.names)
    return [*((t.frame, name) for name in own), *t.frame.carried]


def forget(t: Translation, frame: Frame) -> None:
    for name in frame.names:
        t.bound.pop((frame, name), None)


def _resolve(function: FunctionType, name: str) -> Any:
    if name in function.__code__.co_freevars and function.__closure__:
        try:
            return function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
        except ValueError:
            return MISSING
    built_ins = getattr(function, "__builtins__")  # noqa: B009 (mypy's cache loses this attribute)
    return function.__globals__.get(name, built_ins.get(name, MISSING))
