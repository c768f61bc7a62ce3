"""The `math` module. Where Python calls the C library, so does the kernel."""

import math
from functools import partial
from typing import Any

from manyarms.engine.library.primitives import each_kind, resize, rounded
from manyarms.engine.translator import scalars
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.registry import primitive, replaces
from manyarms.engine.translator.scalars import real, to_float
from manyarms.engine.translator.values import Value, boolean

_FROM_C = "log2 log10 log1p exp expm1 sin cos tan asin acos atan sinh cosh tanh erf erfc"


def _from_c(name: str) -> Any:
    return primitive(lambda t, x, /: real(scalars.libm(t, name, to_float(t, x))))


for _name in _FROM_C.split():
    replaces(getattr(math, _name))(_from_c(_name))
for _name in ("floor", "ceil", "trunc"):
    replaces(getattr(math, _name))(each_kind(partial(rounded, _name)))
_natural_log = _from_c("log")


@replaces(math.log)
def log(x: Any, base: Any = math.e, /) -> Any:
    return _natural_log(x) if base == math.e else _natural_log(x) / _natural_log(base)


@replaces(math.sqrt)
@primitive
def _sqrt(t: Translation, value: Value, /) -> Value:
    x = to_float(t, value)
    t.check(~(x < 0.0), "sqrt() was out of range", ValueError)
    return real(t.code.intrinsic("sqrt", x))


@replaces(math.pow)
@primitive
def _pow(t: Translation, a: Value, b: Value, /) -> Value:
    return real(scalars.libm(t, "pow", to_float(t, a), to_float(t, b)))


@replaces(math.copysign)
@primitive
def _copysign(t: Translation, a: Value, b: Value, /) -> Value:
    return real(t.code.intrinsic("copysign", to_float(t, a), to_float(t, b)))


@replaces(math.fabs)
@primitive
def _fabs(t: Translation, x: Value, /) -> Value:
    return real(t.code.intrinsic("fabs", to_float(t, x)))


@replaces(math.isfinite)
@primitive
def _isfinite(t: Translation, x: Value, /) -> Value:
    return boolean(t.code.is_finite(to_float(t, x)))


@replaces(math.isinf)
def isinf(x: Any, /) -> bool:
    return math.fabs(x) == math.inf


@replaces(math.isnan)
def isnan(x: Any, /) -> bool:
    return not math.fabs(x) >= 0.0


@replaces(math.isclose)
def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> bool:
    assert rel_tol >= 0 and abs_tol >= 0
    x, y = float(a), float(b)
    if not (math.isfinite(x) and math.isfinite(y)):
        return x == y
    return abs(x - y) <= max(float(rel_tol) * max(abs(x), abs(y)), float(abs_tol))


@replaces(math.prod)
def prod(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


@replaces(math.fsum)
def fsum(items: Any, /) -> float:
    """The exact sum as non-overlapping parts (Shewchuk, 1997), rounded once."""
    parts = [0.0]
    for item in items:
        carry, kept = float(item), 0
        for part in parts:
            total = carry + part
            lost = part - (total - carry) if abs(carry) >= abs(part) else carry - (total - part)
            carry = total
            if lost:
                parts[kept] = lost
                kept += 1
        assert math.isfinite(carry)
        resize(parts, kept + 1)
        parts[kept] = carry
    result, lost = parts.pop(), 0.0
    while parts and not lost:
        part, before = parts.pop(), result
        result += part
        lost = part - (result - before)
    # Exactly half-way, the smaller parts decide.
    tipped = result + 2.0 * lost
    if parts and lost and (lost < 0.0) == (parts[-1] < 0.0) and tipped - result == 2.0 * lost:
        return tipped
    return result
