"""How an intrinsic is defined, and the LLVM idioms that the intrinsics share."""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

BIT, BYTE, HALF, INT, FLOAT = *map(ir.IntType, (1, 8, 32, 64)), ir.DoubleType()
_TYPES = {"i": types.int64, "f": types.float64, "b": types.boolean, "v": types.none}
GENERATOR = 0  # the memory region of all generators
NAMESPACE: dict[str, Any] = {"inf": math.inf, "nan": math.nan}


class Code:
    """An LLVM builder."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def __getattr__(self, name: str) -> Any:
        return getattr(self.builder, name)

    def require(self, holds: Any, number: Any) -> None:
        with self.if_then(self.not_(holds), likely=False):
            # Opaque, or LLVM would prepare the number on the hot path.
            hide = ir.FunctionType(INT, [INT])
            status = self.asm(hide, "", "=r,0", [self.neg(number)], side_effect=False)
            set.add(status.attributes, "readnone")
            self.context.call_conv.return_value(self.builder, status)

    def invoke(self, name: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = self.module.globals.get(name) or ir.Function(self.module, signature, name)
        return self.call(function, arguments)

    def in_region(self, access: Any, region: int) -> Any:
        """Tell LLVM that accesses to different regions never overlap."""
        node = self.module.add_metadata([str(region), self.module.add_metadata(["heap"]), INT(0)])
        access.set_metadata("tbaa", self.module.add_metadata([node, node, INT(0)]))
        return access

    def at(self, base: Any, index: Any, item: Any = INT) -> Any:
        index = INT(index) if isinstance(index, int) else index
        return self.gep(self.inttoptr(base, item.as_pointer()), [index], inbounds=True)

    def get(self, base: Any, index: Any, region: int, item: Any = INT) -> Any:
        return self.in_region(self.load(self.at(base, index, item)), region)

    def put(self, base: Any, index: Any, value: Any, region: int) -> None:
        self.in_region(self.store(value, self.at(base, index, value.type)), region)

    def call_header(self, heap: Any, word: int, result: Any, *arguments: Any) -> Any:
        """Call a function whose address is in the heap's header. It changes only generators."""
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = self.inttoptr(self.get(heap, word, -1), signature.as_pointer())
        return self.in_region(self.call(function, arguments, attrs=("nounwind",)), GENERATOR)


def define(name: str, signature: str, emit: Callable[..., Any]) -> None:
    """Signatures read "if>b". An "r" is a region: a literal, passed on as a Python int."""
    inputs, output = signature.split(">")

    def typer(*given: Any) -> Any:
        def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
            pairs = zip(inputs, given, values, strict=True)
            arguments = [its.literal_value if kind == "r" else value for kind, its, value in pairs]
            result = emit(Code(context, builder), *arguments)
            return context.get_dummy_value() if output == "v" else result

        taken = [
            its if kind == "r" else _TYPES[kind] for kind, its in zip(inputs, given, strict=True)
        ]
        return _TYPES[output](*taken), lower

    # Numba reads an intrinsic's arity from its parameters.
    typers = {
        1: lambda _, a: typer(a),
        2: lambda _, a, b: typer(a, b),
        3: lambda _, a, b, c: typer(a, b, c),
        4: lambda _, a, b, c, d: typer(a, b, c, d),
    }
    NAMESPACE[name] = intrinsic(prefer_literal=True)(typers[len(inputs)])


def defines(signature: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(emit: Callable[..., Any]) -> Callable[..., Any]:
        define(emit.__name__, signature, emit)
        return emit

    return register
