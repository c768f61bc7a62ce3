"""The built-in functions that ask about an object's class and attributes."""

from types import FunctionType
from typing import Any

from manyarms.engine.errors import Unsupported
from manyarms.engine.ir.nodes import BIT, Word
from manyarms.engine.library.primitives import each_kind
from manyarms.engine.model import kinds as k
from manyarms.engine.model.kinds import MISSING
from manyarms.engine.translator import (
    flow,
    memory,
    names,
    unions,
)
from manyarms.engine.translator.attributes import get_attribute, member
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.registry import primitive, replaces
from manyarms.engine.translator.values import (
    Iterable,
    Record,
    Super,
    Value,
    boolean,
    singleton,
)


@replaces(super)
@primitive
def _super(t: Translation, cls: Value | None = None, receiver: Value | None = None, /) -> Value:
    if (receiver := receiver or t.frame.receiver) is None:
        raise Unsupported("super() outside a method")
    return Super(after=(cls or names.get_name(t, "__class__")).known, receiver=receiver)


def _class_of(t: Translation, value: Value) -> Any:
    if value.cls is None and isinstance(value, Iterable):
        raise Unsupported("the type of an iterator")
    return value.cls or FunctionType


replaces(type)(each_kind(lambda t, value: singleton(_class_of(t, value))))


@replaces(isinstance)
@primitive
def _isinstance(t: Translation, value: Value, classes: Value, /) -> Value:
    wanted = tuple(
        part.known for part in (classes.items if isinstance(classes, Record) else [classes])
    )
    if MISSING in wanted:
        raise Unsupported("isinstance() with these arguments")
    if not value.kinds:
        return boolean(not isinstance(value, Iterable) and issubclass(_class_of(t, value), wanted))
    return boolean(unions.is_kind(t, value, lambda kind: issubclass(kind.cls, wanted)))


@replaces(hasattr)
@primitive
def _hasattr(t: Translation, owner: Value, name: Value, /) -> Value:
    def has(owner: Value) -> Value:
        if type(name.known) is not str or owner.cls is None:
            raise Unsupported("an attribute whose name is not known")
        if isinstance(owner.kind, k.Singleton):
            return boolean(t.look_up(hasattr, owner.known, name.known))
        found = member(t, owner.cls, name.known)
        is_instance = isinstance(owner.kind, k.Shape) and owner.kind.group == (owner.cls, None)
        if not (is_instance and owner.cls.__module__ not in ("builtins", "collections")):
            return boolean(found is not MISSING)
        if type(found) is property:
            raise Unsupported("hasattr() of a property")
        if found is not MISSING and type(found).__name__ != "member_descriptor":
            return boolean(True)
        held = memory.peek_field(t, owner, name.known)
        return boolean(unions.is_kind(t, held, lambda kind: kind != k.UNSET))

    return flow.split(t, owner, has)


@replaces(getattr)
@primitive
def _getattr(t: Translation, owner: Value, name: Value, default: Value | None = None, /) -> Value:
    if type(name.known) is not str:
        raise Unsupported("an attribute whose name is not known")
    there = _hasattr(t, owner, name).word if default else Word(BIT, True)
    return flow.branch(t, there, lambda: get_attribute(t, owner, name.known), lambda: default)
