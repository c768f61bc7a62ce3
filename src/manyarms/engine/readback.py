"""Brings a job's Python objects up to date with a kernel's memory."""

import copy
import sys
from random import Random
from typing import Any

from manyarms.engine import kinds as k
from manyarms.engine import layout
from manyarms.engine.image import Image
from manyarms.engine.kinds import Form
from manyarms.engine.layout import WORD
from manyarms.engine.seeding import reseed
from manyarms.engine.shapes import ARRAY, RANGE_FIELDS, Cell, Shape


def unbox(boxed: float, strings: list[str]) -> Any:
    if boxed == boxed:
        return boxed
    tag, payload = layout.unbox(boxed)
    if tag == layout.STR_TAG:
        return strings[payload]
    values = {layout.INT_TAG: payload, layout.BOOL_TAG: bool(payload), layout.NONE_TAG: None}
    return values.get(tag, boxed)


class Readback:
    """Objects that the job began with are changed in place; those the kernel made are built."""

    def __init__(self, image: Image) -> None:
        self._arena, self._originals = image.arena, image.originals
        self._strings = list(image.strings)
        self._objects = {word: value for word, (value, _) in image.originals.items()}

    def run(self) -> None:
        for word, (value, shape) in self._originals.items():
            if shape.written:
                self._fill(value, word, shape)

    def _get(self, word: int, cell: Cell) -> Any:
        form = cell.form
        value: Any = self._arena.ints[word]
        if cell.shape:
            return self._block(self._arena.word(value), cell.shape) if value else None
        if form.is_float:
            value = unbox(self._arena.floats[word], self._strings)
        elif form is not Form.INT:
            value = bool(value) if form is Form.BOOL else None
        if cell.kinds & k.NUMPY and not k.kind_of(value) <= cell.kinds:
            return sys.modules["numpy"].array(value)[()]
        return value

    def _block(self, word: int, shape: Shape) -> Any:
        if word in self._objects:
            return self._objects[word]
        value: Any
        if shape.cls == ARRAY:
            value = self._array(word, shape).astype(next(iter(shape.items.kinds)))
        elif shape.is_sequence:
            value = shape.cls(self._items(word, shape))
        elif shape.cls is range:
            value = range(*[self._arena.ints[word + shape.slot(name)] for name in RANGE_FIELDS])
        else:
            origin = self._arena.ints[word + layout.ORIGIN]
            value = self._copy(origin, shape) if origin else object.__new__(shape.cls)
            self._fill(value, word, shape, everything=True)
        self._objects[word] = value
        return value

    def _copy(self, origin: int, shape: Shape) -> Any:
        """A deep copy of the attributes that the kernel never touches."""
        original = self._originals[origin][0]
        touched = [getattr(original, name, None) for name in shape.fields]
        return copy.deepcopy(original, {id(value): value for value in touched})

    def _fill(self, value: Any, word: int, shape: Shape, everything: bool = False) -> None:
        if shape.cls == ARRAY:
            value[...] = self._array(word, shape)
        elif shape.cls is list:
            value[:] = self._items(word, shape)
        elif shape.cls is Random:
            self._generator(value, word)
        for name, cell, slot in shape.slots():
            is_set = not cell.optional or self._arena.ints[word + slot + 1]
            if is_set and (everything or cell.written):
                object.__setattr__(value, name, self._get(word + slot, cell))

    def _items(self, word: int, shape: Shape) -> list[Any]:
        arena, cell = self._arena, shape.items
        start = arena.word(arena.ints[word + layout.DATA])
        stop = start + arena.ints[word + layout.LENGTH]
        if cell.kinds in (k.FLOAT, k.INT):
            return (arena.floats if cell.kinds == k.FLOAT else arena.ints)[start:stop].tolist()
        if cell.form is Form.NONE:
            return [None] * (stop - start)
        if cell.kinds <= k.BOOL and not cell.target:
            return list(map(bool, arena.ints[start:stop]))
        return [self._get(item, cell) for item in range(start, stop)]

    def _array(self, word: int, shape: Shape) -> Any:
        arena, first = self._arena, word + layout.LENGTH
        dims = arena.ints[first : first + shape.ndim].tolist()
        dtype = "f8" if shape.items.form.is_float else "i8"
        offset = arena.ints[word + layout.DATA] - arena.base
        return sys.modules["numpy"].ndarray(dims, dtype, arena.bytes, offset)

    def _generator(self, rng: Random, word: int) -> None:
        ints, spare = self._arena.ints, rng.getstate()[2]
        pending = ints[word + layout.PENDING]
        if pending == layout.SEED_PENDING:
            reseed(rng, *ints[word + layout.KEY : word + layout.KEY + 3])
        elif pending == layout.NOTHING_PENDING:
            start = WORD * (word + layout.STATE)
            state = self._arena.bytes[start : start + 4 * 624].cast("I")
            rng.setstate((3, (*state.tolist(), ints[word + layout.POSITION]), spare))
