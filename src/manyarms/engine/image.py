"""Copies a job's objects into a kernel's memory."""

import ctypes
import mmap
import sys
from array import array
from random import Random
from typing import Any

from manyarms.engine import kinds as k
from manyarms.engine import layout
from manyarms.engine.kinds import Form
from manyarms.engine.layout import WORD
from manyarms.engine.shapes import ARRAY, MISSING, Cell, Shape, field_value
from manyarms.engine.translator import Program

# Lists of these alone are copied in one go, if the program allows for these kinds.
_BULK: dict[type, k.Kinds] = {float: k.FLOAT, int: k.INT, bool: k.BOOL, type(None): k.NONE}


class Misfit(Exception):
    """The job holds something that the program was not translated for."""


class Arena:
    """Memory for a kernel. Pages cost nothing until they are touched."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.bytes = memoryview(mmap.mmap(-1, size, access=mmap.ACCESS_COPY))
        self.ints, self.floats = self.bytes.cast("q"), self.bytes.cast("d")
        self.base = ctypes.addressof(ctypes.c_char.from_buffer(self.bytes))

    def word(self, address: int) -> int:
        return (address - self.base) // WORD

    @property
    def used(self) -> int:
        return self.ints[layout.TOP] - self.base


class Image:
    """A job in an arena, and which Python object each block came from."""

    def __init__(self, program: Program, job: object, arena: Arena) -> None:
        self.program, self.arena = program, arena
        self.strings = dict(program.strings)
        self.originals: dict[int, tuple[Any, Shape]] = {}  # by word
        self._blocks: dict[int, int] = {}  # by id
        self._arrays: list[tuple[Any, Shape]] = []
        self._views: list[tuple[Any, Shape]] = []  # only these can overlap another array
        self._borrowed: list[Any] = []
        self._top = 0
        self._take(layout.ROOTS + len(program.roots))
        for number, (value, cell) in enumerate(program.roots):
            self._put(layout.ROOTS + number, value if number else job, cell)
        arena.ints[layout.TOP] = self._address(self._top)
        arena.ints[layout.LIMIT] = arena.base + arena.size

    def _address(self, word: int) -> int:
        return self.arena.base + WORD * word

    def _take(self, words: int) -> int:
        start, self._top = self._top, self._top + words
        if WORD * self._top > self.arena.size:
            raise MemoryError
        self.arena.bytes[WORD * start : WORD * self._top] = bytes(WORD * words)
        return start

    def _put(self, word: int, value: Any, cell: Cell) -> None:
        shape, kind = cell.shape, k.kind_of(value)
        if not kind and shape:
            self.arena.ints[word] = self._address(self._block(value, shape))
        elif (
            not kind or not kind <= cell.kinds or (type(cell.known) is int and value != cell.known)
        ):
            raise Misfit
        elif cell.form.is_float:
            self.arena.floats[word] = box(value, self.strings)
        else:
            self.arena.ints[word] = int(value or 0)

    def _block(self, value: Any, shape: Shape) -> int:
        if (word := self._blocks.get(id(value))) is not None:
            if self.originals[word][1] is shape:
                return word
            if type(value) is not tuple and not shape.function:
                raise Misfit  # two names for one object, where the program counts on two objects
        if shape.function:
            if value is not shape.function:
                raise Misfit
            word = self._take(1)
        elif shape.cls == ARRAY:
            word = self._array(value, shape)
        elif type(value) is not shape.cls:
            raise Misfit
        else:
            word = self._sequence(value, shape) if shape.is_sequence else self._object(value, shape)
        self._blocks[id(value)], self.originals[word] = word, (value, shape)
        return word

    def _sequence(self, items: Any, shape: Shape) -> int:
        ints, cell, size = self.arena.ints, shape.items, len(items)
        word = self._take(layout.CAPACITY + 1 + size)
        data = word + layout.CAPACITY + 1
        ints[word + layout.DATA] = self._address(data)
        ints[word + layout.LENGTH] = ints[word + layout.CAPACITY] = size
        classes = set(map(type, items))
        kinds = _BULK.get(classes.pop()) if len(classes) == 1 else None
        if kinds is None or not kinds <= cell.kinds or cell.form is Form.BOXED:
            for position, item in enumerate(items):
                self._put(data + position, item, cell)
        elif kinds != k.NONE:  # which is 0, as the memory already is
            packed = array("d" if kinds == k.FLOAT else "q", items)
            self.arena.bytes[WORD * data : WORD * (data + size)] = packed.tobytes()
        return word

    def _array(self, value: Any, shape: Shape) -> int:
        if not k.is_array(value):
            raise Misfit
        if (value.ndim, k.item_kind(value.dtype)) != (shape.ndim, shape.items.kinds):
            raise Misfit
        numpy = sys.modules["numpy"]
        overlaps = any(
            (shape.written or its.written) and numpy.may_share_memory(value, other)
            for other, its in (self._views if value.base is None else self._arrays)
        )
        if overlaps or (shape.written and not value.flags.writeable):
            raise Misfit
        self._arrays.append((value, shape))
        if value.base is not None:
            self._views.append((value, shape))
        items = numpy.ascontiguousarray(value, "f8" if shape.items.form.is_float else "i8")
        word = self._take(layout.LENGTH + value.ndim)
        if shape.written:
            data = self._take(value.size)
            self.arena.bytes[WORD * data : WORD * (data + value.size)] = items.tobytes()
            address = self._address(data)
        else:
            self._borrowed.append(items)
            address = items.ctypes.data
        for offset, content in enumerate((address, *value.shape), layout.DATA):
            self.arena.ints[word + offset] = content
        return word

    def _object(self, value: Any, shape: Shape) -> int:
        if not shape.inherited.isdisjoint(getattr(value, "__dict__", ())):
            raise Misfit
        if shape.cls is Random:
            self._take(-self._top % 8)  # so that its vectors do not straddle cache lines
        ints, word = self.arena.ints, self._take(shape.size)
        ints[word + layout.ORIGIN] = word
        if shape.cls is Random:
            state = value.getstate()[1]
            start = WORD * (word + layout.STATE)
            self.arena.bytes[start : start + 4 * 624] = array("I", state[:-1]).tobytes()
            ints[word + layout.POSITION], ints[word + layout.PENDING] = 624, state[-1]
        for name, cell, slot in shape.slots():
            if (held := field_value(value, name)) is not MISSING:
                self._put(word + slot, held, cell)
                ints[word + slot + 1] = 1
            elif not cell.optional:
                raise Misfit
        return word


def box(value: Any, strings: dict[str, int]) -> float:
    """Any scalar as a float."""
    kind = k.kind_of(value)
    if kind <= k.FLOATS:
        return float(value) if value == value else float("nan")
    if kind == k.STR:
        return layout.box(layout.STR_TAG, strings.setdefault(value, len(strings)))
    if kind == k.NONE:
        return layout.box(layout.NONE_TAG, 0)
    return layout.box(layout.BOOL_TAG if kind <= k.BOOLS else layout.INT_TAG, int(value))
