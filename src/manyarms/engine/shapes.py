"""What each variable, field and list may hold. These facts only grow, until they settle."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random
from types import BuiltinFunctionType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any

import attrs

from manyarms.engine import layout
from manyarms.engine.errors import Unsupported
from manyarms.engine.kinds import NONE, NOTHING, Form, Kinds, form_of, is_array, item_kind, kind_of

MISSING: Any = object()
ARRAY = "array"
RANGE_FIELDS = ("start", "stop", "step")
_HEAP_TYPE = 1 << 9  # set on classes that were written in Python


@attrs.define(eq=False)
class Cell:
    """A place that holds scalars of some kinds, or pointers to one shape."""

    kinds: Kinds = NOTHING
    target: Shape | None = None
    written: bool = False
    optional: bool = False  # may be read before it is set
    known: Any = MISSING  # the one integer that a field has held; None once it has held others
    problem: str | None = None  # why its starting value cannot be compiled

    @property
    def shape(self) -> Shape | None:
        return self.target and self.target.root

    @property
    def form(self) -> Form:
        return Form.POINTER if self.target else form_of(self.kinds)


@attrs.define(eq=False)
class Shape:
    """All instances of a class, or a group of sequences that meet in the same places."""

    cls: Any  # a class, `list`, `tuple` or ARRAY; None for `function`
    ndim: int = 0  # arrays only
    function: Any = None  # a function or class kept in a field
    items: Cell = attrs.Factory(Cell)
    fields: dict[str, Cell] = attrs.Factory(dict)  # only those that the code touches
    inherited: set[str] = attrs.Factory(set)  # names that no instance may shadow
    instances: list[Any] = attrs.Factory(list)
    written: str | None = None  # the first line that changes one
    resized: bool = False
    merged: Shape | None = None

    @property
    def root(self) -> Shape:
        return self if self.merged is None else self.merged.root

    @property
    def is_sequence(self) -> bool:
        return self.cls in (list, tuple, ARRAY)

    @property
    def name(self) -> str:
        return str(getattr(self.cls, "__name__", self.cls or "function"))

    @property
    def description(self) -> str:
        if self.cls == ARRAY:
            return f"a {self.ndim}-D array of {min(self.items.kinds)}"
        return f"{self.function.__name__}()" if self.function else f"a {self.name}"

    def slot(self, name: str) -> int:
        """The word that holds a field. The next word says whether an optional field is set."""
        return self.size - 2 * (len(self.fields) - list(self.fields).index(name))

    def slots(self) -> Iterator[tuple[str, Cell, int]]:
        first = self.size - 2 * len(self.fields)
        return zip(self.fields, self.fields.values(), range(first, self.size, 2), strict=True)

    @property
    def size(self) -> int:
        first = layout.GENERATOR_FIELDS if self.cls is Random else layout.FIELDS
        return first + 2 * len(self.fields)

    def reachable(self, path: tuple[Shape, ...] = ()) -> Iterator[Shape]:
        if self in path:
            raise Unsupported(f"a {self.name} that leads to another {self.name}")
        yield self
        for cell in (self.items, *self.fields.values()):
            if cell.shape:
                yield from cell.shape.reachable((*path, self))

    def changes(self) -> bool:
        return any(shape.written for shape in self.reachable())


def class_attribute(classes: tuple[type, ...], name: str) -> Any:
    return next((vars(cls)[name] for cls in classes if name in vars(cls)), MISSING)


def own_attribute(instance: Any, name: str) -> Any:
    if isinstance(getattr(type(instance), name, None), MemberDescriptorType):
        return getattr(instance, name, MISSING)
    return getattr(instance, "__dict__", {}).get(name, MISSING)


def field_value(instance: Any, name: str) -> Any:
    """An instance's own value, or else a scalar default from its class."""
    value = own_attribute(instance, name)
    if value is MISSING and kind_of(default := class_attribute(type(instance).__mro__, name)):
        return default
    return value


def is_plain(cls: type) -> bool:
    """Whether instances are nothing more than their attributes."""
    hooks = {"__getattr__", "__getattribute__", "__del__", "__new__", "__deepcopy__", "__reduce__"}
    return cls in (Random, range) or all(
        base.__flags__ & _HEAP_TYPE and hooks.isdisjoint(vars(base)) for base in cls.__mro__[:-1]
    )


