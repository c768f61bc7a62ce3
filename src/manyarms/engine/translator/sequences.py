"""Lists, tuples and arrays: indexing, iterating, growing and copying."""

from collections.abc import Callable
from random import Random

from manyarms.engine import kinds as k
from manyarms.engine import layout
from manyarms.engine.errors import Unsupported
from manyarms.engine.kinds import Form
from manyarms.engine.library import arrays
from manyarms.engine.shapes import ARRAY, RANGE_FIELDS, Shape, copies_itself
from manyarms.engine.translator.emitter import Exit, Test
from manyarms.engine.translator.heap import Heap
from manyarms.engine.translator.values import VOID, Indexed, Record, Stream, Value, View


class Sequences(Heap):
    def truth(self, value: Value) -> Test:
        if value.is_scalar:
            return self.scalar_truth(value)
        if isinstance(value, Record) and value.cls is tuple:
            return bool(value.parts)
        if value.container in (list, tuple):
            return self.scalar_truth(
                self.branch(
                    self.is_kind(value, k.NONE),
                    lambda: self.boolean(False),
                    lambda: self.boolean(f"{self.view(value).dims[0]} > 0"),
                )
            )
        cls = value.container
        if not isinstance(cls, type) or hasattr(cls, "__bool__") or hasattr(cls, "__len__"):
            raise Unsupported("the truth of this object")
        return not value.kinds or f"{value.code} != 0"

    def indexed(self, value: Value) -> Indexed:
        """Anything that has a length and items."""
        if isinstance(value, Indexed):
            return value
        if isinstance(value, Stream):
            raise Unsupported("a generator expression in zip() or used as a sequence")
        if value.container is range:
            bounds = [self.get_field(value, name) for name in RANGE_FIELDS]
            return self.indexed(self.apply(range, *bounds))
        value = value if isinstance(value, View) else self.concrete(value)
        view = self.view(value)
        assert view.shape
        fixed = not view.shape.resized

        def now() -> View:
            return view if fixed else self.view(value)

        return Indexed(
            length=lambda: now().dims[0], item=lambda at: self._item(now(), at.code), fixed=fixed
        )

    def _item(self, view: View, position: str) -> Value:
        assert view.shape
        if len(view.dims) == 1:
            return self.load(view.code, position, view.shape.items)
        return View(self.row_address(view, position), target=view.shape, dims=view.dims[1:])

    def row_address(self, view: View, row: str) -> str:
        return self.let(f"{view.code} + {layout.WORD} * {row} * {self.size(view.dims[1:])}").code

    def position(self, sequence: Value, index: Value, length: str) -> Value:
        """A checked index, counted from the start."""
        if sequence.is_array and index.kinds & k.BOOLS:
            raise Unsupported("a boolean as an array's index")
        if index.is_array or index.container is list:
            raise Unsupported("a mask or a list as an index")
        code, reason = self.index(index), self.reason("an index was out of range")
        if index.counts:
            loop, stop = index.counts
            every_turn = self.loops()[-1:] == [loop] and self.conditions == loop.conditions
            fixed = self.is_older(stop, loop) and self.is_older(length, loop)
            if every_turn and fixed and "jump" not in loop.site.events:
                # One check for the whole loop, which is then free to vectorise.
                self.hoist(f"check({stop} <= {length}, {reason})", loop)
                return index
            if stop == length:
                return index
        return self.let(f"position({code}, {length}, {reason})", k.INT)

    def get_item(self, sequence: Value, index: Value) -> Value:
        if sequence.is_array and isinstance(index, Record):
            for part in index.parts.values():
                sequence = self.get_item(sequence, part)
            return sequence
        if isinstance(sequence, Record) and type(index.known) is int:
            parts = list(sequence.parts.values())
            if sequence.cls is tuple and -len(parts) <= index.known < len(parts):
                return parts[index.known]
        items = self.reusable(sequence)
        return items.item(self.position(sequence, index, items.length()))

    def reusable(self, sequence: Value) -> Indexed:
        items = self.indexed(sequence)
        if items.loop is not None:
            raise Unsupported("an iterator used as a sequence")
        return items

    def set_item(self, sequence: Value, index: Value, value: Value) -> None:
        if sequence.is_array and isinstance(index, Record) and index.parts:
            *leading, index = index.parts.values()
            for part in leading:
                sequence = self.get_item(sequence, part)
        if sequence.container not in (list, ARRAY) and not sequence.is_none:
            raise Unsupported("assigning to an item of this object")
        view = self.view(sequence)
        assert view.shape
        if len(view.dims) > 1:
            self.apply(arrays.assign, self.get_item(view, index), value)
            return
        position = self.position(sequence, index, view.dims[0])
        value = self.cast(value, view.shape) if view.is_array else self.concrete(value)
        self.change(sequence.code, view.shape, keeps_pointer=value.target is not None)
        self.store(view.code, position.code, view.shape.root.items, value)

    def cast(self, value: Value, array: Shape) -> Value:
        """A number as an array stores it."""
        if not value.kinds & k.NUMBERS:
            self.mistyped(value)
        cast = {Form.FLOAT: float, Form.INT: int, Form.BOOL: bool}[array.items.form]
        return Value(self.apply(cast, value).code, array.items.kinds)

    def resize(self, sequence: Value, length: str, fresh: bool = False) -> None:
        """Set a list's length. The caller writes any new items."""
        address, shape = self.present(sequence)
        data, capacity = (self.read(address, w, shape, w) for w in (layout.DATA, layout.CAPACITY))
        with self.inside(self.reserve(f"if rarely({length} > {capacity}):")):
            room = self.let(f"2 * {length}").code
            moved = self.allocate(room)
            self.emit(f"move({moved}, {data}, {capacity})")
            self.write(address, layout.DATA, moved, shape, layout.DATA)
            self.write(address, layout.CAPACITY, room, shape, layout.CAPACITY)
            if not fresh:
                self.change(address, shape, keeps_pointer=True)
                self.facts.learn(shape, "resized")
        self.write(address, layout.LENGTH, length, shape, layout.LENGTH)

    def collect(self, source: Value, cls: object) -> Value:
        """A new list, tuple or one-dimensional array of what an iterable gives."""
        if isinstance(source, Stream):
            count = source.count
        else:
            source = self.indexed(source)
            count = source.length() if source.fixed else None
        site, start, filled = self.site("collect"), self.reserve(), self.let("0").code
        made: list[Value] = []

        def begin(items: k.Kinds) -> None:
            with self.inside(start):
                shape = self.shape_at(site, cls, cls == ARRAY, items)
                made.append(self.new_sequence(shape, [count or "0"], count or "8"))

        def add(item: Value) -> None:
            item = self.concrete(item)
            if cls == ARRAY:  # whose type is known only now
                item = Value(item.code, k.numpy_kind(item.kinds))
                begin(item.kinds)
            if count is None:
                self.resize(made[0], f"({filled} + 1)", fresh=True)
            self.store(self.view(made[0]).code, filled, self.present(made[0])[1].items, item)
            self.emit(f"{filled} += 1")

        if cls != ARRAY:
            begin(k.NOTHING)
        self.each(source, add)
        if not made:
            self.bail("an array could not be filled")
        return made[0]

    def consume(self, iterable: Indexed | Stream) -> None:
        if iterable.loop is not None:
            if iterable.used or iterable.loop != self.innermost_loop:
                raise Unsupported("an iterator that is read in more than one place")
            iterable.used = True

    def each(self, iterable: Value, body: Callable[[Value], None]) -> None:
        """Emit a loop around `body`."""
        if isinstance(iterable, Stream):
            self.consume(iterable)
            iterable.each(body)
            return
        items = self.indexed(iterable)
        self.consume(items)
        counter = self.let("-1").code

        def turn(loop: Exit) -> None:
            self.emit(f"{counter} += 1")
            length = items.length()
            self.leave(loop, f"{counter} >= {length}")
            position = self.let(counter, k.INT)
            position.counts = loop, length
            body(items.item(position))

        self.enclose(turn, repeat=True)

    def deep_copy(self, value: Value, since: str | None = None) -> Value:
        """As `copy.deepcopy`, except that what never changes is shared."""
        value = self.concrete(value)
        shape = value.shape
        for part in shape.reachable() if shape else ():
            if copies_itself(part.cls):
                raise Unsupported(f"copying a {part.name}, which has its own way to be copied,")
        if shape is None or not shape.changes():
            return value
        since = since or self.let("top").code

        def copy_once() -> Value:
            earlier = Value(self.read(value.code, layout.COPY, "copy"), target=shape)
            return self.branch(
                f"{earlier.code} >= {since}", lambda: earlier, lambda: self._copy(value, since)
            )

        return self.branch(self.is_kind(value, k.NONE), lambda: VOID, copy_once)

    def _copy(self, value: Value, since: str) -> Value:
        shape = value.shape
        assert shape
        if shape.is_sequence:
            old = self.view(value)
            made = self.new_sequence(shape, old.dims)
            new = self.view(made)
            self.emit(f"move({new.code}, {old.code}, {self.size(old.dims)})")

            def copy_item(at: Value) -> None:
                item = self.deep_copy(self._item(new, at.code), since)
                self.store(new.code, at.code, shape.items, item)

            if shape.items.shape and shape.items.shape.changes():
                self.each(Indexed(length=lambda: new.dims[0], item=lambda at: at), copy_item)
        elif shape.cls is Random:
            raise Unsupported("a generator kept in a field")
        else:
            made = Value(self.allocate(shape.size), target=shape)
            self.emit(f"move({made.code}, {value.code}, {shape.size})")
            for name, cell in list(shape.fields.items()):
                if cell.shape and cell.shape.changes():
                    # A field that is not set holds 0, as one that is None does.
                    kinds = k.NONE if cell.optional else cell.kinds
                    part = Value(self.read(made.code, shape.slot(name), cell), kinds, cell.shape)
                    self.write(made.code, shape.slot(name), self.deep_copy(part, since).code, cell)
        self.write(value.code, layout.COPY, made.code, "copy")
        self.escapes += 1
        self.emit(f"oldest = min(oldest, {value.code})")
        return made
