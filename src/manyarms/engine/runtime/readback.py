"""Brings a job's Python objects up to date with a kernel's memory."""

import copy
import ctypes
import sys
from typing import Any

from manyarms.engine import generators
from manyarms.engine.constants import constant_class
from manyarms.engine.model import kinds as k
from manyarms.engine.model import layout, objects
from manyarms.engine.model.kinds import MISSING, Cell, Kind, Shape
from manyarms.engine.model.layout import WORD
from manyarms.engine.runtime import streams
from manyarms.engine.runtime.image import Image
from manyarms.engine.templates import shared_by_all
from manyarms.engine.walking import attributes


class Reader:
    """Builds new Python objects from memory. Its arrays are views of that very memory."""

    def __init__(self, image: Image) -> None:
        self.image, self.arena = image, image.arena
        self.built: dict[int, tuple[Any, Kind]] = {}  # by address

    def get(self, address: int, cell: Cell) -> Any:
        kind: Any = cell.kinds[0].root if cell.kinds else k.UNSET
        if len(cell.kinds) > 1:
            kind = self.image.program.kinds[self.arena.get(address + layout.TAG)]
        if isinstance(kind, k.Singleton):
            return MISSING if kind == k.UNSET else kind.value
        if isinstance(kind, k.Number) and kind.family == "f":
            return kind.cls(self.arena.floats[self.arena.word(address)])
        word = self.arena.get(address)
        if isinstance(kind, k.Number):
            return kind.cls(word)
        return self.image.handles[word] if isinstance(kind, k.Handle) else self.block(word, kind)

    def block(self, address: int, kind: Any) -> Any:
        if address in self.built:
            return self.built[address][0]
        form = None if isinstance(kind, k.Array) else objects.form_of(kind.cls)
        value: Any
        if isinstance(kind, k.Array):
            value = self._array(address, kind)
        elif kind.items:
            value = [] if kind.cls is list else tuple(self._items(address, kind))
        elif form:
            value = form.build(kind.cls, kind.variant, self._parts(address, kind, form.refill))
        else:
            value = self._instance(address, kind)
        self.built[address] = value, kind
        self.fill(value, address, kind)
        return value

    def _instance(self, address: int, shape: Shape) -> Any:
        return generators.blank(shape.cls)

    def _parts(self, address: int, shape: Shape, only_settings: Any = False) -> dict[Any, Any]:
        slots = (slot for slot in shape.slots() if not (only_settings and slot[0][0] == "_"))
        return {name: self.get(address + at, cell) for name, cell, at in slots if not cell.problem}

    def fill(self, value: Any, address: int, kind: Any) -> None:
        if isinstance(kind, k.Array):
            return
        if kind.cls is list:
            value[:] = self._items(address, kind)
        elif form := objects.form_of(kind.cls):
            if form.refill:
                form.refill(value, self._parts(address, kind))
        else:
            if objects.generator_size(kind.cls):
                streams.read_state(self.arena, address, value)
            for name, held in self._parts(address, kind).items():
                if held is not MISSING:
                    object.__setattr__(value, name, held)

    def _items(self, address: int, shape: Shape) -> list[Any]:
        arena, cell = self.arena, shape.items
        assert cell
        data, size = arena.get(address + layout.DATA), arena.get(address + layout.LENGTH)
        if cell.kinds in ((k.FLOAT,), (k.INT,)):
            words = arena.floats if cell.kinds == (k.FLOAT,) else arena.ints
            return words[arena.word(data) : arena.word(data) + size].tolist()
        return [self.get(at, cell) for at in range(data, data + size * cell.size, cell.size)]

    def _memory(self, start: int) -> tuple[Any, bool]:
        """The bytes for the arrays of a buffer, and whether they are Python's own new copy."""
        buffer = self.image.buffers.get(start)
        if buffer and not buffer.is_copy:
            return _bytes_at(start, buffer.size, buffer.owner), False
        return self.arena.span(start, self.arena.get(start - WORD)), False

    def _array(self, address: int, kind: k.Array) -> Any:
        first = self.arena.word(address + layout.DATA)
        data, start, flags, *sizes = self.arena.ints[first : first + 3 + 2 * kind.ndim].tolist()
        memory, is_own = self._memory(start)
        cls = constant_class() if flags & layout.CONSTANT else sys.modules["numpy"].ndarray
        dims, strides = sizes[: kind.ndim], sizes[kind.ndim :]
        made = cls(dims, kind.item.cls, memory, data - start if all(dims) else 0, strides)
        if not flags & (layout.WRITEABLE | layout.LENT * is_own):
            made.flags.writeable = False
        return made


class Readback(Reader):
    """Objects that the job began with are changed in place; those that the kernel made are built.

    A template is never written to. What a copy shares with it is built anew, as Python's copy was.
    """

    def __init__(self, image: Image) -> None:
        super().__init__(image)
        self._kept = {at: each for at, each in image.originals.items() if not each.frozen}
        self.built = {at: (each.value, each.kind) for at, each in self._kept.items()}
        self._copies: dict[int, Any] = {}  # of buffers, by start
        self._unfinished: list[tuple[Any, Any, Shape]] = []

    def run(self) -> None:
        for buffer in self.image.buffers.values():
            if buffer.is_copy and not buffer.frozen and buffer.owner.flags.writeable:
                ctypes.memmove(buffer.source, buffer.start, buffer.size)
        for address, each in reversed(self._kept.items()):  # a dict is filled from its lists
            if isinstance(each.kind, Shape) and each.kind.written:
                self.fill(each.value, address, each.kind)
        if self._unfinished:
            self._copy_the_rest()

    def _instance(self, address: int, shape: Shape) -> Any:
        if objects.generator_size(shape.cls):
            return generators.blank(shape.cls)
        value = object.__new__(shape.cls)
        if origin := self.arena.get(address + layout.ORIGIN):
            self._unfinished.append((value, self.image.originals[origin].value, shape))
        return value

    def _copy_the_rest(self) -> None:
        """The attributes that the kernel never saw, which may refer to objects that it did."""
        memo = shared_by_all()
        for address, each in self.image.originals.items():
            if each.frozen:
                latest = self.arena.get(address + layout.COPY) or address
                if latest in self.built:
                    memo[id(each.value)] = self.built[latest][0]
        for value, original, shape in self._unfinished:
            for name, held in attributes(original).items():
                if name not in shape.fields or shape.fields[name].problem:
                    object.__setattr__(value, name, copy.deepcopy(held, memo))

    def _memory(self, start: int) -> tuple[Any, bool]:
        buffer = self.image.buffers.get(start)
        if buffer and not buffer.frozen:
            return _bytes_at(buffer.source, buffer.size, buffer.owner), False
        if start not in self._copies:
            self._copies[start] = sys.modules["numpy"].array(super()._memory(start)[0])
        return self._copies[start], True


class _Memory:
    """Shows NumPy some bytes, and keeps their owner alive."""

    def __init__(self, start: int, size: int, base: Any) -> None:
        self.base = base
        self.__array_interface__ = {"data": (start, False), "shape": (size,), "typestr": "|u1"}


def _bytes_at(start: int, size: int, owner: Any = None) -> Any:
    return sys.modules["numpy"].asarray(_Memory(start, size, owner))
