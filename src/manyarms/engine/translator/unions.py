"""Values that have one of several kinds: their tags, and narrowing them to fewer."""

from collections.abc import Callable

from manyarms.engine.ir.nodes import FLOAT, INT, NO, POINTER, YES, Type, Word
from manyarms.engine.model import kinds as k
from manyarms.engine.model.kinds import Kind
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.values import Value


def storage(kinds: tuple[Kind, ...]) -> Type | None:
    """The type of a register that can hold a value of any of these kinds."""
    types = {kind.type for kind in kinds} - {None}
    return INT if len(types) > 1 else next(iter(types), None)


def held(kinds: tuple[Kind, ...], bits: Word | None, tag: Word | None) -> Value:
    if len(kinds) == 1 and isinstance(kinds[0], k.Singleton):
        return Value(kinds, known=k.MISSING if kinds[0] is k.UNKNOWN else kinds[0].value)
    return Value(kinds, bits, tag if len(kinds) > 1 else None)


def tag_of(t: Translation, value: Value) -> Word:
    return Word(INT, t.facts.tag(value.kinds[0])) if value.tag is None else value.tag


def bits_as(t: Translation, value: Value, type_: Type) -> Word:
    """A value's bits, for a register of a union that includes its kinds."""
    if value.bits is None:
        return Word(type_, 0.0 if type_ is FLOAT else 0)
    return value.bits if value.bits.type is type_ else t.code.to_int(value.bits)


def is_kind(t: Translation, value: Value, wanted: Callable[[Kind], bool]) -> Word:
    inside = [kind for kind in value.kinds if wanted(kind)]
    outside = [kind for kind in value.kinds if kind not in inside]
    if not inside or not outside:
        return YES if inside else NO
    test = NO
    for kind in min(inside, outside, key=len):
        test |= tag_of(t, value).equals(t.facts.tag(kind))
    return test if len(inside) <= len(outside) else ~test


def narrow(t: Translation, value: Value, kinds: tuple[Kind, ...]) -> Value:
    """The value, at a point where it is known to have one of these kinds."""
    if len(kinds) == len(value.kinds):
        return value
    type_, bits = storage(kinds), None
    if type_ is not None:
        bits = value.word if value.word.type is type_ else t.code.from_int(value.word, type_)
        if type_ is POINTER and any(kind.type for kind in value.kinds if kind not in kinds):
            # Its fields may be read early, before the tag has been looked at.
            bits = t.code.select(is_kind(t, value, kinds.__contains__), bits, 0)
    return held(kinds, bits, value.tag)


def require(
    t: Translation, value: Value, wanted: Callable[[Kind], bool], reason: str, raises: type | None
) -> Value:
    """The value, checked to have one of the wanted kinds."""
    t.check(is_kind(t, value, wanted), reason, raises)
    return narrow(t, value, tuple(filter(wanted, value.kinds)))


def assigned(t: Translation, value: Value, name: str, raises: type) -> Value:
    if k.UNSET not in value.kinds:
        return value
    return require(t, value, lambda kind: kind != k.UNSET, f"{name} was not set", raises)