def copies_itself(cls: Any) -> bool:
    """Whether a class has a say in `deepcopy`. Ours, attrs' and dataclasses' hooks copy all."""
    hooks = (getattr(cls, name, None) for name in ("__getstate__", "__setstate__", "__reduce_ex__"))
    homes = {hook.__globals__["__name__"] for hook in hooks if isinstance(hook, FunctionType)}
    known = ("manyarms", "attr", "dataclasses", "random")
    return any(home.partition(".")[0] not in known for home in homes)


def is_code(value: Any) -> bool:
    if isinstance(value, BuiltinFunctionType):
        return isinstance(value.__self__, ModuleType)
    numpy_function = type(value).__name__ in ("ufunc", "_ArrayFunctionDispatcher")
    return numpy_function or isinstance(value, FunctionType | type | ModuleType)


class Facts:
    """Everything known about one program's data."""

    def __init__(self) -> None:
        self.changed = False
        self._classes: dict[type, Shape] = {}
        self._seen: dict[int, tuple[Any, Shape]] = {}

    def forget_instances(self) -> None:
        for shape in self._classes.values():
            shape.instances.clear()

    def learn(self, holder: object, fact: str, value: object = True) -> None:
        if not getattr(holder, fact):
            setattr(holder, fact, value)
            self.changed = True

    def absorb(self, cell: Cell, kinds: Kinds, shape: Shape | None) -> None:
        if (shape or cell.target) and not cell.kinds | kinds <= NONE:
            raise Unsupported(
                "a variable, field, list or tuple that mixes numbers with other objects"
            )
        if shape and cell.target:
            self.merge(cell.target.root, shape.root)
        elif shape:
            self.learn(cell, "target", shape)
        if not kinds <= cell.kinds:
            cell.kinds |= kinds
            self.changed = True

    def pin(self, cell: Cell, known: Any) -> None:
        """Track whether a field always holds the same integer."""
        same = type(known) is int and cell.known in (MISSING, known)
        if cell.known != (pinned := known if same else None):
            cell.known, self.changed = pinned, True

    def merge(self, kept: Shape, other: Shape) -> None:
        if kept is other:
            return
        same_items = kept.cls != ARRAY or kept.items.kinds == other.items.kinds
        if not (
            kept.is_sequence and (kept.cls, kept.ndim) == (other.cls, other.ndim) and same_items
        ):
            both = f"{kept.description} and {other.description}"
            raise Unsupported(f"a variable, field or list that holds both {both}")
        self.absorb(kept.items, other.items.kinds, other.items.shape)
        kept.written, kept.resized = kept.written or other.written, kept.resized or other.resized
        other.merged = kept
        self.changed = True

    def of_class(self, cls: type) -> Shape:
        if cls not in self._classes:
            if not is_plain(cls):
                raise Unsupported(f"an object of type {cls.__name__}")
            self._classes[cls] = Shape(cls)
        return self._classes[cls]

    def field(self, shape: Shape, name: str) -> Cell:
        if name not in shape.fields:
            shape.fields[name] = Cell()
            shape.inherited.discard(name)  # the class's value is now only the field's default
            self.changed = True
            for instance in list(shape.instances):
                self._observe_field(shape.fields[name], instance, name)
        return shape.fields[name]

    def _observe_field(self, cell: Cell, instance: Any, name: str) -> None:
        value = field_value(instance, name)
        if value is MISSING:
            self.learn(cell, "optional")
            return
        try:
            self.absorb(cell, *self.observe(value))
            # Each value then gets a kernel of its own, in which loops of that length unroll.
            self.pin(cell, value if name in getattr(instance, "compile_for", ()) else MISSING)
        except Unsupported as problem:
            self.learn(cell, "problem", f"{problem} in .{name}")

    def observe(self, value: Any) -> tuple[Kinds, Shape | None]:
        """The kind or shape of a Python value."""
        if kind := kind_of(value):
            return kind, None
        if id(value) in self._seen:
            return NOTHING, self._seen[id(value)][1].root
        if type(value) in (list, tuple):
            shape = Shape(type(value))
            for item in value:
                self.absorb(shape.items, *self.observe(item))
        elif is_array(value):
            if not item_kind(value.dtype) or not value.ndim:
                raise Unsupported(f"a {value.ndim}-dimensional array of {value.dtype}")
            shape = Shape(ARRAY, value.ndim, items=Cell(item_kind(value.dtype)))
        elif is_code(value):
            shape = Shape(None, function=value)
        elif type(value) is int:
            raise Unsupported("an integer beyond 64 bits")
        else:
            shape = self.of_class(type(value))
            shape.instances.append(value)
            self.changed = True
        self._seen[id(value)] = value, shape
        for name, cell in list(shape.fields.items()):
            self._observe_field(cell, value, name)
        return NOTHING, shape
