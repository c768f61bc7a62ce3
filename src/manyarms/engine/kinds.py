"""The kinds of scalar that compiled code tells apart, and how a set of them is stored."""

import sys
from enum import Enum, auto
from functools import cache
from typing import Any

from manyarms.engine.constants import constant_class
from manyarms.engine.errors import Unsupported

Kinds = frozenset[str]

# True and False are kinds of their own, so a flag that never changes removes the code it guards.
NOTHING: Kinds = frozenset()
NONE, TRUE, FALSE = frozenset({"none"}), frozenset({"true"}), frozenset({"false"})
INT, FLOAT, STR = frozenset({"int"}), frozenset({"float"}), frozenset({"str"})
NP_BOOL, NP_INT, NP_FLOAT = frozenset({"bool_"}), frozenset({"int64"}), frozenset({"float64"})
BOOL = TRUE | FALSE
BOOLS, INTS, FLOATS = BOOL | NP_BOOL, INT | NP_INT, FLOAT | NP_FLOAT
WHOLE = BOOLS | INTS
NUMBERS = WHOLE | FLOATS
NUMPY = NP_BOOL | NP_INT | NP_FLOAT


class Form(Enum):
    NONE = auto()
    BOOL = auto()
    INT = auto()
    FLOAT = auto()
    BOXED = auto()
    POINTER = auto()  # 0 stands for None

    @property
    def is_float(self) -> bool:
        return self in (Form.FLOAT, Form.BOXED)


@cache
def form_of(kinds: Kinds) -> Form:
    forms = {NONE: Form.NONE, BOOLS: Form.BOOL, INTS: Form.INT, FLOATS: Form.FLOAT}
    return next((form for held, form in forms.items() if kinds <= held), Form.BOXED)


def kind_of(value: Any) -> Kinds:
    """The kind of a scalar; NOTHING for any other value, a subclass of a scalar included."""
    cls = type(value)
    if cls is float:
        return FLOAT
    if cls is int:
        return INT if -(2**63) < value < 2**63 else NOTHING
    if cls is bool:
        return TRUE if value else FALSE
    if value is None:
        return NONE
    if cls is str:
        return STR
    numpy = sys.modules.get("numpy")
    return next((frozenset({k}) for k in NUMPY if cls is getattr(numpy, k, None)), NOTHING)


def class_of(kind: str) -> Any:
    plain = {
        "none": type(None),
        "true": bool,
        "false": bool,
        "int": int,
        "float": float,
        "str": str,
    }
    return plain.get(kind) or getattr(sys.modules["numpy"], kind)


def item_kind(dtype: Any) -> Kinds:
    """The kind of an array's items; NOTHING for a dtype that is not compiled."""
    return {"bool": NP_BOOL, "int64": NP_INT, "float64": NP_FLOAT}.get(str(dtype), NOTHING)


def numpy_kind(kinds: Kinds) -> Kinds:
    """The kind that NumPy gives to numbers of these kinds."""
    if not kinds or form_of(kinds) in (Form.NONE, Form.BOXED):
        raise Unsupported("NumPy on a value that is not always of one type")
    return {Form.BOOL: NP_BOOL, Form.INT: NP_INT, Form.FLOAT: NP_FLOAT}[form_of(kinds)]


def is_array(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and type(value) in (numpy.ndarray, constant_class())


def blurs_numpy(kinds: Kinds) -> bool:
    """Whether a stored value could be either a NumPy scalar or its Python look-alike."""
    return any(kinds & same & NUMPY and (kinds & same) - NUMPY for same in (BOOLS, INTS, FLOATS))
