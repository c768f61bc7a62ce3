"""Python's expressions."""

import ast
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from manyarms.engine.errors import Unsupported
from manyarms.engine.ir.nodes import Word
from manyarms.engine.model import kinds as k
from manyarms.engine.translator import escapes, flow, iteration, memory, names, operators, registry
from manyarms.engine.translator.attributes import constant, get_attribute
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.instances import set_attribute
from manyarms.engine.translator.sources import Definition, local_names, positional_names
from manyarms.engine.translator.symbols import BINARY, UNARY
from manyarms.engine.translator.values import (
    UNKNOWN,
    VOID,
    Body,
    Closure,
    Frame,
    Local,
    Method,
    Record,
    Stream,
    Value,
    boolean,
    is_tuple,
)

_PHRASES = {ast.Set: "a set", ast.SetComp: "a set", ast.Starred: "`*` here", ast.Await: "`await`"}


def evaluate(t: Translation, node: ast.expr) -> Value:
    return memory.settled(t, operand(t, node))


def operand(t: Translation, node: ast.expr) -> Value:
    """As `evaluate`, but arithmetic on arrays may still be pending, to share a loop with more."""
    frame, bound = t.frame, t.bound
    outer, frame.node = frame.node, node
    try:
        value = _expression(t, node)
    except Unsupported as problem:
        if not t.surveying or frame.lenient or registry.is_library(frame.function):
            raise
        t.refuse(problem)
        value, t.bound = UNKNOWN, bound
    frame.node = outer
    return value


def _expression(t: Translation, node: ast.expr) -> Value:
    match node:
        case ast.Name(name):
            return names.get_name(t, name)
        case ast.Constant(value):
            return constant(t, value)
        case ast.Attribute(owner, name):
            return get_attribute(t, evaluate(t, owner), name)
        case ast.Call():
            return _call(t, node)
        case ast.BinOp(left, op, right):
            return operators.binary(t, BINARY[type(op)], operand(t, left), operand(t, right))
        case ast.Subscript(owner, index):
            return operators.get_item(t, evaluate(t, owner), evaluate(t, index))
        case ast.UnaryOp(ast.Not()):
            return boolean(condition(t, node))
        case ast.UnaryOp(op, value):
            return operators.unary(t, UNARY[type(op)], operand(t, value))
        case ast.Compare(left, ops, rights):
            return _compare(t, operand(t, left), ops, rights)
        case ast.BoolOp(op, values):
            return _either(t, isinstance(op, ast.Or), values)
        case ast.IfExp(test, then, otherwise):
            arms = partial(evaluate, t, then), partial(evaluate, t, otherwise)
            return flow.branch(t, condition(t, test), *arms)
        case ast.NamedExpr(target, value):
            names.set_name(t, target.id, result := evaluate(t, value))
            return result
        case ast.Tuple(items) | ast.List(items):
            return _display(t, items, tuple if isinstance(node, ast.Tuple) else list)
        case ast.Slice():
            parts = {"start": node.lower, "stop": node.upper, "step": node.step}
            bounds = {name: evaluate(t, part) if part else VOID for name, part in parts.items()}
            return Record(form=slice, parts=bounds, site=t.site())
        case ast.Dict(keys, values) if None not in keys:
            pairs = zip(filter(None, keys), values, strict=True)
            return make_dict(t, [(evaluate(t, key), evaluate(t, value)) for key, value in pairs])
        case ast.GeneratorExp(item, clauses):
            return _comprehension(t, lambda: evaluate(t, item), clauses)
        case ast.ListComp(item, clauses):
            return iteration.collect(t, _comprehension(t, lambda: evaluate(t, item), clauses), list)
        case ast.DictComp(key, value, clauses):
            pair = lambda: t.tuple_of([evaluate(t, key), evaluate(t, value)])  # noqa: E731
            return t.apply(dict, _comprehension(t, pair, clauses))
        case ast.Lambda():
            return closure(t, node)
        case ast.JoinedStr():
            fields: list[Value] = []
            return escapes.ask(t, str.format, constant(t, _template(t, node, fields)), *fields)
    raise Unsupported(_PHRASES.get(type(node), "this expression"))


def condition(t: Translation, node: ast.expr) -> Word:
    match node:
        case ast.UnaryOp(ast.Not(), value):
            return ~condition(t, value)
        case ast.BoolOp(op, [first, *rest]):
            others = ast.copy_location(ast.BoolOp(op, rest), node) if rest[1:] else rest[0]
            decided = isinstance(op, ast.Or)
            arms = [lambda: boolean(decided), lambda: boolean(condition(t, others))]
            then, otherwise = arms if decided else reversed(arms)
            return flow.branch(t, condition(t, first), then, otherwise).word
    return operators.truth(t, evaluate(t, node))


