"""The kinds of value that compiled code tells apart. Each is exactly one Python class."""

from __future__ import annotations

import sys
from functools import cache
from typing import Any

import attrs

from manyarms.engine.errors import Unsupported
from manyarms.engine.ir.nodes import Type
from manyarms.engine.model import layout


class Marker:
    """A value that no program has."""

    def __init__(self, meaning: str) -> None:
        self.meaning = meaning


MISSING: Any = Marker("nothing")
VARIES: Any = Marker("more than one value")
# The field in which a dict keeps an index of its keys. Changing that does not change the dict.
HASH_TABLE = "_hash_table_"


class Kind:
    cls: Any
    type: Type | None = None  # of the register that holds a value; None if there is only one value

    @property
    def root(self) -> Any:
        return self

    @property
    def group(self) -> Any:
        """What stays the same about a kind from one pass to the next."""
        return self

    @property
    def description(self) -> str:
        name = self.cls.__name__
        return f"an {name}" if name[0] in "aeiouAEIOU" else f"a {name}"


@attrs.define(eq=False)
class Number(Kind):
    """In a register every integer has 64 bits, and every float too."""

    cls: Any
    family: str  # as `dtype.kind`
    size: int  # of an item in an array
    numpy: bool
    type: Type

    @property
    def limits(self) -> tuple[int, int]:
        bits = 8 * self.size
        return (0, 2**bits - 1) if self.family == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


BOOL = Number(bool, "b", 1, False, Type.BIT)
INT = Number(int, "i", 8, False, Type.INT)
FLOAT = Number(float, "f", 8, False, Type.FLOAT)
_PYTHON_NUMBERS = {bool: BOOL, int: INT, float: FLOAT}


def number(cls: Any) -> Number | None:
    """The kind of Python's numbers, and of NumPy's in the usual dtypes."""
    return _PYTHON_NUMBERS.get(cls) or _numpy_number(cls)


@cache
def _numpy_number(cls: Any) -> Number | None:
    numpy = sys.modules.get("numpy")
    if numpy is None or not isinstance(cls, type) or not issubclass(cls, numpy.generic):
        return None
    dtype = numpy.dtype(cls)
    if dtype.type is not cls or dtype.str[1:] not in "b1 i1 i2 i4 i8 u1 u2 u4 f4 f8".split():  # noqa: SIM905
        return None
    register = {"b": Type.BIT, "f": Type.FLOAT}.get(dtype.kind, Type.INT)
    return Number(cls, dtype.kind, dtype.itemsize, True, register)


def item_kind(dtype: Any) -> Number:
    dtype = sys.modules["numpy"].dtype(dtype)
    if (kind := number(dtype.type)) is None or not dtype.isnative:
        raise Unsupported(f"an array of {dtype}")
    return kind


@attrs.frozen(eq=False)
class Singleton(Kind):
    """One object, known by its identity: None, a function, a class, a module, an enum member."""

    value: Any

    def __eq__(self, other: object) -> bool:
        return type(other) is Singleton and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)

    @property
    def cls(self) -> Any:
        return type(self.value)

    @property
    def description(self) -> str:
        return str(getattr(self.value, "__name__", self.value))


NONE = Singleton(None)
UNSET = Singleton(Marker("a name or an attribute that has not been assigned"))
UNKNOWN = Singleton(Marker("the result of code that was refused"))


@attrs.frozen
class Handle(Kind):
    """An object that never changes and stays with Python, held by its number in a table."""

    cls: Any
    fleeting: bool = False  # it may refer to the kernel's arrays, and so cannot be kept
    type = Type.INT


TEXT = Handle(str)


@attrs.frozen
class Array(Kind):
    item: Number
    ndim: int
    type = Type.POINTER

    @property
    def cls(self) -> Any:
        return sys.modules["numpy"].ndarray

    @property
    def description(self) -> str:
        return f"a {self.ndim}-D array of {self.item.cls.__name__}"


@attrs.define(eq=False)
class Cell:
    """A place that holds values: a field, the items of a list, a variable of a loop."""

    kinds: tuple[Kind, ...] = ()
    known: Any = MISSING  # for a field: the one flag, text or size that it has held, or VARIES
    problem: str | None = None  # why a value that it starts with cannot be compiled

    @property
    def size(self) -> int:
        return layout.SLOT if len(self.kinds) > 1 else layout.WORD


@attrs.define(eq=False)
class Shape(Kind):
    """All the instances of a class, or the containers that meet in the same places."""

    cls: Any
    variant: Any = None  # a tuple's length, a bound method's function
    items: Cell | None = None  # a list has these, and so has a tuple whose length is not known
    fields: dict[Any, Cell] = attrs.Factory(dict)  # only those that the code touches
    start: int = layout.FIELDS  # of the fields; a generator's state comes first
    inherited: set[str] = attrs.Factory(set)  # names that no instance may shadow
    instances: list[Any] = attrs.Factory(list)
    written: str | None = None  # the first line that changes one
    resized: bool = False
    merged: Shape | None = None
    type = Type.POINTER

    @property
    def root(self) -> Shape:
        return self if self.merged is None else self.merged.root

    @property
    def group(self) -> Any:
        return self.cls, self.variant

    def offset(self, name: Any) -> int:
        return self.start + layout.SLOT * list(self.fields).index(name)

    def slots(self) -> list[tuple[Any, Cell, int]]:
        offsets = range(self.start, self.size, layout.SLOT)
        return list(zip(self.fields, self.fields.values(), offsets, strict=True))

    @property
    def size(self) -> int:
        return self.start + layout.SLOT * len(self.fields)

    def reachable(self) -> list[Kind]:
        """Its own kind, and all that it leads to."""
        found: list[Kind] = [self.root]
        for kind in found:
            if isinstance(kind, Shape):
                cells = [cell for name, cell in kind.fields.items() if name != HASH_TABLE]
                for cell in (kind.items or Cell(), *cells):
                    found += [each.root for each in cell.kinds if each.root not in found]
        return found
