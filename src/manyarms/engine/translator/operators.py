"""Operators, truth and subscripts: each finds the code for the kinds that it is given."""

import ast
import operator
from functools import lru_cache
from types import FunctionType
from typing import Any

from manyarms.engine.errors import Unsupported
from manyarms.engine.ir import nodes as n
from manyarms.engine.ir.nodes import BIT, NO, POINTER, YES, Word
from manyarms.engine.model import kinds as k
from manyarms.engine.model.kinds import MISSING
from manyarms.engine.model.program import FROM_THE_END
from manyarms.engine.translator import escapes, flow, memory, registry, scalars, unions
from manyarms.engine.translator.attributes import get_attribute, member
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.instances import compared_fields
from manyarms.engine.translator.symbols import Operator
from manyarms.engine.translator.values import Iterable, Record, Value, boolean, is_tuple


def special(t: Translation, owner: Value, name: str, *arguments: Value) -> Value | None:
    """The result of a special method; None if there is none, or if it gives NotImplemented."""
    found = MISSING if owner.cls is None else member(t, owner.cls, name)
    if isinstance(owner.kind, k.Handle) and owner.kind != k.TEXT and found is not MISSING:
        return escapes.ask(t, found, owner, *arguments)
    if name == "__eq__" and (fields := compared_fields(owner.cls, found)) is not None:
        if arguments[0].cls is not owner.cls:
            return None
        sides = ([get_attribute(t, side, each) for each in fields] for side in (owner, *arguments))
        return t.apply(operator.eq, *map(t.tuple_of, sides))
    if isinstance(found, FunctionType) or registry.stand_in(found):
        result = t.apply(found, owner, *arguments)
        return None if result.known is NotImplemented else result
    simple = isinstance(owner.kind, k.Number | k.Singleton) or owner.kind == k.TEXT
    if found is MISSING or simple or getattr(found, "__objclass__", None) is object:
        return None
    raise Unsupported(f"this operation on {owner.description}")


def _is_numpy(value: Value) -> bool:
    return isinstance(value.kind, k.Array) or getattr(value.kind, "numpy", False)


def _is_python_number(kind: k.Kind) -> bool:
    return isinstance(kind, k.Number) and not kind.numpy


def binary(t: Translation, op: Operator, a: Value, b: Value) -> Value:
    kinds = (*a.kinds, *b.kinds)
    if (
        op.compares
        and a.kinds
        and b.kinds
        and len(kinds) > 2
        and all(map(_is_python_number, kinds))
    ):
        # A list that starts as `[0] * n` holds both kinds, and comparing needs no branch for that.
        x, y = (scalars.to_float(t, side) for side in (a, b))
        for side, word in ((a, x), (b, y)):
            if k.INT in side.kinds:
                small = t.code.intrinsic("fabs", word) < 2.0**53
                t.check(small | unions.is_kind(t, side, lambda kind: kind is k.FLOAT), scalars.HUGE)
        return boolean(scalars.compare_words(op.symbol, x, y))
    return flow.split_all(t, [a, b], lambda a, b: _binary(t, op, a, b))


def _binary(t: Translation, op: Operator, a: Value, b: Value) -> Value:
    if _is_python_number(a.kind) and _is_python_number(b.kind):
        return scalars.binary(t, op, a, b)
    if (_is_numpy(a) or _is_numpy(b)) and _numpy_takes(op, a, b) and _numpy_takes(op, b, a):
        from manyarms.engine.arrays import operators

        return operators.binary(t, op, a, b)
    a, b, equality = memory.settled(t, a), memory.settled(t, b), op.name in ("eq", "ne")
    if a.known is not MISSING and b.known is not MISSING:
        return escapes.ask(t, op.function, a, b)
    if equality and a.kind == b.kind == k.TEXT:
        return boolean(scalars.compare_words(op.symbol, a.word, b.word))
    foreign = [side.kind for side in (a, b) if _is_foreign(side.kind)]
    if foreign and not (equality and foreign == [k.TEXT]):
        return escapes.ask(t, op.function, a, b)
    reflected = f"__{op.mirror or f'r{op.name}'}__"
    turns: list[Any] = [(a, f"__{op.name}__", b), (b, reflected, a)]
    is_subclass = a.cls and b.cls and a.cls in b.cls.__mro__[1:]
    if is_subclass and (
        op.compares or member(t, a.cls, reflected) is not member(t, b.cls, reflected)
    ):
        turns.reverse()
    result = special(t, *turns[0]) or special(t, *turns[1])
    if result is None and op.name == "ne":
        equal = special(t, a, "__eq__", b) or special(t, b, "__eq__", a)
        return boolean(~(truth(t, equal) if equal else identical(t, a, b)))
    if result is None and not equality:
        t.fail(scalars.WRONG_TYPE)
    return result or boolean(identical(t, a, b))


def _is_foreign(kind: Any) -> bool:
    """Whether Python must do its arithmetic, as for a member of an `IntEnum`."""
    if isinstance(kind, k.Singleton):
        return isinstance(kind.value, int | float | str)
    return isinstance(kind, k.Array | k.Handle)


def _numpy_takes(op: Operator, value: Value, other: Value) -> bool:
    """Whether NumPy makes an array of this operand. A scalar times a list repeats the list."""
    if value.cls in (list, tuple, range):
        return op.name != "mul" or isinstance(other.kind, k.Array)
    return isinstance(value.kind, k.Number | k.Array)


