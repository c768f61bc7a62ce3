"""Names outside the function, and attributes: all that editing code can change."""

from collections.abc import Callable
from random import Random
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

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
        if name == "__class__":
            return self.apply(type, owner)
        if isinstance(owner, Super):
            cls = owner.receiver.container or owner.receiver.known
            return self._bind(self.member(cls, name, owner.after), owner.receiver, name)
        if isinstance(owner.known, ModuleType):
            return self._bind_outside(self.look_up(getattr, owner.known, name, MISSING), name)
        if isinstance(owner.known, type):
            return self._bind(self.member(owner.known, name), owner, name)
        if owner.is_none:
            self.mistyped(owner)
        if isinstance(owner, Record) and name in owner.parts:
            return owner.parts[name]
        cls = int if owner.is_scalar and owner.kinds <= k.INT else owner.container
        built_in = library.METHODS.get((cls, name))
        if not isinstance(cls, type) or cls in (int, list, tuple):
            return self._bind(built_in or MISSING, owner, name)

        member, shape = self.member(cls, name), self.facts.of_class(cls)
        if not isinstance(owner, Record) and not is_managed(member):
            held = any(own_attribute(each, name) is not MISSING for each in shape.instances)
            if held or name in shape.fields or member is MISSING or is_slot(member):
                return self.get_field(owner, name)
            shape.inherited.add(name)
        if owner.kinds:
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


def is_slot(member: Any) -> bool:
    return isinstance(member, MemberDescriptorType)


def is_managed(member: Any) -> bool:
    """Whether a class's member, such as a property, comes before an instance's own attribute."""
    return hasattr(type(member), "__set__") and not is_slot(member)
