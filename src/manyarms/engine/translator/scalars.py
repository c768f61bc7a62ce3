"""Python's and NumPy's arithmetic on single numbers, with a check wherever a machine differs."""

import math
import operator
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from manyarms.engine import kinds as k
from manyarms.engine import layout
from manyarms.engine.errors import Unsupported
from manyarms.engine.kinds import Form, Kinds, form_of
from manyarms.engine.library import builtins
from manyarms.engine.shapes import MISSING, Facts
from manyarms.engine.translator.emitter import Emitter, Test, negate
from manyarms.engine.translator.values import Value

HUGE = "an integer grew too large"
WRONG_TYPE = "a value had another type than the operation takes"
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv},
    **{"//": operator.floordiv, "%": operator.mod, "&": operator.and_, "|": operator.or_},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"==": operator.eq, "!=": operator.ne, "^": operator.xor},
}
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_CHECKED = {"+": "add", "-": "subtract", "*": "multiply"}


def flavour(family: Kinds, *operands: Value) -> Kinds:
    """The result's kinds within a family: NumPy's if any operand is NumPy's."""
    numpy = any(operand.kinds & k.NUMPY for operand in operands)
    plain = all(operand.kinds & k.NUMBERS - k.NUMPY for operand in operands)
    return (family & k.NUMPY if numpy else k.NOTHING) | (family - k.NUMPY if plain else k.NOTHING)


