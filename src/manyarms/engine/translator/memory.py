"""Objects and lists in the kernel's memory: making, reading, writing and freeing them.

Memory is taken from TOP upwards. A call that returns only numbers gives back what it took, unless
it stored a pointer in an older block: OLDEST is the lowest block that was given one. An object that
is never stored anywhere goes on the stack instead, where LLVM takes it apart into registers.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType, MethodType
from typing import Any

import attrs

from manyarms.engine.errors import Unsupported
from manyarms.engine.ir import nodes as n
from manyarms.engine.ir.builder import RARELY
from manyarms.engine.ir.nodes import BIT, INT, POINTER, Word
from manyarms.engine.model import kinds as k
from manyarms.engine.model import layout
from manyarms.engine.model.kinds import Cell, Shape
from manyarms.engine.translator import unions
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.values import Deferred, Method, Record, Site, Value

_STACK_ITEMS = 32
_HUGE = 1 << 56  # items, which no memory holds


def literal(t: Translation, value: Any) -> Value:
    """A number or a text that translation knows."""
    if type(value) is str:
        return Value((k.TEXT,), Word(INT, t.texts.setdefault(value, len(t.texts))), known=value)
    kind = k.number(type(value))
    assert kind
    plain = {"b": bool, "f": float}.get(kind.family, int)(value)
    return Value((kind,), Word(kind.type, plain), known=value)


def allocate(t: Translation, size: Word | int) -> Word:
    code, size = t.code, size if isinstance(size, Word) else Word(INT, size)
    t.effects.allocations += 1
    top = code.load(POINTER, t.heap, layout.TOP, "top")
    limit = code.load(INT, t.heap, layout.LIMIT, "roots", field=True)
    code.add(n.Check(size.below(limit - code.to_int(top)), layout.OUT_OF_MEMORY))
    code.store(top + size, t.heap, layout.TOP, "top")
    return top


@contextmanager
def temporaries(t: Translation) -> Iterator[Callable[[], None]]:
    """Yields a function that frees what was allocated since, unless an older block has it."""
    code, start, before = t.code, t.code.reserve(), attrs.evolve(t.effects)

    def free() -> None:
        # What this call keeps, no caller could free unless it has allocated something too.
        made, t.effects.allocations = t.effects.allocations - before.allocations, before.allocations
        stored, t.effects.kept = t.effects.kept - before.kept, before.kept
        if made <= stored:  # most likely there is nothing to free
            return
        with code.inside(start):
            mark = code.load(POINTER, t.heap, layout.TOP, "top")
        if t.effects.pointer_stores > before.pointer_stores:
            with code.inside(start):
                oldest = code.load(POINTER, t.heap, layout.OLDEST, "oldest")
                code.store(mark, t.heap, layout.OLDEST, "oldest")
            kept = code.load(POINTER, t.heap, layout.OLDEST, "oldest").below(mark)
            mark = code.select(kept, code.load(POINTER, t.heap, layout.TOP, "top"), mark)
            holds_pointer(t, oldest)
        code.add(n.Fence())  # other regions will use the same memory
        code.store(mark, t.heap, layout.TOP, "top")

    yield free


def holds_pointer(t: Translation, block: Word) -> None:
    t.effects.pointer_stores += 1
    oldest = t.code.load(POINTER, t.heap, layout.OLDEST, "oldest")
    t.code.store(t.code.select(block.below(oldest), block, oldest), t.heap, layout.OLDEST, "oldest")


def change(t: Translation, owner: Value, given: Value | None = None) -> None:
    """Note a write to something that already existed."""
    if not owner.kind.written:
        t.facts.learn(owner.kind, "written", t.where())
    if given is not None and any(kind.type is POINTER for kind in given.kinds):
        t.effects.kept += 1
        holds_pointer(t, concrete(t, owner).word)


def settled(t: Translation, value: Value) -> Value:
    """A value that may be given a name, or used twice."""
    return _made(t, value) if isinstance(value, Deferred) and value.fleeting else value


def _made(t: Translation, value: Deferred) -> Value:
    if value.made is None:
        with t.code.inside(value.place):
            value.made = value.make()
    return value.made


def concrete(t: Translation, value: Value) -> Value:
    """A value that is in registers and on the heap, and so can be stored."""
    while isinstance(value, Deferred):
        value = _made(t, value)
    if isinstance(value, Method) and isinstance(function := value.function.known, FunctionType):
        parts = {"receiver": value.receiver}
        value = Record(form=MethodType, parts=parts, site=t.site("method"), variant=function)
    if isinstance(value, Record):
        shape = shape_at(value.site, value.form, value.variant)
        return new_object(t, shape, {name: concrete(t, part) for name, part in value.parts.items()})
    if not value.kinds:
        raise Unsupported("keeping a lambda, a nested function or an iterator")
    if value.home:
        t.facts.learn(value.home, "outlives")
    return value


def load(t: Translation, cell: Cell, base: Word, offset: int = 0, field: bool = False) -> Value:
    if cell.problem:
        raise Unsupported(cell.problem)
    if not cell.kinds:
        t.fail("a value was read before any was stored")
    type_, bits, tag = unions.storage(cell.kinds), None, None
    if type_ is POINTER and len(cell.kinds) == 1:
        bits = t.code.load_object(base, offset, cell, field)
    elif type_ is not None:
        bits = t.code.load(INT if type_ is BIT else type_, base, offset, cell, field)
        bits = t.code.from_int(bits, BIT) if type_ is BIT else bits
    if len(cell.kinds) > 1:
        tag = t.code.load(INT, base, offset + layout.TAG, (cell, "tag"), field)
    return unions.held(cell.kinds, bits, tag)


def store(
    t: Translation, cell: Cell, base: Word, offset: int, value: Value, fresh: bool = False
) -> None:
    if cell.problem:
        raise Unsupported(cell.problem)
    value = concrete(t, value)
    if any(isinstance(kind, k.Handle) and kind.fleeting for kind in value.kinds):
        raise Unsupported(f"keeping {value.description} that was made from arrays")
    t.facts.absorb(cell, value.kinds)
    put(t, cell, base, offset, value, fresh)


def put(t: Translation, cell: Cell, base: Word, offset: int, value: Value, fresh: bool) -> None:
    """Store a concrete value in a cell that can hold it."""
    if (type_ := unions.storage(cell.kinds)) is not None:
        bits = unions.bits_as(t, value, INT if type_ is BIT else type_)
        t.code.store(bits, base, offset, cell, fresh)
    if len(cell.kinds) > 1:
        t.code.store(unions.tag_of(t, value), base, offset + layout.TAG, (cell, "tag"), fresh)


def shape_at(site: Site, cls: type, variant: Any = None) -> Shape:
    """The shape of the containers that are made at one place."""
    site = site.at(cls, variant)
    has_items = cls is list or (cls is tuple and variant is None)
    site.shape = site.shape or Shape(cls, variant, Cell() if has_items else None)
    return site.shape.root


def new_object(
    t: Translation, shape: Shape, parts: dict[Any, Value], site: Site | None = None
) -> Value:
    """An object with these fields set. With a site, it may go on the stack."""
    parts = {name: concrete(t, part) for name, part in parts.items()}
    for name in parts:
        t.facts.field(shape, name)
    home = None if site is None or site.outlives else site
    address = t.code.scratch(shape.size) if home else allocate(t, shape.size)
    t.code.store(n.NULL, address, layout.COPY, "copy", fresh=True)
    t.code.store(n.ZERO, address, layout.ORIGIN, "origin", fresh=True)
    for name, cell, offset in shape.root.slots():
        store(t, cell, address, offset, parts.get(name, Value((k.UNSET,))), fresh=True)
        if name in parts:
            t.facts.pin(cell, parts[name].known)
    return Value((shape.root,), address, home=home)


def peek_field(t: Translation, owner: Value, name: Any) -> Value:
    """What a field holds, which may be UNSET."""
    cell = t.facts.field(owner.kind, name)
    if not cell.kinds and not cell.problem:
        return Value((k.UNSET,))
    return load(t, cell, owner.word, owner.kind.offset(name), field=True)


def get_field(t: Translation, owner: Value, name: Any) -> Value:
    value = unions.assigned(t, peek_field(t, owner, name), f".{name}", AttributeError)
    known = owner.kind.fields[name].known
    return literal(t, known) if type(known) in (bool, int, str) else value


def set_field(t: Translation, owner: Value, name: Any, value: Value) -> None:
    value, cell = concrete(t, value), t.facts.field(owner.kind, name)
    if name == k.HASH_TABLE:
        holds_pointer(t, concrete(t, owner).word)
    else:
        change(t, owner, value)
    store(t, cell, owner.word, owner.kind.offset(name), value)
    t.facts.pin(cell, value.known)


def _header(t: Translation, sequence: Value, offset: int) -> Word:
    type_ = POINTER if offset == layout.DATA else INT
    return t.code.load(type_, sequence.word, offset, (sequence.kind, offset), field=True)


def length(t: Translation, sequence: Value) -> Word:
    if type(sequence.known) is tuple:
        return Word(INT, len(sequence.known))
    return _header(t, sequence, layout.LENGTH)


def item_address(t: Translation, sequence: Value, position: Word) -> Word:
    size: int = sequence.kind.items.size
    return _header(t, sequence, layout.DATA) + position * size


def new_sequence(
    t: Translation, shape: Shape, size: Word, site: Site | None = None, spare: int = 0
) -> Value:
    """A list or tuple whose items are still to be written. With a site, it may go on the stack."""
    code, room = t.code, size + spare
    assert shape.items
    small = size.code is None and room.constant <= _STACK_ITEMS
    if home := site if site and small and not (site.outlives or shape.resized) else None:
        address = code.scratch(layout.SEQUENCE_SIZE)
        data = code.scratch(room.constant * shape.items.size)
    else:
        t.check(size.below(_HUGE), "a list was too long")
        address = allocate(t, room * shape.items.size + layout.SEQUENCE_SIZE)
        data = address + layout.SEQUENCE_SIZE
    code.store(n.NULL, address, layout.COPY, "copy", fresh=True)
    for offset, word in ((layout.DATA, data), (layout.LENGTH, size), (layout.CAPACITY, room)):
        code.store(word, address, offset, (shape, offset), fresh=True)
    return Value((shape,), address, home=home)


def sequence_of(t: Translation, site: Site, cls: type, items: list[Value]) -> Value:
    items = [concrete(t, item) for item in items]
    made = new_sequence(t, shape_at(site, cls), Word(INT, len(items)), site)
    for position, item in enumerate(items):
        store(t, made.kind.items, item_address(t, made, Word(INT, position)), 0, item, fresh=True)
    return made


def resize(t: Translation, sequence: Value, size: Word) -> None:
    """Set a list's length. The caller writes any new items."""
    code, shape, address = t.code, sequence.kind, concrete(t, sequence).word
    capacity = _header(t, sequence, layout.CAPACITY)
    with code.when(size > capacity, RARELY):
        room = size * 2 + 4
        moved = allocate(t, room * shape.items.size)
        t.effects.allocations -= 1  # it is freed only along with the list itself
        code.move(moved, _header(t, sequence, layout.DATA), capacity * shape.items.size)
        code.store(moved, address, layout.DATA, (shape, layout.DATA))
        code.store(room, address, layout.CAPACITY, (shape, layout.CAPACITY))
        holds_pointer(t, address)
    code.store(size, address, layout.LENGTH, (shape, layout.LENGTH))
