"""Making and changing objects, as plain classes, dataclasses, named tuples and attrs do."""

import dataclasses
import inspect
from types import FunctionType
from typing import Any

import attrs

from manyarms.engine.errors import Unsupported
from manyarms.engine.model import kinds as k
from manyarms.engine.model import objects
from manyarms.engine.translator import flow, memory
from manyarms.engine.translator.attributes import (
    constant,
    get_attribute,
    is_managed,
    is_slot,
    member,
)
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.values import Record, Value


def set_attribute(t: Translation, owner: Value, name: str, value: Value) -> None:
    flow.split(t, owner, lambda each: _set(t, each, name, value))


def _set(t: Translation, owner: Value, name: str, value: Value) -> None:
    cls, shape = owner.cls, owner.kind
    if shape == k.NONE:
        t.fail("None was used as an object", AttributeError)
    if not isinstance(shape, k.Shape) or shape.items:
        outside = isinstance(shape, k.Singleton)
        raise Unsupported(
            f"setting .{name} " + ("outside the run" if outside else f"of {owner.description}")
        )
    if objects.form_of(cls) and name in shape.fields:
        return memory.set_field(t, owner, name, value)
    setter, found = member(t, cls, "__setattr__"), member(t, cls, name)
    if setter is not object.__setattr__:
        if (hooks := _attrs_hooks(setter)) is None:
            raise Unsupported(f"setting .{name}, which is frozen or intercepted,")
        if name in hooks:
            value = _on_setattr(t, owner, value, *hooks[name][:2])
    if type(found) is property and found.fset:
        t.apply(found.fset, owner, value)
    elif is_managed(found) or not (is_slot(found) or cls.__dictoffset__):
        raise Unsupported(f"setting .{name}")
    else:
        memory.set_field(t, owner, name, value)


def _on_setattr(t: Translation, owner: Value, value: Value, field: Any, hook: Any) -> Value:
    """The value that attrs stores, once it has converted and validated it."""
    if hook is attrs.setters.convert:
        return _converted(t, field, value)
    if hook is attrs.setters.validate:
        _validate(t, owner, field, value, field.validator)
        return value
    if getattr(hook, "__module__", None) != attrs.setters.pipe.__module__:
        raise Unsupported(f"setting .{field.name}, which has a hook of its own,")
    for stage in inspect.getclosurevars(hook).nonlocals.get("setters", [None]):
        value = _on_setattr(t, owner, value, field, stage)
    return value


def _converted(t: Translation, field: Any, value: Value) -> Value:
    converter = getattr(field, "converter", None)
    if isinstance(converter, attrs.Converter):
        raise Unsupported(f"the attrs.Converter of .{field.name}")
    return t.apply(constant(t, converter), value) if converter else value


def _validate(t: Translation, owner: Value, field: Any, value: Value, validator: Any) -> None:
    if not validator or t.look_up(attrs.validators.get_disabled):
        return
    if parts := getattr(validator, "_validators", None):
        if type(validator) is not type(attrs.validators.and_()):
            raise Unsupported(f"the validator of .{field.name}")
        for part in parts:
            _validate(t, owner, field, value, part)
    else:
        t.apply(_held_as_parts(t, validator), owner, constant(t, field), value)


def _held_as_parts(t: Translation, validator: Any) -> Value:
    """attrs' own validators never change, so each can have its own function and bound."""
    cls = type(validator)
    if cls.__module__ != attrs.validators.ge.__module__:
        return constant(t, validator)
    held = attrs.asdict(validator, recurse=False)
    parts = {name: constant(t, each) for name, each in held.items()}
    return Record(form=cls, parts=parts, site=t.site("validator"))


