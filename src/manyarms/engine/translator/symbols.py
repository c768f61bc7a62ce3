"""Python's operators, by their syntax, their special method and NumPy's ufunc for each."""

import ast
import operator
from typing import Any

import attrs


@attrs.frozen(eq=False)
class Operator:
    symbol: str
    name: str  # in the `operator` module, and in its special method
    ufunc: str
    mirror: str | None = None  # for a comparison, the one that holds with its sides swapped

    @property
    def function(self) -> Any:
        return getattr(operator, f"__{self.name}__")

    @property
    def compares(self) -> bool:
        return self.mirror is not None


BINARY: dict[type, Operator] = {
    ast.Add: Operator("+", "add", "add"),
    ast.Sub: Operator("-", "sub", "subtract"),
    ast.Mult: Operator("*", "mul", "multiply"),
    ast.Div: Operator("/", "truediv", "divide"),
    ast.FloorDiv: Operator("//", "floordiv", "floor_divide"),
    ast.Mod: Operator("%", "mod", "remainder"),
    ast.Pow: Operator("**", "pow", "power"),
    ast.MatMult: Operator("@", "matmul", "matmul"),
    ast.BitAnd: Operator("&", "and", "bitwise_and"),
    ast.BitOr: Operator("|", "or", "bitwise_or"),
    ast.BitXor: Operator("^", "xor", "bitwise_xor"),
    ast.LShift: Operator("<<", "lshift", "left_shift"),
    ast.RShift: Operator(">>", "rshift", "right_shift"),
    ast.Lt: Operator("<", "lt", "less", "gt"),
    ast.LtE: Operator("<=", "le", "less_equal", "ge"),
    ast.Gt: Operator(">", "gt", "greater", "lt"),
    ast.GtE: Operator(">=", "ge", "greater_equal", "le"),
    ast.Eq: Operator("==", "eq", "equal", "eq"),
    ast.NotEq: Operator("!=", "ne", "not_equal", "ne"),
}
UNARY: dict[type, Operator] = {
    ast.USub: Operator("-", "neg", "negative"),
    ast.UAdd: Operator("+", "pos", "positive"),
    ast.Invert: Operator("~", "invert", "invert"),
}
ABSOLUTE = Operator("abs", "abs", "absolute")
