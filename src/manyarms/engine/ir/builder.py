"""Adds instructions to a function, folding constants on the way."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from manyarms.engine.ir import nodes as n
from manyarms.engine.ir.nodes import BIT, FLOAT, INT, POINTER, Block, Operand, Region, Type, Word

_ON_INTEGERS = {
    **{"+": "add nsw", "-": "sub nsw", "*": "mul nsw", "&": "and", "|": "or", "^": "xor"},
    **{"<": "icmp slt", "<=": "icmp sle", ">": "icmp sgt", ">=": "icmp sge"},
    **{"==": "icmp eq", "!=": "icmp ne", "below": "icmp ult"},
}
_ON_FLOATS = {
    **{"+": "fadd", "-": "fsub", "*": "fmul", "<": "fcmp olt", "<=": "fcmp ole"},
    **{">": "fcmp ogt", ">=": "fcmp oge", "==": "fcmp oeq", "!=": "fcmp une"},
}
_NEUTRAL = {"+": 0, "-": 0, "*": 1, "|": 0, "^": 0}
# `nobuiltin`, or LLVM would turn pow(x, 2) into x * x, which rounds differently.
PURE = "nobuiltin nounwind willreturn speculatable memory(none)"
RARELY = 0.001


class Unreached(Exception):
    """Control never gets past this point."""


class Builder:
    def __init__(self) -> None:
        self.functions: list[n.Function] = []
        self.function = n.Function("", [])
        self.block = self.function.body
        self.loop: n.Loop | None = None  # the innermost one around this point
        self.size = 0  # instructions so far

    def register(self, type_: Type) -> Word:
        return Word(type_, None, self)

    def add(self, node: n.Node) -> None:
        self.size += 1
        self.block.nodes.append(node)

    def op(self, name: str, type_: Type, *operands: Word) -> Word:
        result = Word(type_, None, self)
        self.add(n.Op(name, result, operands))
        return result

    def binary(self, symbol: str, a: Word, b: Word) -> Word:
        if a.type is FLOAT:
            name = _ON_FLOATS[symbol]
            return self.op(name, BIT if " " in name else FLOAT, a, b)
        if a.code is None and symbol in "&|^+*":
            a, b = b, a
        if b.code is None:
            if _NEUTRAL.get(symbol) == b.constant:
                return a
            if a.type is BIT and symbol in "&|":
                return a if b.constant and symbol == "&" else b
            if symbol == "*" and b.constant == 0:
                return b
        if a.type is POINTER and symbol == "+":
            return self.op("getelementptr", POINTER, a, b)
        name = _ON_INTEGERS[symbol]
        return self.op(name, BIT if name.startswith("icmp") else a.type, a, b)

    def select(self, test: Word, a: Word, b: Operand) -> Word:
        b = b if isinstance(b, Word) else Word(a.type, b)
        if test.code is None or a is b:
            return a if test.constant else b
        return self.op("select", a.type, test, a, b)

    def to_int(self, word: Word) -> Word:
        """The 64 bits of any word."""
        if word.type is INT or (word.code is None and word.type is not FLOAT):
            return word if word.type is INT else Word(INT, int(word.constant))
        return self.op({FLOAT: "bitcast", POINTER: "ptrtoint"}.get(word.type, "zext"), INT, word)

    def from_int(self, word: Word, type_: Type) -> Word:
        """The inverse of `to_int`."""
        if type_ is INT:
            return word
        return self.op({FLOAT: "bitcast", POINTER: "inttoptr"}.get(type_, "trunc"), type_, word)

    def as_float(self, word: Word) -> Word:
        """The nearest float to a number."""
        if word.type is FLOAT:
            return word
        if word.code is None:
            return Word(FLOAT, float(word.constant))
        return self.op("uitofp" if word.type is BIT else "sitofp", FLOAT, word)

    def call(
        self, callee: Any, result: Type | None, *operands: Word, writes: Region | None = None
    ) -> Word:
        word = self.register(result or BIT)
        self.add(n.Call(word if result else None, callee, operands, writes))
        return word

    def intrinsic(self, name: str, *operands: Word) -> Word:
        """One of LLVM's own functions, such as "sqrt" or "smax"."""
        suffix = "f64" if operands[0].type is FLOAT else operands[0].type.value
        return self.call(n.Symbol(f"llvm.{name}.{suffix}", ""), operands[0].type, *operands)

    def larger(self, a: Word, b: Word) -> Word:
        return self.select(a > b, a, b)

    def is_finite(self, x: Word) -> Word:
        return self.intrinsic("fabs", x) < math.inf

    def load(
        self, type_: Type, base: Word, offset: int, region: Region | None, field: bool = False
    ) -> Word:
        result = self.register(type_)
        self.add(n.Load(result, base, offset, region, field))
        return result

    def load_object(self, base: Word, offset: int, region: Region, field: bool) -> Word:
        """A pointer that is never null."""
        result = self.register(POINTER)
        self.add(n.Load(result, base, offset, region, field, present=True))
        return result

    def store(
        self, value: Word, base: Word, offset: int, region: Region | None, fresh: bool = False
    ) -> None:
        self.add(n.Store(value, base, offset, region, fresh))

    def clear(self, start: Word, size: Word) -> None:
        memset = n.Symbol("llvm.memset.p0.i64", "")
        self.call(memset, None, start, Word(Type.BYTE, 0), size, n.NO)

    def move(self, target: Word, source: Word, size: Word) -> None:
        self.call(n.Symbol("llvm.memcpy.p0.p0.i64", ""), None, target, source, size, n.NO)

    def variable(self, type_: Type, start: Word | None = None) -> "Variable":
        variable = Variable(self, type_, self.register(POINTER))
        self.function.stack.append((variable.address, type_))
        if start is not None:
            variable.set(start)
        return variable

    def scratch(self, size: int) -> Word:
        """Memory on the stack, which this point gets again each time that it is reached."""
        address = self.register(POINTER)
        self.function.stack.append((address, size))
        return self.op("bitcast", POINTER, address)

    def reserve(self) -> Block:
        """A place at this point, to be filled in later."""
        block = Block()
        self.block.nodes.append(block)
        return block

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        outer, self.block = self.block, block
        try:
            yield
        finally:
            self.block = outer

    @contextmanager
    def when(self, test: Word, chance: float | None = None) -> Iterator[None]:
        node = n.If(test, Block(), Block(), chance)
        if test.constant is not False:
            self.add(node)
        with self.inside(node.then), suppress(Unreached):
            yield

    @contextmanager
    def scope(self) -> Iterator[n.Scope]:
        node = n.Scope(Block())
        self.add(node)
        with self.inside(node.body), suppress(Unreached):
            yield node

    @contextmanager
    def counting(self, stop: Word | None, compact: bool = False) -> Iterator[Word]:
        """A loop from 0 up to `stop`, or without end. Yields its counter."""
        counter = self.register(INT)
        counter.counts = node = n.Loop(Block(), counter, stop, compact)
        self.add(node)
        outer, self.loop = self.loop, node
        try:
            with self.inside(node.body), suppress(Unreached):
                yield counter
        finally:
            self.loop = outer

    @contextmanager
    def defining(self, name: str | n.Symbol, *types: Type) -> Iterator[n.Function]:
        exported = name if isinstance(name, n.Symbol) else None
        parameters = [self.register(each) for each in types]
        function = n.Function(getattr(name, "name", str(name)), parameters, exported=exported)
        self.functions.append(function)
        outer = self.function, self.loop
        self.function, self.loop = function, None
        try:
            with self.inside(function.body), suppress(Unreached):
                yield function
        finally:
            self.function, self.loop = outer


class Variable:
    """A word that can be set on several paths. LLVM keeps it in a register."""

    def __init__(self, code: Builder, type_: Type, address: Word) -> None:
        self._code, self.type, self.address = code, type_, address

    def get(self) -> Word:
        return self._code.load(self.type, self.address, 0, None)

    def set(self, word: Word) -> None:
        self._code.store(word, self.address, 0, None)
