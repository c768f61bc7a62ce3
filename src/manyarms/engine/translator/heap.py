"""Objects and sequences in the kernel's memory: allocating, reading, writing and freeing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import attrs

from manyarms.engine import kinds as k
from manyarms.engine import layout
from manyarms.engine.errors import Unsupported
from manyarms.engine.kinds import Form
from manyarms.engine.shapes import ARRAY, Cell, Facts, Shape
from manyarms.engine.translator.emitter import Block, Unreached
from manyarms.engine.translator.scalars import Scalars
from manyarms.engine.translator.values import VOID, Indexed, Record, Site, Value, View


class Heap(Scalars):
    """Memory is taken from `top` upwards. `oldest` is the lowest block that was given a pointer."""

    def __init__(self, facts: Facts) -> None:
        super().__init__(facts)
        self.allocations = 0
        self.escapes = 0
        self._regions: dict[Any, int] = {}

    def region(self, *key: Any) -> int:
        """A number for memory that overlaps no other, which lets LLVM reorder accesses."""
        return self._regions.setdefault(key, len(self._regions) + 1)

    def read(self, base: str, word: str | int, *region: Any, real: bool = False) -> str:
        """A word of memory. A field is read ahead of all the loops that cannot change it.

        LLVM would not do that itself, as it cannot know that the address is safe to read.
        """
        code = f"load_{'float' if real else 'int'}({base}, {word}, {self.region(*region)})"
        for loop in self.loops() if isinstance(word, int) else ():
            if self.is_older(base, loop) and region not in loop.site.events:
                return self.hoist(f"early_{code}", loop)
        return self.let(code).code

    def write(
        self, base: str, word: str | int, code: str | int, *region: Any, real: bool = False
    ) -> None:
        self.happens(region, self.loops())
        store = "store_float" if real else "store_int"
        self.emit(f"{store}({base}, {word}, {code}, {self.region(*region)})")

    def load(self, base: str, word: str | int, cell: Cell) -> Value:
        if cell.problem:
            raise Unsupported(cell.problem)
        if cell.shape and cell.shape.function and not cell.kinds:
            return Value(known=cell.shape.function)
        if not cell.target and cell.kinds in (k.NONE, k.TRUE, k.FALSE):
            return VOID if cell.kinds == k.NONE else self.boolean(cell.kinds == k.TRUE)
        if not cell.kinds and not cell.target:
            self.bail("a value was read before any was stored")
        code = self.read(base, word, cell, real=cell.form.is_float)
        if cell.form is Form.BOOL:
            return self.let(f"{code} != 0", cell.kinds)
        return Value(code, cell.kinds, cell.shape)

    def store(self, base: str, word: str | int, cell: Cell, value: Value) -> None:
        code = self.fit(value, cell)
        self.write(base, word, code, cell, real=cell.form.is_float)

    def fit(self, value: Value, cell: Cell) -> str:
        """Let a cell hold a value, and return the value's code in that cell's form."""
        value = self.concrete(value)
        self.facts.absorb(cell, value.kinds, value.shape)
        return self.convert(value, cell.form)

    def concrete(self, value: Value) -> Value:
        """A value that exists when the kernel runs, and so can be stored."""
        if isinstance(value, Indexed) and value.stored:
            value = value.stored
        if isinstance(value, Record):
            if value.cls is tuple:
                return self.sequence_of(value.site, tuple, list(value.parts.values()))
            shape = self.facts.of_class(value.cls)
            made = self.new_object(shape)
            for name, part in value.parts.items():
                self.set_field(made, name, part)
            return made
        if isinstance(value, View):
            raise Unsupported("keeping a row or slice of an array without copying it")
        if not value.kinds and not value.target:
            raise Unsupported("keeping a function or an iterator")
        return value

    def join(self, arrivals: list[tuple[Block, Value]]) -> Value:
        if not arrivals:
            raise Unreached
        values = [value for _, value in arrivals]
        first = values[0]
        if all(value is first for value in values):
            return first
        records = [value for value in values if isinstance(value, Record)]
        outlines = {(record.cls, *record.parts) for record in records}
        if len(records) == len(values) and len(outlines) == 1:
            pairs = list(zip((block for block, _ in arrivals), records, strict=True))
            parts = {
                name: self.join([(block, record.parts[name]) for block, record in pairs])
                for name in records[0].parts
            }
            return attrs.evolve(records[0], parts=parts)
        # The cell is this pass's own, so only its effect on shapes counts as news.
        cell, name, ready = Cell(), self.name(), []
        for block, value in arrivals:
            with self.inside(block):
                ready.append(self.concrete(value))
        cell.target = next((value.target for value in ready if value.target), None)
        cell.kinds = k.NOTHING.union(*(value.kinds for value in ready))
        for (block, _), value in zip(arrivals, ready, strict=True):
            block.lines.append(f"{name} = {self.fit(value, cell)}")
        return Value(name, cell.kinds, cell.shape)

    def present(self, value: Value) -> tuple[str, Shape]:
        """The address and shape of something that must not be None."""
        value = self.concrete(value)
        if value.shape is None:
            self.mistyped(value)
        assert value.shape
        self.check(not value.kinds or f"{value.code} != 0", "None was used as an object")
        return value.code, value.shape

    def allocate(self, words: str | int) -> str:
        self.allocations += 1
        address = self.let("top").code
        self.emit(f"top = claim(top, {words}, limit)")
        return address

    def new_object(self, shape: Shape) -> Value:
        address = self.allocate(shape.size)
        self.emit(f"clear({address}, {shape.size})")
        return Value(address, target=shape)

    def get_field(self, owner: Value, name: str) -> Value:
        address, shape = self.present(owner)
        cell = self.facts.field(shape, name)
        if cell.optional:
            is_set = self.read(address, shape.slot(name) + 1, cell, "set")
            self.check(f"{is_set} != 0", f".{name} was read before it was set")
        if type(cell.known) is int and not cell.problem:
            return self.literal(cell.known)
        return self.load(address, shape.slot(name), cell)

    def set_field(self, owner: Value, name: str, value: Value) -> None:
        address, shape = self.present(owner)
        cell = self.facts.field(shape, name)
        if cell.problem:
            raise Unsupported(cell.problem)
        self.store(address, shape.slot(name), cell, value)
        self.facts.pin(cell, value.known)
        if cell.optional:
            self.write(address, shape.slot(name) + 1, 1, cell, "set")

    def change(self, address: str, shape: Shape, keeps_pointer: bool) -> None:
        """Note a write to something that already existed."""
        if not shape.written:
            self.facts.learn(shape, "written", self.where())
        if keeps_pointer:
            self.escapes += 1
            self.emit(f"oldest = min(oldest, {address})")

    @contextmanager
    def temporaries(self) -> Iterator[Callable[[], None]]:
        """Yields a function that frees what was allocated since, unless an older block has it."""
        start, allocations, escapes = self.reserve(), self.allocations, self.escapes

        def free() -> None:
            if self.allocations == allocations:
                return
            mark = self.name("mark")
            start.lines.append(f"{mark} = top")
            if self.escapes == escapes:
                self.allocations = allocations
                self.emit(f"top = release({mark})")
                return
            start.lines.append(f"{mark}_oldest = oldest; oldest = limit")
            self.emit(f"if oldest >= {mark}: top = release({mark})")
            self.emit(f"oldest = min(oldest, {mark}_oldest)")

        yield free

    def shape_at(self, site: Site, cls: Any, ndim: int = 0, items: k.Kinds = k.NOTHING) -> Shape:
        site = site.at(cls, ndim, items)
        site.shape = site.shape or Shape(cls, ndim, items=Cell(items))
        return site.shape.root

    def new_sequence(self, shape: Shape, dims: list[str], capacity: str | None = None) -> Value:
        """A sequence whose items are still to be written."""
        if shape.cls == ARRAY:
            header, room = dims, self.size(dims)
        else:
            room = capacity or dims[0]
            header = [dims[0], room]
        address = self.allocate(layout.LENGTH + len(header))
        self.write(address, layout.COPY, 0, "copy")
        self.write(address, layout.DATA, self.allocate(room), shape, layout.DATA)
        for word, code in enumerate(header, layout.LENGTH):
            self.write(address, word, code, shape, word)
        return Value(address, target=shape)

    def size(self, dims: list[str]) -> str:
        size = Value(dims[0] if dims else "1", k.INT)
        for dim in dims[1:]:
            size = self.arithmetic("*", size, Value(dim, k.INT))
        return size.code

    def sequence_of(self, site: Site, cls: type, items: list[Value]) -> Value:
        items = [self.concrete(item) for item in items]
        shape = self.shape_at(site, cls)
        made = self.new_sequence(shape, [str(len(items))])
        data = self.view(made).code
        for position, item in enumerate(items):
            self.store(data, position, shape.root.items, item)
        return made

    def view(self, sequence: Value) -> View:
        """Where a sequence's items are, and how many there are, at this moment."""
        if isinstance(sequence, View):
            return sequence
        address, shape = self.present(sequence)
        if not shape.is_sequence:
            raise Unsupported(f"a {shape.name} used as a sequence")
        words = range(layout.DATA, layout.LENGTH + max(shape.ndim, 1))
        data, *dims = (self.read(address, word, shape, word) for word in words)
        return View(data, target=shape, dims=dims)
