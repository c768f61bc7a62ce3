"""Making and changing objects, as plain classes, dataclasses and attrs do."""

import dataclasses
import inspect
from random import Random
from types import FunctionType
from typing import Any

import attrs

from manyarms.engine import kinds as k
from manyarms.engine.errors import Unsupported
from manyarms.engine.translator.objects import Objects, is_managed, is_slot
from manyarms.engine.translator.values import Record, Value


class Instances(Objects):
    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        cls = owner.container
        if owner.is_none:
            self.mistyped(owner)
        if not isinstance(cls, type) or cls in (list, tuple, range):
            raise Unsupported(f"setting .{name} on something outside the run")
        if name.startswith("__"):
            raise Unsupported(f"the private name {name}")
        setter, member = self.member(cls, "__setattr__"), self.member(cls, name)
        if setter is not object.__setattr__:
            if (hooks := _attrs_hooks(setter)) is None:
                raise Unsupported(f"setting .{name}, which is frozen or intercepted,")
            if name in hooks:
                value = self._on_setattr(owner, value, *hooks[name][:2])
        if type(member) is property and member.fset:
            self.apply(member.fset, owner, value)
            return
        if is_managed(member) or not (is_slot(member) or cls.__dictoffset__):
            raise Unsupported(f"setting .{name}")
        value, owner = self.concrete(value), self.concrete(owner)
        address, shape = self.present(owner)
        self.facts.learn(self.facts.field(shape, name), "written")
        self.change(address, shape, keeps_pointer=value.target is not None)
        self.set_field(owner, name, value)

    def _on_setattr(self, owner: Value, value: Value, field: Any, hook: Any) -> Value:
        """The value that attrs stores, once it has converted and validated it."""
        if hook is attrs.setters.convert:
            return self._converted(field, value)
        if hook is attrs.setters.validate:
            self._validate(owner, field, value, field.validator)
            return value
        if getattr(hook, "__module__", None) != attrs.setters.pipe.__module__:
            raise Unsupported(f"setting .{field.name}, which has a hook of its own,")
        for stage in inspect.getclosurevars(hook).nonlocals.get("setters", [None]):
            value = self._on_setattr(owner, value, field, stage)
        return value

    def _converted(self, field: Any, value: Value) -> Value:
        converter = getattr(field, "converter", None)
        if isinstance(converter, attrs.Converter):
            raise Unsupported(f"the attrs.Converter of .{field.name}")
        return self.apply(self.constant(converter), value) if converter else value

    def _validate(self, owner: Value, field: Any, value: Value, validator: Any) -> None:
        # Even where validators are switched off: one that fails only hands the run back.
        if parts := getattr(validator, "_validators", None):
            if type(validator) is not type(attrs.validators.and_()):
                raise Unsupported(f"the validator of .{field.name}")
            for part in parts:
                self._validate(owner, field, value, part)
        elif validator:
            self.apply(self._held_as_parts(validator), owner, self.constant(field), value)

    def _held_as_parts(self, validator: Any) -> Value:
        """attrs' own validators never change, so each can have its own function and bound."""
        cls = type(validator)
        if cls.__module__ != attrs.validators.ge.__module__:
            return self.constant(validator)
        held = attrs.asdict(validator, recurse=False)
        parts = {name: self.constant(each) for name, each in held.items()}
        return Record(cls=cls, parts=parts, site=self.site("validator"))

    def construct(self, cls: type, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        shape = self.facts.of_class(cls)
        if cls is Random or inspect.isabstract(cls) or type(cls).__call__ is not type.__call__:
            raise Unsupported(f"making a {cls.__name__}")
        initialiser = self.member(cls, "__init__")
        if (fields := _generated_fields(cls, initialiser)) is None:
            made = self.new_object(shape)
            for name, cell in list(shape.fields.items()):
                self.facts.learn(cell, "optional")
                if k.kind_of(default := self.member(cls, name)):
                    self.set_field(made, name, self.literal(default))
            if initialiser is not object.__init__ or arguments or keywords:
                self.apply(initialiser, made, *arguments, **keywords)
            return made

        signature = inspect.signature(initialiser)
        if len(signature.parameters) != 1 + sum(field.init for field in fields):
            raise Unsupported(f"making a {cls.__name__}, which has an InitVar,")
        try:
            given = signature.bind(None, *arguments, **keywords).arguments
        except TypeError:
            self.bail(f"{cls.__name__} was given the wrong arguments")
        parts = self._initial_values(cls, fields, given)
        for name in shape.fields.keys() - parts.keys():
            self.facts.learn(shape.fields[name], "optional")
        made = Record(cls=cls, parts=parts, site=self.site("record"))
        made = self.concrete(made) if shape.written else made
        for field in fields:
            if field.name in parts:
                self._validate(made, field, parts[field.name], getattr(field, "validator", None))
        for hook in {"__attrs_post_init__", "__post_init__"} & set(initialiser.__code__.co_names):
            self.apply(self.get_attribute(made, hook))
        return made

    def _initial_values(self, cls: type, fields: Any, given: dict[str, Value]) -> dict[Any, Value]:
        """The fields that an `__init__` written by attrs or dataclasses would set."""
        setter = self.member(cls, "__setattr__")
        if isinstance(setter, FunctionType) and not _is_generated(setter):
            raise Unsupported(f"making a {cls.__name__}, which has a __setattr__,")
        parts = {}
        for field in fields:
            if is_managed(self.member(cls, field.name)):
                raise Unsupported(f"making a {cls.__name__}, which manages .{field.name},")
            factory = getattr(field.default, "factory", getattr(field, "default_factory", None))
            self.frames[-1].node = (self.frames[-1].node, field.name)
            if (alias := getattr(field, "alias", field.name)) in given:
                value = given[alias]
            elif callable(factory):
                value = self.apply(factory)
            elif field.default is not attrs.NOTHING and field.default is not dataclasses.MISSING:
                value = self.constant(field.default)
            else:
                continue
            parts[field.name] = self._converted(field, value)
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


def _attrs_hooks(setter: Any) -> Any:
    """The field and the hook for each name that attrs' `__setattr__` checks; None for another."""
    if not _is_generated(setter):
        return None
    return inspect.getclosurevars(setter).nonlocals.get("sa_attrs")
