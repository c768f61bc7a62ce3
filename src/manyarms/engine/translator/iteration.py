"""Going through the items of anything, and collecting them in a list."""

from typing import Any

from manyarms.engine.errors import Unsupported
from manyarms.engine.ir.nodes import INT, ZERO, Word
from manyarms.engine.model import kinds as k
from manyarms.engine.translator import flow, memory, operators, scalars
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.values import (
    UNKNOWN,
    Body,
    Exit,
    Indexed,
    Iterable,
    Local,
    Record,
    Stream,
    Value,
    integer,
    is_tuple,
)


def range_length(t: Translation, bounds: Record) -> Word:
    start, stop, step = (part.word for part in bounds.items)
    if all(word.code is None for word in (start, stop, step)):
        return Word(INT, len(range(start.constant, stop.constant, step.constant)))
    distance = stop if start.constant == 0 else scalars.checked(t, "-", stop, start)
    if step.constant == 1:
        return t.code.larger(distance, ZERO)
    ahead = t.code.select(step > 0, distance > 0, distance < 0)
    inside = distance - t.code.select(step > 0, Word(INT, 1), -1)
    return t.code.select(ahead, t.code.op("sdiv", INT, inside, step) + 1, 0)


def iterable(t: Translation, value: Value) -> Iterable:
    """A way through a value of one kind."""
    value = memory.settled(t, value)
    if isinstance(value, Iterable):
        return value
    if isinstance(value, Record) and value.form is range:
        count, (start, _, step) = range_length(t, value), value.items
        item = lambda at: integer(at * step.word + start.word)  # noqa: E731
        return Indexed(length=lambda: count, item=item, once=False)
    if is_tuple(value):
        size, value = len(value.parts), memory.sequence_of(t, t.site("all"), tuple, value.items)
        return _of_sequence(t, value, Word(INT, size))
    if isinstance(value.kind, k.Shape) and value.kind.items:
        return _of_sequence(t, value, None if value.kind.resized else memory.length(t, value))
    if value.kind == k.NONE or isinstance(value.kind, k.Number):
        t.fail(scalars.WRONG_TYPE)
    if (found := operators.special(t, value, "__iter__")) is None:
        raise Unsupported(f"a loop over {value.description}")
    return iterable(t, found)


def _of_sequence(t: Translation, sequence: Value, size: Word | None) -> Indexed:
    return Indexed(
        length=lambda: memory.length(t, sequence) if size is None else size,
        item=lambda at: memory.load(t, sequence.kind.items, memory.item_address(t, sequence, at)),
        fixed=size is not None,
        once=False,
    )


def consume(t: Translation, items: Iterable) -> None:
    if items.once:
        if items.used or items.loop is not t.code.loop:
            raise Unsupported("an iterator that is read in more than one place")
        items.used = True


def each(t: Translation, source: Value, body: Body, assigned: list[Local]) -> None:
    """Emit a loop around `body`, which assigns those locals."""
    frames, node = list(t.frames), t.frame.node

    def turn(item: Value) -> None:
        """The body belongs to the code that asked for the loop, wherever the items come from."""
        producer, t.frames = t.frames, list(frames)
        node_there, t.frame.node = t.frame.node, node
        try:
            body(item)
        finally:
            t.frame.node, t.frames = node_there, producer

    def through(source: Value) -> None:
        items = iterable(t, source)
        consume(t, items)
        if isinstance(items, Stream):
            items.each(turn, assigned)
        elif isinstance(items, Indexed) and items.fixed:
            flow.loop(t, items.length(), assigned, lambda at: turn(items.item(at)))
        else:
            flow.enclose(t, lambda end: _while_there_are_more(t, items, turn, assigned, end))

    if k.UNKNOWN in source.kinds:
        flow.loop(t, t.code.register(INT), assigned, lambda _: turn(UNKNOWN))
    else:
        flow.split(t, source, through)


def _while_there_are_more(
    t: Translation, items: Any, body: Body, assigned: list[Local], end: Exit
) -> None:
    def turn(at: Word) -> None:
        with t.code.when(at >= items.length()):
            t.leave(end)
        body(items.item(at))

    flow.loop(t, None, assigned, turn)


def count_of(items: Iterable) -> Word | None:
    """How many items there will be, if that is known before the first."""
    if isinstance(items, Stream):
        return items.count
    return items.length() if isinstance(items, Indexed) and items.fixed else None


def collect(t: Translation, source: Value, cls: type) -> Value:
    """A new list or tuple of what an iterable gives."""
    site = t.site("collected")

    def gather(source: Value) -> Value:
        items = iterable(t, source)
        count, filled = count_of(items), t.code.variable(INT, ZERO)
        size, spare = (ZERO, 8) if count is None else (count, 0)
        made = memory.new_sequence(t, memory.shape_at(site, cls), size, site, spare)

        def add(item: Value) -> None:
            item, at = memory.concrete(t, item), filled.get()
            if count is None:
                memory.resize(t, made, at + 1)
            memory.store(t, made.kind.items, memory.item_address(t, made, at), 0, item, fresh=True)
            filled.set(at + 1)

        each(t, items, add, [])
        return made

    return flow.split(t, source, gather)


def unpack(t: Translation, source: Value, count: int) -> list[Value]:
    """The items of something that must have just this many."""

    def parts(source: Value) -> Value:
        if is_tuple(source):
            t.check(Word(INT, len(source.parts)).equals(count), "the wrong number of values came")
            return t.tuple_of(source.items)
        items = iterable(t, source)
        if not isinstance(items, Indexed):
            return parts(collect(t, items, list))
        consume(t, items)
        t.check(items.length().equals(count), "the wrong number of values came")
        return t.tuple_of([items.item(Word(INT, at)) for at in range(count)])

    if k.UNKNOWN in source.kinds:
        return [UNKNOWN] * count
    record = flow.split(t, source, parts)
    assert isinstance(record, Record)
    return record.items
