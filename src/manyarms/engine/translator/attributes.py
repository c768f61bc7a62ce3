"""Names outside the function, and attributes: all that editing code can change."""

from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

from manyarms.engine.errors import Unsupported
from manyarms.engine.model import kinds as k
from manyarms.engine.model import objects
from manyarms.engine.model.facts import simple_kind
from manyarms.engine.model.kinds import MISSING
from manyarms.engine.translator import escapes, flow, memory, registry, unions
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.values import Method, Record, Super, Value, singleton

_SHORT_TUPLE = 8


def constant(t: Translation, value: Any) -> Value:
    """A value from outside the job."""
    kind = simple_kind(value)
    if isinstance(kind, k.Number) or kind == k.TEXT:
        return memory.literal(t, value)
    if isinstance(kind, k.Singleton | k.Handle):
        return singleton(value)
    owner = getattr(value, "__self__", None) if callable(value) else None
    if isinstance(value, MethodType) and isinstance(value.__func__, FunctionType):
        return Method(function=singleton(value.__func__), receiver=constant(t, owner))
    if owner is not None:  # a method that is written in C, such as `random.random`
        return get_attribute(t, constant(t, owner), value.__name__)
    form = objects.form_of(type(value))
    if form and not form.refill and len(parts := form.parts(value)) <= _SHORT_TUPLE:
        parts = {name: constant(t, part) for name, part in parts.items()}
        site, variant = t.site("constant", id(value)), objects.variant_of(value)
        return Record(form=type(value), parts=parts, site=site, variant=variant)
    held = escapes.outside(t, value)
    held.known = value if type(value) is tuple else MISSING
    return held


def member(t: Translation, cls: type, name: str, after: type | None = None) -> Any:
    classes = cls.__mro__[cls.__mro__.index(after) + 1 :] if after else cls.__mro__
    return t.look_up(objects.class_attribute, classes, name)


def is_slot(found: Any) -> bool:
    return isinstance(found, MemberDescriptorType)


def is_managed(found: Any) -> bool:
    """Whether a class's member, such as a property, comes before an instance's own attribute."""
    return hasattr(type(found), "__set__") and not is_slot(found)


def get_attribute(t: Translation, owner: Value, name: str) -> Value:
    return flow.split(t, memory.settled(t, owner), lambda each: _get(t, each, name))


def _get(t: Translation, owner: Value, name: str) -> Value:
    if name == "__class__":
        return t.apply(type, owner)
    if isinstance(owner, Super):
        receiver = owner.receiver
        cls = receiver.known if isinstance(receiver.known, type) else receiver.cls
        return _bind(t, member(t, cls, name, owner.after), receiver, name)
    if isinstance(owner.kind, k.Singleton):
        return _of_singleton(t, owner, name)
    if owner.cls is None:
        raise Unsupported(f"the attribute .{name} of a function or an iterator")
    if isinstance(owner, Record):
        positions = dict(zip(getattr(owner.form, "_fields", ()), owner.parts, strict=False))
        if positions.get(name, name) in owner.parts:
            return owner.parts[positions.get(name, name)]
    found, shape = member(t, owner.cls, name), owner.kind
    if isinstance(shape, k.Shape) and objects.form_of(shape.cls):
        if name in shape.fields:
            return memory.get_field(t, owner, name)
    elif isinstance(shape, k.Shape) and shape.items is None and not is_managed(found):
        return _of_instance(t, owner, found, name)
    return _bind(t, found, owner, name)


def _of_singleton(t: Translation, owner: Value, name: str) -> Value:
    if owner.known is None:
        t.fail("None was used as an object", AttributeError)
    if isinstance(owner.known, type) and (found := member(t, owner.known, name)) is not MISSING:
        return _bind(t, found, owner, name)
    if (found := t.look_up(getattr, owner.known, name, MISSING)) is MISSING:
        raise Unsupported(f"the missing attribute .{name}")
    if getattr(found, "__self__", None) is owner.known and not isinstance(owner.known, ModuleType):
        if escapes.can_ask(found) and not registry.stand_in(getattr(found, "__func__", None)):
            return singleton(found)  # such as `scipy.stats.beta.ppf`
        return _bind(t, member(t, type(owner.known), name), owner, name)
    return constant(t, found)


def _of_instance(t: Translation, owner: Value, found: Any, name: str) -> Value:
    shape = owner.kind
    if found is MISSING or is_slot(found):
        return memory.get_field(t, owner, name)
    held = (objects.own_attribute(each, name) is not MISSING for each in shape.instances)
    if name not in shape.fields and not any(held):
        shape.inherited.add(name)
        return _bind(t, found, owner, name)
    own = memory.peek_field(t, owner, name)
    if k.UNSET not in own.kinds:
        return memory.get_field(t, owner, name)
    others = tuple(kind for kind in own.kinds if kind != k.UNSET)
    return flow.branch(
        t,
        unions.is_kind(t, own, others.__contains__),
        lambda: unions.narrow(t, own, others),
        lambda: _bind(t, found, owner, name),
    )


def _bind(t: Translation, found: Any, owner: Value, name: str) -> Value:
    """What a class's member is when it is read from `owner`."""
    on_class = isinstance(owner.known, type)
    if found is MISSING:
        t.fail(f"{owner.description} has no attribute .{name}", AttributeError)
    if isinstance(found, staticmethod):
        return constant(t, found.__func__)
    if isinstance(found, classmethod) or type(found).__name__ == "classmethod_descriptor":
        function = singleton(getattr(found, "__func__", found))
        return Method(function=function, receiver=owner if on_class else singleton(owner.cls))
    if not hasattr(type(found), "__get__") or isinstance(found, MethodType):
        return constant(t, found)
    if on_class:
        return singleton(found)
    if type(found) is property:
        return t.apply(found.fget, owner)
    if callable(found):
        return Method(function=singleton(found), receiver=owner)
    if not isinstance(owner.kind, k.Handle) and (getter := registry.stand_in(found)):
        return t.apply(getter, owner)
    if isinstance(owner.kind, k.Array | k.Number | k.Handle):
        return escapes.ask(t, getattr, owner, memory.literal(t, name))
    raise Unsupported(f"the attribute .{name}, which a {type(found).__name__} manages,")
