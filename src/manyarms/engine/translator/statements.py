"""Python's statements."""

import ast
import sys
from collections.abc import Callable
from functools import partial

from manyarms.engine import library
from manyarms.engine.errors import Unsupported
from manyarms.engine.library import arrays, lists
from manyarms.engine.translator.emitter import Exit, negate
from manyarms.engine.translator.expressions import SYMBOLS, Expressions, describe
from manyarms.engine.translator.sources import Definition
from manyarms.engine.translator.values import VOID, Value


class Translator(Expressions):
    def run_body(self, node: Definition) -> Value:
        if isinstance(node, ast.Lambda):
            with self.blaming():
                return self.value(node.body)
        return self.run(node.body)

    def run(self, statements: list[ast.stmt]) -> Value:
        frame = self.frames[-1]
        rest = [each for each in statements if not isinstance(each, ast.Assign)]
        if rest and isinstance(rest[0], ast.Raise):
            # The interpreter will take over, and can then also compose the message.
            statements = rest
        with self.blaming():
            for statement in statements:
                frame.node, frame.line = statement, statement.lineno
                self._statement(statement)
        return VOID

    def _statement(self, node: ast.stmt) -> None:
        frame = self.frames[-1]
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
                pass
            case ast.Expr(value):
                self.value(value)
            case ast.Assign(targets, value):
                result = self.value(value)
                for target in targets:
                    self.assign(target, result)
            case ast.AnnAssign(target, _, value) if value:
                self.assign(target, self.value(value))
            case ast.AugAssign(target, op, value):
                self._augment(target, SYMBOLS[type(op)], value)
            case ast.Delete([ast.Subscript(owner, ast.Slice() as bounds)]):
                nothing = self.constant(())
                self.apply(lists.splice, self.value(owner), nothing, *self.bounds(bounds))
            case ast.Delete([ast.Subscript(owner, index)]):
                if (items := self.value(owner)).container is not list:
                    raise Unsupported("deleting an item of this object")
                self.apply(lists.pop, items, self.value(index))
            case ast.If(test, then, otherwise):
                arms = partial(self.run, then), partial(self.run, otherwise)
                self.branch(self.condition(test), *arms)
            case ast.While(test, body, otherwise):
                self._loop(
                    lambda run: self.enclose(partial(self._turn, test, run), True), body, otherwise
                )
            case ast.For(target, source, body, otherwise):
                items = self.value(source)
                self._loop(
                    lambda run: self.each(items, partial(self._bind_and, target, run)),
                    body,
                    otherwise,
                )
            case ast.Break():
                self.leave(self.exits[frame.loops[-1]])
            case ast.Continue():
                self.skip()
            case ast.Return(value):
                end, arrivals = frame.returns
                result = self.value(value) if value else VOID
                arrivals.append((self.reserve(), result))
                self.leave(end)
            case ast.Raise():
                self.bail("an exception was raised")
            case ast.Assert(test, message) if library.owns(frame.function):
                # These keep the restated functions true to the real ones, so -O leaves them on.
                reason = getattr(message, "value", "a library function met a rare case")
                self.check(self.condition(test), reason)
            case ast.Assert(test):
                self.check(not __debug__ or self.condition(test), "an assertion failed")
            case ast.Try(body, _, otherwise, []):
                # Whatever would raise goes back to the interpreter, so no handler ever runs here.
                package = str(frame.function.__module__).partition(".")[0]
                self.unseen_code |= package not in ("manyarms", "random")  # whose handlers give up
                self.run(body + otherwise)
            case ast.FunctionDef(name, decorator_list=[]):
                self.set_name(name, self.closure(node))
            case ast.Import([ast.alias(name, alias)]) if name in sys.modules and "." not in name:
                self.set_name(alias or name, Value(known=sys.modules[name]))
            case ast.ImportFrom(str(module), names, 0) if module in sys.modules:
                for each in names:
                    found = self.get_attribute(Value(known=sys.modules[module]), each.name)
                    self.set_name(each.asname or each.name, found)
            case _:
                raise Unsupported(describe(node))

    def _augment(self, target: ast.expr, symbol: str, operand: ast.expr) -> None:
        store: Callable[[Value], None] = partial(self.assign, target)
        if isinstance(target, ast.Attribute):
            owner = self.value(target.value)
            old = self.get_attribute(owner, target.attr)
            store = partial(self.set_attribute, owner, target.attr)
        elif isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Slice):
            old, store = self.value(target), lambda _: None
            if not old.is_array:
                raise Unsupported(f"{symbol}= on a slice of a list")
        elif isinstance(target, ast.Subscript):
            owner, index = self.value(target.value), self.value(target.slice)
            old, store = self.get_item(owner, index), partial(self.set_item, owner, index)
        else:
            old = self.value(target)
        value = self.value(operand)
        if old.is_array:
            self.apply(arrays.update, old, self.binary(symbol, old, value))
        elif old.container is list:
            if symbol != "+" or value.is_array:
                raise Unsupported(f"{symbol}= on a list")
            self.apply(lists.extend, old, value)
        else:
            old = self.binary(symbol, old, value)
        store(old)

    def _loop(
        self,
        repeat: Callable[[Callable[[], None]], None],
        body: list[ast.stmt],
        otherwise: list[ast.stmt],
    ) -> None:
        frame, outermost = self.frames[-1], len(self.exits)

        def run() -> None:
            frame.loops.append(outermost)
            try:
                self.run(body)
            finally:
                frame.loops.pop()

        def with_else(_: Exit) -> None:
            if any(isinstance(n, ast.Continue) for each in otherwise for n in ast.walk(each)):
                raise Unsupported("`continue` in a loop's else")
            repeat(run)
            self.run(otherwise)

        if otherwise:
            self.enclose(with_else, repeat=False)
        else:
            repeat(run)

    def _turn(self, test: ast.expr, run: Callable[[], None], loop: Exit) -> None:
        self.leave(loop, negate(self.condition(test)))
        self.emit("poll(heap)")
        run()

    def _bind_and(self, target: ast.expr, run: Callable[[], None], item: Value) -> None:
        self.assign(target, item)
        run()