def _either(t: Translation, stops_at: bool, nodes: list[ast.expr]) -> Value:
    first = evaluate(t, nodes[0])
    if not nodes[1:]:
        return first
    kept = boolean(stops_at) if first.cls is bool else first
    arms = [lambda: kept, lambda: _either(t, stops_at, nodes[1:])]
    then, otherwise = arms if stops_at else reversed(arms)
    return flow.branch(t, operators.truth(t, first), then, otherwise)


def _compare(t: Translation, left: Value, ops: list[ast.cmpop], rights: list[ast.expr]) -> Value:
    op, node = ops[0], rights[0]
    if isinstance(op, ast.In | ast.NotIn):
        left, literal = memory.settled(t, left), isinstance(node, ast.List | ast.Set)
        right = _display(t, node.elts, tuple) if literal else evaluate(t, node)  # type: ignore[attr-defined]
        found = operators.truth(t, t.apply(operator.contains, right, left))
        result = boolean(found if isinstance(op, ast.In) else ~found)
    elif isinstance(op, ast.Is | ast.IsNot):
        same = operators.identical(t, memory.settled(t, left), right := evaluate(t, node))
        result = boolean(same if isinstance(op, ast.Is) else ~same)
    else:
        right = evaluate(t, node) if ops[1:] else operand(t, node)
        result = operators.binary(t, BINARY[type(op)], left, right)
    if not ops[1:]:
        return result
    result = memory.settled(t, result)
    rest = partial(_compare, t, right, ops[1:], rights[1:])
    return flow.branch(t, operators.truth(t, result), rest, lambda: result)


def _display(t: Translation, nodes: list[ast.expr], cls: type) -> Value:
    items: list[Value] = []
    made = None  # a list, once the length can no longer be known
    for node in nodes:
        starred = isinstance(node, ast.Starred)
        value = evaluate(t, node.value if isinstance(node, ast.Starred) else node)
        known = _parts(t, value) if starred else [value]
        if made is None and known is not None:
            items += known
        else:
            made = made or memory.sequence_of(t, t.site(), list, items)
            t.apply(list.extend if starred else list.append, made, value)
    if cls is list:
        return made or memory.sequence_of(t, t.site(), list, items)
    return iteration.collect(t, made, tuple) if made else t.tuple_of(items)


def make_dict(t: Translation, entries: list[tuple[Value, Value]]) -> Value:
    made = t.apply(dict)
    for key, value in entries:
        operators.set_item(t, made, key, value)
    return made


def _parts(t: Translation, value: Value) -> list[Value] | None:
    """The items of a tuple whose length is known."""
    value = flow.opened(t, value)
    return value.items if is_tuple(value) else None


def _template(t: Translation, node: ast.expr, fields: list[Value]) -> str:
    """An f-string as a template for `str.format`."""
    match node:
        case ast.JoinedStr(parts):
            return "".join(_template(t, part, fields) for part in parts)
        case ast.FormattedValue(value, conversion, spec):
            fields.append(evaluate(t, value))
            field = f"{len(fields) - 1}!{chr(conversion)}" if conversion > 0 else len(fields) - 1
            return f"{{{field}:{_template(t, spec, fields) if spec else ''}}}"
    return str(node.value).replace("{", "{{").replace("}", "}}")  # type: ignore[attr-defined]


def _call(t: Translation, node: ast.Call) -> Value:
    if not isinstance(node.func, ast.Attribute):
        callee = evaluate(t, node.func)
    else:
        owner, name = evaluate(t, node.func.value), node.func.attr
        if len(set(owner.kinds) - {k.NONE}) > 1:  # each kind has a method of its own
            given, keywords = _arguments(t, node, None)
            given = [memory.settled(t, argument) for argument in given]
            return flow.split(
                t, owner, lambda one: t.call(t, get_attribute(t, one, name), given, keywords)
            )
        callee = get_attribute(t, owner, name)
    function = (callee.function if isinstance(callee, Method) else callee).known
    match node:
        case ast.Call(args=[ast.Starred(rows)], keywords=[]) if function is zip:
            return t.apply(_columns, evaluate(t, rows))
    return t.call(t, callee, *_arguments(t, node, function))


