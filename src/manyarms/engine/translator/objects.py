"""Names outside the function, attributes and constructors: all that editing code can change."""

import dataclasses
import inspect
from collections.abc import Callable
from random import Random
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import attrs

from manyarms.engine import kinds as k
from manyarms.engine import layout, library
from manyarms.engine.errors import Unsupported
from manyarms.engine.shapes import MISSING, Cell, Facts, class_attribute, is_code, own_attribute
from manyarms.engine.translator.sequences import Sequences
from manyarms.engine.translator.values import Method, Record, Super, Value

Guard = tuple[Callable[..., Any], tuple[Any, ...], Any]  # a lookup, its arguments, what it gave


class Objects(Sequences):
    def __init__(self, facts: Facts) -> None:
        super().__init__(facts)
        self.guards: dict[tuple[Any, ...], Guard] = {}
        self.roots: dict[int, tuple[Any, Cell]] = {}

    def look_up(self, lookup: Callable[..., Any], *arguments: Any) -> Any:
        """Read something that the program then depends on. It is read again before every run."""
        found = lookup(*arguments)
        self.guards[lookup, id(arguments[0]), *arguments[1:]] = lookup, arguments, found
        return found

    def member(self, cls: type, name: str, after: type | None = None) -> Any:
        classes = cls.__mro__[cls.__mro__.index(after) + 1 :] if after else cls.__mro__
        return self.look_up(class_attribute, classes, name)

    def constant(self, value: Any) -> Value:
        """A value from outside the job."""
        if k.kind_of(value):
            return self.literal(value)
        if is_code(value):
            return Value(known=value)
        if isinstance(value, MethodType):
            function, receiver = self.constant(value.__func__), self.constant(value.__self__)
            return Method(function=function, receiver=receiver)
        if type(value) is tuple and len(value) <= 8:
            parts = dict(enumerate(map(self.constant, value)))
            return Record(cls=tuple, parts=parts, site=self.site("constant", id(value)))
        if type(value).__name__ == "builtin_function_or_method":
            raise Unsupported(f"{value.__qualname__}() on an object outside the run")
        _, shape = self.facts.observe(value)
        self.roots.setdefault(id(value), (value, Cell(target=shape)))
        word = layout.ROOTS + list(self.roots).index(id(value))
        return Value(self.read("heap", word, "roots"), target=shape)

    def get_attribute(self, owner: Value, name: str) -> Value:
        if name.startswith("__") and not name.endswith("__"):
            raise Unsupported(f"the private name {name}")
        if isinstance(owner, Super):
            cls = owner.receiver.container or owner.receiver.known
            return self._bind(self.member(cls, name, owner.after), owner.receiver, name)
        if isinstance(owner.known, ModuleType):
            return self._bind_outside(self.look_up(getattr, owner.known, name, MISSING), name)
        if isinstance(owner.known, type):
            return self._bind(self.member(owner.known, name), owner, name)
        if owner.kinds == k.NONE and not owner.target:
            self.mistyped(owner)
        if isinstance(owner, Record) and name in owner.parts:
            return owner.parts[name]
        cls = int if owner.is_scalar and owner.kinds <= k.INT else owner.container
        built_in = library.METHODS.get((cls, name))
        if not isinstance(cls, type) or cls in (int, list, tuple):
            return self._bind(built_in or MISSING, owner, name)

        member, shape = self.member(cls, name), self.facts.of_class(cls)
        if not isinstance(owner, Record) and not isinstance(member, property):
            held = any(own_attribute(each, name) is not MISSING for each in shape.instances)
            if held or name in shape.fields or member is MISSING or _is_slot(member):
                return self.get_field(owner, name)
            shape.inherited.add(name)
            self.present(owner)
        native = cls is Random and not isinstance(member, FunctionType)
        return self._bind(built_in if native and built_in else member, owner, name)

    def _bind(self, member: Any, owner: Value, name: str) -> Value:
        on_class = isinstance(owner.known, type)
        if isinstance(member, staticmethod):
            return self.constant(member.__func__)
        if isinstance(member, classmethod):
            cls = owner if on_class else Value(known=owner.container)
            return Method(function=self.constant(member.__func__), receiver=cls)
        if type(member) is property and not on_class:
            return self.apply(member.fget, owner)
        if isinstance(member, FunctionType) and not on_class:
            return Method(function=Value(known=member), receiver=owner)
        if hasattr(type(member), "__get__") and not isinstance(member, FunctionType | MethodType):
            member = MISSING
        return self._bind_outside(member, name)

    def _bind_outside(self, found: Any, name: str) -> Value:
        if found is MISSING:
            raise Unsupported(f"the attribute .{name}")
        return self.constant(found)

    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        cls = owner.container
        if not isinstance(cls, type) or cls in (list, tuple) or name.startswith("__"):
            if owner.kinds == k.NONE:
                self.mistyped(owner)
            raise Unsupported(f"setting .{name} on something outside the run")
        member = self.member(cls, name)
        if _intercepts(self.member(cls, "__setattr__"), name):
            raise Unsupported(f"setting .{name}, which is frozen, validated or intercepted")
        if type(member) is property and member.fset:
            self.apply(member.fset, owner, value)
            return
        if not _is_slot(member) and (hasattr(type(member), "__set__") or not cls.__dictoffset__):
            raise Unsupported(f"setting .{name}")
        value, owner = self.concrete(value), self.concrete(owner)
        address, shape = self.present(owner)
        self.facts.learn(self.facts.field(shape, name), "written")
        self.change(address, shape, keeps_pointer=value.target is not None)
        self.set_field(owner, name, value)

    def construct(self, cls: type, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        shape = self.facts.of_class(cls)
        if cls is Random or inspect.isabstract(cls) or type(cls).__call__ is not type.__call__:
            raise Unsupported(f"making a {cls.__name__}")
        initialiser = self.member(cls, "__init__")
        parts = self._generated_init(cls, initialiser, arguments, keywords)
        if parts is not None:
            for hook in ("__attrs_post_init__", "__post_init__"):
                if self.member(cls, hook) is not MISSING:
                    raise Unsupported(f"making a {cls.__name__}, which has {hook}")
            for name in shape.fields.keys() - parts.keys():
                self.facts.learn(shape.fields[name], "optional")
            record = Record(cls=cls, parts=parts, site=self.site("record"))
            return self.concrete(record) if shape.written else record
        made = self.new_object(shape)
        for name, cell in list(shape.fields.items()):
            self.facts.learn(cell, "optional")
            if k.kind_of(default := self.member(cls, name)):
                self.set_field(made, name, self.literal(default))
        if initialiser is not object.__init__ or arguments or keywords:
            self.apply(initialiser, made, *arguments, **keywords)
        return made

    def _generated_init(
        self, cls: type, initialiser: Any, arguments: list[Value], keywords: dict[str, Value]
    ) -> dict[Any, Value] | None:
        """The fields that an `__init__` written by attrs or dataclasses would set."""
        code = getattr(initialiser, "__code__", None)
        if not code or not code.co_filename.startswith(("<attrs generated", "<string>")):
            return None
        owner = next(base for base in cls.__mro__ if "__init__" in vars(base))
        if "__attrs_attrs__" in vars(owner) and not hasattr(cls, "__attrs_pre_init__"):
            fields: Any = attrs.fields(owner)
        elif "__dataclass_fields__" in vars(owner):
            fields = dataclasses.fields(owner)
        else:
            return None
        try:
            given = inspect.signature(initialiser).bind(None, *arguments, **keywords).arguments
        except TypeError:
            self.bail(f"{cls.__name__} was given the wrong arguments")
        parts = {}
        for field in fields:
            member = self.member(cls, field.name)
            hooks = [getattr(field, hook, None) for hook in ("validator", "converter")]
            if any(hooks) or (hasattr(type(member), "__set__") and not _is_slot(member)):
                raise Unsupported(f"making a {cls.__name__}, which checks .{field.name}")
            factory = getattr(field.default, "factory", getattr(field, "default_factory", None))
            if (alias := getattr(field, "alias", field.name)) in given:
                parts[field.name] = given[alias]
            elif callable(factory):
                self.frames[-1].node = (self.frames[-1].node, field.name)
                parts[field.name] = self.apply(factory)
            elif field.default is not attrs.NOTHING and field.default is not dataclasses.MISSING:
                parts[field.name] = self.constant(field.default)
        return parts


def _is_slot(member: Any) -> bool:
    return isinstance(member, MemberDescriptorType)


def _intercepts(setter: Any, name: str) -> bool:
    """Whether `__setattr__` does more than store. That of attrs lists the fields it checks."""
    if setter is object.__setattr__:
        return False
    if not isinstance(setter, FunctionType) or "attr" not in setter.__code__.co_filename:
        return True
    return name in inspect.getclosurevars(setter).nonlocals.get("sa_attrs", [name])