class Scalars(Emitter):
    def __init__(self, facts: Facts) -> None:
        super().__init__(facts)
        self.strings = {"": 0}

    def literal(self, value: Any) -> Value:
        kinds = k.kind_of(value)
        if kinds == k.STR:
            number = self.strings.setdefault(value, len(self.strings))
            code = self.let(f"box({layout.STR_TAG}, {number}, 0)").code
        elif kinds <= k.FLOATS:
            code = f"({float(value)!r})"  # `inf` and `nan` are names that the kernel knows
        else:
            code = f"({int(value or 0)})"
        return Value(code, kinds, known=value)

    def convert(self, value: Value, form: Form) -> str:
        """The code of a value in the form of a place that can hold it."""
        if form is not Form.BOXED or value.form.is_float:
            return value.code
        tags = {Form.INT: layout.INT_TAG, Form.BOOL: layout.BOOL_TAG, Form.NONE: layout.NONE_TAG}
        return f"box({tags[value.form]}, {value.code}, {self.reason(HUGE)})"

    def is_kind(self, value: Value, family: Kinds) -> Test:
        """Whether a scalar is, as it runs, in a family such as WHOLE, FLOATS or NONE."""
        if not value.kinds & family or (value.kinds <= family and value.target is None):
            return bool(value.kinds & family)
        if value.target:
            return f"{value.code} == 0"
        tags = {k.INTS: layout.INT_TAG, k.BOOLS: layout.BOOL_TAG}
        tags |= {k.NONE: layout.NONE_TAG, k.STR: layout.STR_TAG}
        inside = not family & k.FLOATS
        found = [
            tag for held, tag in tags.items() if held & value.kinds and inside == (held <= family)
        ]
        test = " | ".join(f"(tag({value.code}) == {tag})" for tag in found)
        return test if inside else negate(test)

    def to_float(self, value: Value) -> str:
        if not value.kinds & k.NUMBERS:
            self.mistyped(value)
        if value.form is Form.BOXED:
            return self.let(f"unbox_float({value.code}, {self.reason(WRONG_TYPE)})").code
        return value.code if value.form is Form.FLOAT else f"to_float({value.code})"

    def to_int(self, value: Value) -> str:
        """As `operator.index`."""
        if not value.kinds & k.WHOLE:
            self.mistyped(value)
        if value.form is not Form.BOXED:
            return value.code
        self.check(self.is_kind(value, k.WHOLE), WRONG_TYPE)
        return self.let(f"payload({value.code})").code

    def index(self, value: Value) -> str:
        if value.kinds & k.NP_BOOL:
            raise Unsupported("a NumPy boolean used as an integer")
        return self.to_int(value)

    def mistyped(self, value: Value) -> None:
        if not value.is_none and not value.kinds & k.NUMBERS:
            raise Unsupported("this operation on something other than a number")
        self.bail(WRONG_TYPE)

    def scalar_truth(self, value: Value) -> Test:
        if value.known is not MISSING:
            return bool(value.known)
        if value.kinds == k.TRUE or value.kinds <= k.FALSE | k.NONE:
            return value.kinds == k.TRUE
        if value.form is Form.BOXED:
            return f"boxed_truth({value.code})"
        return value.code if value.form is Form.BOOL else f"{value.code} != 0"

    def by_kind(
        self, operands: list[Value], whole: Callable[..., Value], real: Callable[..., Value]
    ) -> Value:
        """Apply `whole` if all the operands turn out to be whole numbers, and `real` otherwise."""
        tests = [self.is_kind(operand, k.WHOLE) for operand in operands]
        test = False not in tests and (" & ".join(f"({t})" for t in tests if t is not True) or True)
        if not any(operand.kinds & k.FLOATS for operand in operands):
            test = True
        return self.branch(
            test,
            lambda: whole(*[self.to_int(operand) for operand in operands]),
            lambda: real(*[self.to_float(operand) for operand in operands]),
        )

    def arithmetic(self, symbol: str, a: Value, b: Value) -> Value:
        if symbol in OPERATORS and type(a.known) in (int, float) and type(b.known) in (int, float):
            with suppress(ArithmeticError, TypeError):
                if k.kind_of(result := OPERATORS[symbol](a.known, b.known)):
                    return self.literal(result)
        if symbol in COMPARISONS:
            return self._compare(symbol, a, b)
        if (a.kinds | b.kinds) & k.STR:
            raise Unsupported("arithmetic on strings")
        if a.kinds & k.BOOLS and b.kinds & k.BOOLS:
            if symbol in "&|^" and a.form is b.form is Form.BOOL:
                return self.let(f"{a.code} {symbol} {b.code}", flavour(k.BOOLS, a, b))
            if symbol in "&|^" or (a.kinds | b.kinds) & k.NP_BOOL:
                raise Unsupported(f"{symbol} between these booleans")
        return self.by_kind(
            [a, b],
            lambda x, y: self._whole(symbol, x, y, a, b),
            lambda x, y: (
                self._power(x, y, a, b)
                if symbol == "**"
                else self._real(symbol, x, y, flavour(k.FLOATS, a, b))
            ),
        )

    def _power(self, x: str, y: str, a: Value, b: Value) -> Value:
        """Between one of its integers and a plain float, NumPy does not use the C library."""
        for whole, real in ((a, b), (b, a)):
            if whole.kinds & (k.NP_INT | k.NP_BOOL) and real.kinds & k.FLOAT:
                if whole.kinds != k.NP_INT or real.kinds & k.NUMPY:
                    raise Unsupported("a power of numbers that are NumPy's only at times")
                return self.apply(sys.modules["numpy"].power, Value(x, k.FLOAT), Value(y, k.FLOAT))
        return self.libm("pow", flavour(k.FLOATS, a, b), x, y)

    def _whole(self, symbol: str, x: str, y: str, a: Value, b: Value) -> Value:
        kinds = flavour(k.INTS, a, b)
        if symbol in _CHECKED:
            return self.let(f"{_CHECKED[symbol]}({x}, {y}, {self.reason(HUGE)})", kinds)
        if symbol == "/":
            return self._real(
                "/", self._exactly(x, a), self._exactly(y, b), flavour(k.FLOATS, a, b)
            )
        if symbol == "**":
            if kinds & k.NP_INT:
                self.check(f"{y} >= 0", "a negative power of a NumPy integer")
            power = self.apply(builtins.power, Value(x, k.INT), Value(y, k.INT, known=b.known))
            return Value(
                power.code, kinds if power.form is Form.INT else power.kinds | kinds & k.NUMPY
            )
        if symbol in ("//", "%"):
            self.check(f"{y} != 0", "a division by zero")
        elif symbol in ("<<", ">>"):
            self.check(f"below({y}, 63)", HUGE)
            if symbol == "<<":
                return self.let(f"multiply({x}, 1 << {y}, {self.reason(HUGE)})", kinds)
        elif symbol not in OPERATORS:
            raise Unsupported(f"the operator {symbol}")
        if symbol == "//":
            self.check(f"({x} != -9223372036854775807 - 1) | ({y} != -1)", HUGE)
        return self.let(f"to_int({x}) {symbol} to_int({y})", kinds)

    def _real(self, symbol: str, x: str, y: str, kinds: Kinds) -> Value:
        if symbol in ("/", "//", "%"):
            self.check(f"{y} != 0.0", "a division by zero")
        elif symbol not in _CHECKED:
            self.bail(WRONG_TYPE)
        return self.let(f"{x} {symbol} {y}", kinds)

    def _exactly(self, code: str, value: Value) -> str:
        """An integer as a float, where Python would not round it."""
        if type(value.known) is int and abs(value.known) <= 2**53:
            return f"({float(value.known)})"
        return self.let(f"exact_float({code}, {self.reason(HUGE)})").code

    def libm(self, name: str, kinds: Kinds, *arguments: str) -> Value:
        """Call the C library, as Python does. Python raises where the result is not finite."""
        result = self.let(f"libm_{name}({', '.join(arguments)})", kinds)
        infinite = f"({result.code} == {arguments[0]}) & ({arguments[0]} == {math.inf})"
        self.check(f"finite({result.code}) | ({infinite})", f"{name}() was out of range")
        return result

    def _compare(self, symbol: str, a: Value, b: Value) -> Value:
        if not (a.kinds | b.kinds) <= k.NUMBERS and symbol in ("==", "!="):
            if a.known is not MISSING and b.known is not MISSING:
                return self.boolean(bool(OPERATORS[symbol](a.known, b.known)))
            numbers = [self.is_kind(side, k.NUMBERS) for side in (a, b)]
            return self.branch(
                False not in numbers and f"({numbers[0]}) & ({numbers[1]})",
                lambda: self._compare_numbers(symbol, a, b),
                lambda: self.boolean(f"bits({self._boxed(a)}) {symbol} bits({self._boxed(b)})"),
            )
        return self._compare_numbers(symbol, a, b)

    def _boxed(self, value: Value) -> str:
        return self.convert(value, Form.BOXED)

    def _compare_numbers(self, symbol: str, a: Value, b: Value) -> Value:
        codes = [a.code, b.code]
        if form_of(a.kinds | b.kinds) not in (Form.INT, Form.FLOAT) and not (
            a.kinds | b.kinds <= k.WHOLE and Form.BOXED not in (a.form, b.form)
        ):
            codes = [
                self._exactly(side.code, side) if side.form is Form.INT else self.to_float(side)
                for side in (a, b)
            ]
        return self.let(f"{codes[0]} {symbol} {codes[1]}", flavour(k.BOOLS, a, b))

    def unary(self, name: str, value: Value) -> Value:
        """The operations "neg", "pos", "abs" and "invert"."""
        if type(value.known) in (int, float) and name != "invert":
            return self.literal(getattr(operator, name)(value.known))
        if name == "invert" and value.kinds == k.NP_BOOL:
            return self.let(f"not {value.code}", k.NP_BOOL)
        if value.kinds & k.NP_BOOL or (name == "invert" and not value.kinds <= k.INTS):
            raise Unsupported("this operator on a boolean or a float")

        def whole(x: str) -> Value:
            minus = f"subtract(0, {x}, {self.reason(HUGE)})"
            codes = {"neg": minus, "pos": f"to_int({x})", "abs": f"max({x}, {minus})"}
            return self.let(codes.get(name, f"~{x}"), flavour(k.INTS, value))

        def real(x: str) -> Value:
            codes = {"neg": f"-{x}", "pos": x, "abs": f"abs({x})"}
            return self.let(codes[name], flavour(k.FLOATS, value))

        return self.by_kind([value], whole, real)