def construct(
    t: Translation, cls: type, arguments: list[Value], keywords: dict[str, Value]
) -> Value:
    if issubclass(cls, tuple) and objects.form_of(cls):
        return _named_tuple(t, cls, arguments, keywords)
    shape, site = t.facts.of_class(cls), t.site("instance", cls)
    if inspect.isabstract(cls) or type(cls).__call__ is not type.__call__:
        raise Unsupported(f"making a {cls.__name__}")
    initialiser = member(t, cls, "__init__")
    if (fields := _generated_fields(cls, initialiser)) is None:
        made = memory.new_object(t, shape, {}, site)
        if initialiser is not object.__init__ or arguments or keywords:
            t.apply(initialiser, made, *arguments, **keywords)
        return made

    if len(inspect.signature(initialiser).parameters) != 1 + sum(field.init for field in fields):
        raise Unsupported(f"making a {cls.__name__}, which has an InitVar,")
    parts = _initial_values(t, cls, fields, _bound(t, initialiser, [None, *arguments], keywords))
    made = memory.new_object(t, shape, parts, site)
    for field in fields:
        if field.name in parts:
            _validate(t, made, field, parts[field.name], getattr(field, "validator", None))
    for hook in {"__attrs_post_init__", "__post_init__"} & set(initialiser.__code__.co_names):
        t.apply(get_attribute(t, made, hook))
    return made


def _bound(t: Translation, function: Any, arguments: list[Any], keywords: Any) -> dict[str, Value]:
    try:
        return inspect.signature(function).bind(*arguments, **keywords).arguments
    except TypeError:
        t.fail("a class was given the wrong arguments")


def _named_tuple(t: Translation, cls: Any, arguments: list[Value], keywords: Any) -> Value:
    if "_fields" not in vars(cls):
        raise Unsupported(f"making a {cls.__name__}")
    given = _bound(t, cls, arguments, keywords)
    items = [given.get(name) or constant(t, cls._field_defaults[name]) for name in cls._fields]
    return attrs.evolve(t.tuple_of(items), form=cls)


def _initial_values(t: Translation, cls: type, fields: Any, given: Any) -> dict[Any, Value]:
    """The fields that an `__init__` written by attrs or dataclasses would set."""
    setter, frame, parts = member(t, cls, "__setattr__"), t.frame, {}
    if isinstance(setter, FunctionType) and not _is_generated(setter):
        raise Unsupported(f"making a {cls.__name__}, which has a __setattr__,")
    site = frame.site
    try:
        for field in fields:
            if is_managed(member(t, cls, field.name)):
                raise Unsupported(f"making a {cls.__name__}, which manages .{field.name},")
            frame.site = site.at(cls, field.name)  # so that two fields' lists are told apart
            factory = getattr(field.default, "factory", getattr(field, "default_factory", None))
            if (alias := getattr(field, "alias", field.name)) in given:
                value = given[alias]
            elif callable(factory):
                value = t.apply(factory)
            elif field.default is not attrs.NOTHING and field.default is not dataclasses.MISSING:
                value = constant(t, field.default)
            else:
                continue
            parts[field.name] = _converted(t, field, value)
    finally:
        frame.site = site
    return parts


def _is_generated(method: Any) -> bool:
    """Whether attrs or dataclasses wrote this method."""
    file = getattr(getattr(method, "__code__", None), "co_filename", "")
    return file.startswith(("<attrs generated", "<string>", attrs.fields.__code__.co_filename))


def _generated_fields(cls: type, initialiser: Any) -> Any:
    owner = next(base for base in cls.__mro__ if "__init__" in vars(base))
    if not _is_generated(initialiser):
        return None
    if "__attrs_attrs__" in vars(owner) and not hasattr(cls, "__attrs_pre_init__"):
        return attrs.fields(owner)
    return dataclasses.fields(owner) if "__dataclass_fields__" in vars(owner) else None


def compared_fields(cls: Any, method: Any) -> list[str] | None:
    """What an `__eq__` written by attrs or dataclasses compares; None for any other."""
    if not _is_generated(method):
        return None
    owner = next(base for base in cls.__mro__ if "__eq__" in vars(base))
    if "__dataclass_fields__" in vars(owner):
        return [field.name for field in dataclasses.fields(owner) if field.compare]
    if "__attrs_attrs__" not in vars(owner) or any(field.eq_key for field in attrs.fields(owner)):
        return None
    return [field.name for field in attrs.fields(owner) if field.eq]


def _attrs_hooks(setter: Any) -> Any:
    """The field and the hook for each name that attrs' `__setattr__` checks; None for another."""
    if not _is_generated(setter):
        return None
    return inspect.getclosurevars(setter).nonlocals.get("sa_attrs")