def in_place(t: Translation, op: Operator, target: Value, operand: Value) -> Value:
    def update(target: Value) -> Value:
        if isinstance(target.kind, k.Array):
            from manyarms.engine.arrays import operators

            if op.name == "matmul":  # whose rounding depends on the layout of the target
                return escapes.ask(t, operator.imatmul, target, operand)
            return operators.store_in(t, target, binary(t, op, target, operand))
        if isinstance(target.kind, k.Shape) and not _is_numpy(operand):
            changed = special(t, target, f"__i{op.name}__", memory.settled(t, operand))
            if changed:
                return changed
        return binary(t, op, target, operand)

    return flow.split(t, target, update)


def unary(t: Translation, op: Operator, value: Value) -> Value:
    def apply(value: Value) -> Value:
        if _is_numpy(value):
            from manyarms.engine.arrays import operators

            return operators.unary(t, op, value)
        if isinstance(value.kind, k.Number):
            return scalars.unary(t, op, value)
        return special(t, value, f"__{op.name}__") or t.fail(scalars.WRONG_TYPE)

    return flow.split(t, value, apply)


def identical(t: Translation, a: Value, b: Value) -> Word:
    for one, other in ((a, b), (b, a)):
        if isinstance(one.kind, k.Singleton) and k.UNKNOWN not in (*one.kinds, *other.kinds):
            return unions.is_kind(t, other, one.kind.__eq__)

    def compare(a: Value, b: Value) -> Value:
        if a.cls is not b.cls or isinstance(a.kind, k.Singleton):
            return boolean(a.kind == b.kind and a.kind is not None)
        if a.kind is k.BOOL or (a.kind and a.kind.type is POINTER):
            return boolean(memory.concrete(t, a).word.equals(memory.concrete(t, b).word))
        if a.kind is k.INT and any(each.known in range(-5, 257) for each in (a, b)):
            return boolean(a.word.equals(b.word))  # Python has one of each small integer
        raise Unsupported(f"`is` on {a.description}")

    return flow.split_all(t, [a, b], compare).word


def truth(t: Translation, value: Value) -> Word:
    if k.UNKNOWN in value.kinds:
        return t.code.register(BIT)
    if scalars.is_number(value) and len({kind.type for kind in value.kinds}) == 1:
        return scalars.nonzero(value.word)
    return flow.split(t, memory.settled(t, value), lambda each: boolean(_truth(t, each))).word


def _truth(t: Translation, value: Value) -> Word:
    if isinstance(value.kind, k.Number) or value.kind == k.TEXT:
        return scalars.nonzero(value.word)
    if isinstance(value.kind, k.Singleton):
        return YES if value.known else NO
    if value.cls is not range and (said := special(t, value, "__bool__")):
        return truth(t, said)
    is_view = isinstance(value, Iterable) and not value.once  # such as a dict's keys
    return t.apply(len, value).word > 0 if is_view or hasattr(value.cls, "__len__") else YES


def position(t: Translation, index: Word, length: Word) -> Word:
    """A checked index, counted from the start."""
    reason = "an index was out of range"
    if index.counts and not t.handler(IndexError):
        t.code.add(n.Check(index < length, t.status(reason), bound=(index, length)))
        return index
    if index.code and not (
        FROM_THE_END in t.lessons or t.handler(IndexError) or _subtracts(t.frame.node)
    ):
        t.check(index.below(length), FROM_THE_END)
        return index
    index = t.code.select(index < 0, t.code.op("add", index.type, index, length), index)
    t.check(index.below(length), reason, IndexError)
    return index


@lru_cache(maxsize=4096)
def _subtracts(node: ast.AST) -> bool:
    """Whether there is a minus in a subscript here. Other indices are rarely negative."""
    indices = (part.slice for part in ast.walk(node) if isinstance(part, ast.Subscript))
    return any(isinstance(part, ast.Sub | ast.USub) for each in indices for part in ast.walk(each))


def _is_sequence(value: Value) -> bool:
    return isinstance(value.kind, k.Shape) and value.kind.items is not None


def get_item(t: Translation, owner: Value, index: Value) -> Value:
    def get(owner: Value) -> Value:
        if is_tuple(owner):
            if (part := _known_part(t, owner, index)) is not None:
                return part
            owner = memory.sequence_of(t, t.site("indexed"), tuple, owner.items)
        if _is_sequence(owner) and index.cls is not slice:
            at = position(t, scalars.index(t, index), memory.length(t, owner))
            return memory.load(t, owner.kind.items, memory.item_address(t, owner, at))
        if isinstance(owner.kind, k.Handle):
            return escapes.ask(t, operator.getitem, owner, index)
        return special(t, owner, "__getitem__", index) or _no_items(t, owner)

    return flow.split(t, memory.settled(t, owner), get)


def _known_part(t: Translation, record: Record, index: Value) -> Value | None:
    items = record.items
    if type(index.known) is int:
        t.check(Word(BIT, -len(items) <= index.known < len(items)), "an index was out of range")
        return items[index.known]
    if isinstance(index, Record) and index.form is slice:
        bounds: list[Any] = [part.known for part in index.items]
        if MISSING not in bounds:
            return t.tuple_of(items[slice(*bounds)])
    return None


def set_item(t: Translation, owner: Value, index: Value, value: Value) -> None:
    def put(owner: Value) -> None:
        if owner.cls is list and index.cls is not slice:
            item = memory.concrete(t, value)
            at = position(t, scalars.index(t, index), memory.length(t, owner))
            memory.change(t, owner, item)
            memory.store(t, owner.kind.items, memory.item_address(t, owner, at), 0, item)
        elif not special(t, owner, "__setitem__", index, value):
            _no_items(t, owner)

    flow.split(t, owner, put)


def _no_items(t: Translation, owner: Value) -> Value:
    if owner.cls is None or (isinstance(owner.kind, k.Singleton) and owner.known is not None):
        raise Unsupported(f"a subscript of {owner.description}")
    t.fail(scalars.WRONG_TYPE)