def _columns(rows: Any) -> Any:
    """What is translated for `zip(*rows)`."""
    table = [tuple(row) for row in rows]
    width = min((len(row) for row in table), default=0)
    return (tuple(row[at] for row in table) for at in range(width))


def _arguments(
    t: Translation, node: ast.Call, function: Any
) -> tuple[list[Value], dict[str, Value]]:
    arguments = []
    keywords: dict[str, Value] = {}
    # NumPy takes a list as it takes a tuple, and a tuple need not be built.
    numpy = escapes.package_of(function) == "numpy" and registry.stand_in(function)
    for argument in node.args:
        if isinstance(argument, ast.Starred):
            if (spread := _parts(t, evaluate(t, argument.value))) is None:
                raise Unsupported("`*` on something whose length is not known")
            arguments += spread
        elif numpy and isinstance(argument, ast.List):
            arguments.append(_display(t, argument.elts, tuple))
        else:
            arguments.append(operand(t, argument))
    for keyword in node.keywords:
        value = evaluate(t, keyword.value)
        more = {keyword.arg: value} if keyword.arg else getattr(value, "given", None)
        if more is None or more.keys() & keywords:
            raise Unsupported("`**` in a call")
        keywords |= more
    return arguments, keywords


def closure(t: Translation, node: Definition) -> Closure:
    spec = node.args
    given = dict(zip(positional_names(node)[::-1], spec.defaults[::-1], strict=False))
    given |= {a.arg: d for a, d in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if d}
    defaults: dict[str, Any] = {
        name: partial(lambda value: value, evaluate(t, default)) for name, default in given.items()
    }
    title, function = f"{getattr(node, 'name', 'lambda')}()", t.frame.function
    return Closure(title=title, node=node, function=function, outer=t.frame, defaults=defaults)


def _comprehension(t: Translation, item: Callable[[], Value], clauses: list[Any]) -> Value:
    source = evaluate(t, clauses[0].iter)
    count = None
    if len(source.kinds) <= 1 and source.kinds != UNKNOWN.kinds:
        source = iteration.iterable(t, flow.opened(t, source))
        count = None if clauses[1:] or clauses[0].ifs else iteration.count_of(source)
    bound = frozenset().union(*(local_names(clause) for clause in clauses))
    if (bound & t.frame.names).difference(*(local_names(ast.Expr(c.target)) for c in clauses)):
        raise Unsupported("`:=` in a comprehension, on a name that is also set outside it,")
    frame = Frame(t.frame.function, t.frame, t.site(), bound, t.frame.node)
    frame.receiver = t.frame.receiver

    def run(body: Body, assigned: list[Local], items: Value, depth: int) -> None:
        def turn(value: Value) -> None:
            assign(t, clauses[depth].target, value)
            keep(clauses[depth].ifs)

        def keep(tests: list[ast.expr]) -> None:
            if tests:
                flow.branch(t, condition(t, tests[0]), lambda: keep(tests[1:]), lambda: None)
            elif clauses[depth + 1 :]:
                run(body, assigned, evaluate(t, clauses[depth + 1].iter), depth + 1)
            else:
                body(item())

        iteration.each(t, items, turn, assigned)

    def each(body: Body, assigned: list[Local]) -> None:
        with t.entering(frame):
            run(body, assigned, source, 0)

    return Stream(each=each, count=count, loop=t.code.loop)


def assign(t: Translation, target: ast.expr, value: Value) -> None:
    match target:
        case ast.Name(name):
            names.set_name(t, name, value)
        case ast.Attribute(owner, name):
            set_attribute(t, evaluate(t, owner), name, value)
        case ast.Subscript(owner, index):
            operators.set_item(t, evaluate(t, owner), evaluate(t, index), value)
        case ast.Starred(rest):
            assign(t, rest, value)
        case ast.Tuple(targets) | ast.List(targets):
            for at in (at for at, each in enumerate(targets) if isinstance(each, ast.Starred)):
                value = t.apply(_gathered, value, constant(t, at), constant(t, len(targets)))
            for each, part in zip(targets, iteration.unpack(t, value, len(targets)), strict=True):
                assign(t, each, part)


def _gathered(values: Any, star: int, count: int) -> Any:
    """So many values, of which the one at `star` is a list of those left over."""
    items = list(values)
    end = len(items) - (count - star - 1)
    assert end >= star, "too few values came"
    return (*_first(items, star), items[star:end], *_first(items[end:], count - star - 1))


def _first(items: list[Any], count: int) -> Any:
    return (*_first(items, count - 1), items[count - 1]) if count else ()
