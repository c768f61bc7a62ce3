"""Python's expressions."""

import ast
from collections.abc import Callable
from functools import partial
from types import UnionType

from manyarms.engine import kinds as k
from manyarms.engine.errors import Unsupported
from manyarms.engine.library import arrays, lists
from manyarms.engine.shapes import ARRAY, MISSING
from manyarms.engine.translator.calls import Calls
from manyarms.engine.translator.emitter import Test, negate
from manyarms.engine.translator.scalars import COMPARISONS
from manyarms.engine.translator.sources import Definition, local_names, positional_names
from manyarms.engine.translator.values import VOID, Closure, Record, Stream, Value

SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.Pow: "**", ast.LShift: "<<", ast.RShift: ">>", ast.MatMult: "@"},
    **{ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"},
    **{ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
}
_DESCRIPTIONS = {
    **{"JoinedStr": "f-string", "NamedExpr": ":=", "Starred": "* unpacking", "Call": "** call"},
    **{"DictComp": "dict", "SetComp": "set", "ImportFrom": "import", "Delete": "del"},
    **{
        "Slice": "multi-dimensional slice",
        "FunctionDef": "decorated def",
        "ClassDef": "class",
        "Try": "try/finally",
    },
}


def describe(node: ast.AST) -> str:
    name = _DESCRIPTIONS.get(type(node).__name__, type(node).__name__.lower())
    return f"this {name} {'statement' if isinstance(node, ast.stmt) else 'expression'}"


class Expressions(Calls):
    def value(self, node: ast.expr) -> Value:
        frame = self.frames[-1]
        outer = frame.node, frame.line
        frame.node, frame.line = node, node.lineno
        result = self._value(node)
        frame.node, frame.line = outer
        return result

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(value):
                return self.constant(value)
            case ast.Name(name):
                return self.get_name(name)
            case ast.Attribute(owner, name):
                return self.get_attribute(self.value(owner), name)
            case ast.Subscript(owner, ast.Slice() as bounds):
                return self.slice(self.value(owner), bounds)
            case ast.Subscript(owner, index):
                return self.get_item(self.value(owner), self.value(index))
            case ast.Tuple(items):
                return Record(cls=tuple, parts=dict(enumerate(self._all(items))), site=self.site())
            case ast.List(items):
                return self.sequence_of(self.site(), list, self._all(items))
            case ast.UnaryOp(ast.Not(), operand):
                return self.boolean(negate(self.condition(operand)))
            case ast.UnaryOp(op, operand):
                symbol, given = SYMBOLS[type(op)], self.value(operand)
                if given.is_array:
                    return self.apply(arrays.unary, self.literal(symbol), given)
                return self.unary(symbol, given)
            case ast.BinOp(ast.List([item]), ast.Mult(), times) if not isinstance(
                item, ast.Starred
            ):
                return self.apply(lists.filled, self.value(item), self.value(times))
            case ast.BinOp(left, op, right):
                return self.binary(SYMBOLS[type(op)], self.value(left), self.value(right))
            case ast.BoolOp(op, operands):
                return self._short_circuit(op, [partial(self.value, each) for each in operands])
            case ast.Compare(left, ops, rights):
                return self._chain(self.value(left), ops, rights)
            case ast.IfExp(test, then, otherwise):
                arms = partial(self.value, then), partial(self.value, otherwise)
                return self.branch(self.condition(test), *arms)
            case ast.Call(function, arguments, named) if all(keyword.arg for keyword in named):
                callee, listed = self.value(function), self._all(arguments)
                return self.call(
                    callee, listed, {str(kw.arg): self.value(kw.value) for kw in named}
                )
            case ast.NamedExpr(ast.Name(name), value) if name in self.frames[-1].locals:
                self.set_name(name, result := self.value(value))
                return result
            case ast.Lambda():
                return self.closure(node)
            case ast.GeneratorExp(item, clauses):
                return self._stream(item, clauses)
            case ast.ListComp(item, clauses):
                return self.collect(self._stream(item, clauses), list)
        raise Unsupported(describe(node))

    def _all(self, nodes: list[ast.expr]) -> list[Value]:
        values = []
        for node in nodes:
            value = self.value(node.value if isinstance(node, ast.Starred) else node)
            if not isinstance(node, ast.Starred):
                values.append(value)
            elif isinstance(value, Record) and value.cls is tuple:
                values += value.parts.values()
            else:
                raise Unsupported(describe(node))
        return values

    def condition(self, node: ast.expr) -> Test:
        if isinstance(node, ast.BoolOp):
            tests = [
                partial(lambda each: self.boolean(self.condition(each)), v) for v in node.values
            ]
            return self.truth(self._short_circuit(node.op, list(tests)))
        return self.truth(self.value(node))

    def _short_circuit(self, op: ast.boolop, operands: list[Callable[[], Value]]) -> Value:
        first = operands[0]()
        if len(operands) == 1:
            return first
        stops_on = isinstance(op, ast.Or)
        decided = self.boolean(stops_on) if first.is_scalar and first.kinds <= k.BOOL else first
        arms = [lambda: self._short_circuit(op, operands[1:]), lambda: decided]
        return self.branch(self.truth(first), *(reversed(arms) if stops_on else arms))

    def _chain(self, left: Value, ops: list[ast.cmpop], rights: list[ast.expr]) -> Value:
        right = self.value(rights[0])
        links: list[Callable[[], Value]] = [lambda: self.binary(SYMBOLS[type(ops[0])], left, right)]
        if len(ops) > 1:
            links.append(lambda: self._chain(right, ops[1:], rights[1:]))
        return self._short_circuit(ast.And(), links)

    def binary(self, symbol: str, a: Value, b: Value) -> Value:
        if symbol in ("is not", "not in"):
            test = self.truth(self.binary(symbol.replace("not", "").strip(), a, b))
            return self.boolean(negate(test))
        if symbol == "is":
            return self.boolean(self._identical(a, b))
        if symbol == "in":
            return self.apply(lists.contains, b, a)
        if symbol == "@":
            raise Unsupported("the @ operator, whose rounding depends on BLAS,")
        if symbol == "|" and isinstance(a.known, type | UnionType) and b.known is not MISSING:
            return Value(known=a.known | b.known)
        if a.is_scalar and b.is_scalar:
            return self.arithmetic(symbol, a, b)
        if a.is_array or b.is_array:
            return self.apply(arrays.binary, self.literal(symbol), a, b)
        if symbol in ("==", "!=") and (a.is_none or b.is_none):
            cls = a.container or b.container
            if cls in (list, tuple) or (cls and self._compares_by_identity(cls)):
                return self.binary("is" if symbol == "==" else "is not", a, b)
            raise Unsupported(f"{symbol} None on this object, in place of `is`,")
        if a.container == b.container in (list, tuple):
            if symbol in COMPARISONS:
                return self.apply(lists.compare, self.literal(symbol), a, b)
            if symbol == "+":
                return self.apply(lists.concatenate, a, b)
        sequence, times = (b, a) if a.is_scalar else (a, b)
        if symbol == "*" and sequence.container in (list, tuple) and times.is_scalar:
            return self.apply(lists.repeat, sequence, times)
        if a.is_none or b.is_none:
            self.mistyped(VOID)
        raise Unsupported(f"{symbol} between these objects")

    def _compares_by_identity(self, cls: type) -> bool:
        return all(self.member(cls, name) is vars(object)[name] for name in ("__eq__", "__ne__"))

    def _identical(self, a: Value, b: Value) -> Test:
        for one, other in ((a, b), (b, a)):
            if one.is_none:
                return self.is_kind(other, k.NONE)
            # Python keeps one object for each boolean and each small integer.
            small = type(one.known) in (bool, int) and 0 <= one.known <= 256
            family = k.BOOL if type(one.known) is bool else k.INT
            if small and other.is_scalar and other.kinds <= family:
                return self.truth(self.arithmetic("==", one, other))
        if MISSING not in (a.known, b.known) and not a.is_scalar and not b.is_scalar:
            return a.known is b.known
        if a.container is b.container not in (None, tuple, ARRAY):
            a, b = self.concrete(a), self.concrete(b)
            # Counted as a change, so that no such object is held as its parts or shared by copies.
            self.facts.learn(a.shape, "written", self.where())
            return f"{a.code} == {b.code}"
        raise Unsupported("`is` between these objects")

    def slice(self, sequence: Value, bounds: ast.Slice) -> Value:
        cut = arrays.cut if sequence.is_array else lists.cut
        return self.apply(cut, sequence, *self.bounds(bounds))

    def bounds(self, bounds: ast.Slice) -> list[Value]:
        parts = bounds.lower, bounds.upper, bounds.step
        return [self.value(part) if part else VOID for part in parts]

    def closure(self, node: Definition) -> Closure:
        spec, frame = node.args, self.frames[-1]
        names = positional_names(node)[len(positional_names(node)) - len(spec.defaults) :]
        names += [argument.arg for argument in spec.kwonlyargs]
        defaults: dict[str, Callable[[], Value]] = {
            name: partial(lambda value: value, self.value(default))
            for name, default in zip(names, (*spec.defaults, *spec.kw_defaults), strict=True)
            if default
        }
        title = f"{getattr(node, 'name', 'lambda')}()"
        return Closure(
            title=title, node=node, function=frame.function, outer=frame, defaults=defaults
        )

    def _stream(self, item: ast.expr, clauses: list[ast.comprehension]) -> Stream:
        outer, site, source = self.frames[-1], self.site("scope"), self.value(clauses[0].iter)
        count = source.count if isinstance(source, Stream) else None
        if not isinstance(source, Stream):
            source = self.indexed(source)
            count = source.length() if source.fixed else None

        def each(body: Callable[[Value], None]) -> None:
            names = {name for each in clauses for name in local_names(ast.Expr(each.target))}
            frame = self.new_frame(outer.function, outer, site, names)
            frame.line = item.lineno

            def turn(depth: int, element: Value) -> None:
                with self.entering(frame):
                    self.assign(clauses[depth].target, element)
                    for test in clauses[depth].ifs:
                        self.branch(self.condition(test), lambda: VOID, self.skip)
                    last = depth + 1 == len(clauses)
                    result = self.value(item if last else clauses[depth + 1].iter)
                if last:
                    body(result)
                else:
                    self.each(result, partial(turn, depth + 1))

            self.each(source, partial(turn, 0))

        one_each = len(clauses) == 1 and not clauses[0].ifs
        return Stream(each=each, loop=self.innermost_loop, count=count if one_each else None)

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self.set_name(name, value)
            case ast.Attribute(owner, name):
                self.set_attribute(self.value(owner), name, value)
            case ast.Subscript(owner, ast.Slice() as bounds):
                sequence = self.value(owner)
                if sequence.is_array:
                    self.apply(arrays.assign, self.slice(sequence, bounds), value)
                else:
                    self.apply(lists.splice, sequence, value, *self.bounds(bounds))
            case ast.Subscript(owner, index):
                self.set_item(self.value(owner), self.value(index), value)
            case ast.Tuple(targets) | ast.List(targets):
                for part, item in zip(targets, self._unpack(value, len(targets)), strict=True):
                    self.assign(part, item)
            case _:
                raise Unsupported(describe(target))

    def _unpack(self, value: Value, count: int) -> list[Value]:
        wrong = "the wrong number of values was unpacked"
        if isinstance(value, Record) and value.cls is tuple:
            self.check(len(value.parts) == count, wrong)
            return list(value.parts.values())
        items = self.reusable(self.collect(value, list) if isinstance(value, Stream) else value)
        self.check(f"{items.length()} == {count}", wrong)
        return [items.item(self.literal(position)) for position in range(count)]
