"""Python's statements."""

import ast
import importlib
import operator
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from manyarms.engine.errors import Unsupported
from manyarms.engine.ir.builder import Unreached
from manyarms.engine.model import kinds as k
from manyarms.engine.model.kinds import MISSING
from manyarms.engine.translator import flow, iteration, names, operators, registry
from manyarms.engine.translator.attributes import get_attribute
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.expressions import assign, closure, condition, evaluate, operand
from manyarms.engine.translator.instances import set_attribute
from manyarms.engine.translator.sources import Definition, local_names
from manyarms.engine.translator.symbols import BINARY, Operator
from manyarms.engine.translator.values import UNKNOWN, VOID, Exit, Record, Value, singleton

_PHRASES = {
    ast.Global: "`global`",
    ast.Nonlocal: "`nonlocal`",
    ast.Match: "`match`",
    ast.Try: "`finally`",
    ast.With: "`with`, other than `np.errstate`,",
    ast.ClassDef: "a class inside a function",
}
_ACCEPTED = 0.98  # `while True` with `if ...: return` is how samplers try again, which is rare
_FLOAT_ERRORS = ("divide", "over", "under", "invalid")


def run_body(t: Translation, node: Definition) -> Value:
    """Translate a function's body, and give what it returns at its end."""
    if isinstance(node, ast.Lambda):
        return _guarded(t, lambda: evaluate(t, node.body))
    run(t, node.body)
    return VOID


def run(t: Translation, statements: list[ast.stmt]) -> None:
    frame = t.frame
    lenient = frame.lenient
    # Before an error, the interpreter may as well take over early, and compose the message itself.
    frame.lenient |= all(isinstance(each, ast.Assign | ast.Raise) for each in statements) and any(
        isinstance(each, ast.Raise) for each in statements
    )
    try:
        for statement in statements:
            frame.node = statement
            _guarded(t, partial(_statement, t, statement))
    finally:
        frame.lenient = lenient


def _guarded(t: Translation, translate: Callable[[], Value | None]) -> Value:
    """Note what cannot be compiled, and go on: it may be gone once more facts are in."""
    bound, frame, statement = t.bound, t.frame, t.frame.node
    try:
        return translate() or VOID
    except Unsupported as problem:
        if registry.is_library(t.frame.function) or t.frame.function.__module__ == "random":
            raise  # to the call that the user wrote
        if t.frame.lenient:
            t.fail(f"{problem} was reached")
        t.refuse(problem)
        if not t.surveying:
            raise Unreached from None
        # What a refused statement would have set is unknown, and not unset: the code after it
        # may hold more to refuse.
        t.bound = bound | {(frame, name): UNKNOWN for name in _set_by(statement)}
        return UNKNOWN


def _set_by(node: ast.AST) -> frozenset[str]:
    return local_names(node) | frozenset(node.names if isinstance(node, ast.Global) else ())


def _statement(t: Translation, node: ast.stmt) -> None:
    frame = t.frame
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
            pass
        case ast.Expr(ast.Yield(value)) if frame.yields:
            frame.yields(evaluate(t, value) if value else VOID)
        case ast.Expr(ast.YieldFrom(source)) if frame.yields:
            iteration.each(t, evaluate(t, source), frame.yields, frame.carried)
        case ast.Expr(value):
            evaluate(t, value)
        case ast.Assign(targets, value):
            result = evaluate(t, value)
            for target in targets:
                assign(t, target, result)
        case ast.AnnAssign(target, _, value) if value:
            assign(t, target, evaluate(t, value))
        case ast.AugAssign(target, op, value):
            _augment(t, target, BINARY[type(op)], value)
        case ast.Delete(targets):
            for target in targets:
                _delete(t, target)
        case ast.If(test, then, otherwise):
            arms = partial(run, t, then), partial(run, t, otherwise)
            flow.branch(t, condition(t, test), *arms, _ACCEPTED if node in frame.accepts else None)
        case ast.While() | ast.For():
            flow.enclose(t, partial(_loop, t, node))
        case ast.Break() | ast.Continue():
            t.leave(frame.loops[-1][isinstance(node, ast.Continue)])
        case ast.Return(value) if frame.returns:
            t.leave(frame.returns, evaluate(t, value) if value else VOID)
        case ast.Raise(error):
            t.fail("an exception was raised", _raised(t, error))
        case ast.Assert(test, message) if registry.is_library(frame.function):
            # These keep the stand-ins true to the real functions, so -O leaves them on.
            t.check(condition(t, test), getattr(message, "value", "a function met a rare case"))
        case ast.Assert(test):
            if __debug__:
                t.check(condition(t, test), "an assertion failed")
        case ast.Try(finalbody=[]):
            flow.enclose(t, partial(_try, t, node))
        case ast.With([ast.withitem(ast.Call(function, [], keywords), None)], body):
            _with_errstate(t, evaluate(t, function).known, keywords, body)
        case ast.FunctionDef(name, decorator_list=[]):
            names.set_name(t, name, closure(t, node))
        case ast.Import([ast.alias(name, alias)]) if name in sys.modules:
            package = name.partition(".")[0]
            names.set_name(t, alias or package, singleton(sys.modules[name if alias else package]))
        case ast.ImportFrom(str(module), aliases, 0):
            for each in aliases:
                found = get_attribute(t, singleton(importlib.import_module(module)), each.name)
                names.set_name(t, each.asname or each.name, found)
        case _:
            raise Unsupported(_PHRASES.get(type(node), "this statement"))


def _delete(t: Translation, target: ast.expr) -> None:
    if isinstance(target, ast.Subscript):
        t.apply(operator.delitem, evaluate(t, target.value), evaluate(t, target.slice))
    elif isinstance(target, ast.Name):
        evaluate(t, target)  # which must be set
        t.bound.pop((t.frame, target.id), None)
    else:
        raise Unsupported("this `del`")


def _augment(t: Translation, target: ast.expr, op: Operator, node: ast.expr) -> None:
    if isinstance(target, ast.Attribute):
        owner = evaluate(t, target.value)
        old = get_attribute(t, owner, target.attr)
        set_attribute(t, owner, target.attr, operators.in_place(t, op, old, operand(t, node)))
    elif isinstance(target, ast.Subscript):
        owner, index = evaluate(t, target.value), evaluate(t, target.slice)
        old = operators.get_item(t, owner, index)
        new = operators.in_place(t, op, old, operand(t, node))
        is_view = isinstance(owner.kind, k.Array) and getattr(old, "base", None) is not None
        if not (is_view and new is old):
            operators.set_item(t, owner, index, new)
    else:
        assign(t, target, operators.in_place(t, op, evaluate(t, target), operand(t, node)))


def _loop(t: Translation, node: ast.For | ast.While, end: Exit) -> None:
    frame, assigned = t.frame, names.assigned_in(t, node)

    def body(again: Exit) -> None:
        frame.loops.append((end, again))
        try:
            run(t, node.body)
        finally:
            frame.loops.pop()

    def for_item(item: Value) -> None:
        assign(t, node.target, item)  # type: ignore[union-attr]
        flow.enclose(t, body)

    def while_true(finished: Exit, _: object) -> None:
        flow.branch(t, condition(t, node.test), lambda: None, lambda: t.leave(finished))  # type: ignore[union-attr]
        if str(frame.function.__module__).partition(".")[0] not in ("manyarms", "random"):
            t.poll()  # their loops always end
        flow.enclose(t, body)

    if isinstance(node, ast.For):
        iteration.each(t, evaluate(t, node.iter), for_item, assigned)
    else:
        if isinstance(node.test, ast.Constant):
            frame.accepts |= {part for part in ast.walk(node) if _may_return(part)}
        flow.enclose(t, lambda done: flow.loop(t, None, assigned, partial(while_true, done)))
    run(t, node.orelse)


def _may_return(node: ast.AST) -> bool:
    """Whether this is an `if` that ends in `return`, or in another such `if`."""
    last = node.body[-1] if isinstance(node, ast.If) else None
    return isinstance(last, ast.Return) or (last is not None and _may_return(last))


def _raised(t: Translation, error: ast.expr | None) -> type | None:
    """The class of an exception that a handler may catch, if making it does nothing else."""
    made = isinstance(error, ast.Call)
    parts = ast.walk(error) if error else ()
    if not error or not t.frame.handlers or sum(isinstance(p, ast.Call) for p in parts) > made:
        return None
    cls = evaluate(t, error.func if isinstance(error, ast.Call) else error).known
    return cls if isinstance(cls, type) else None


def _try(t: Translation, node: ast.Try, end: Exit, caught: int = 0) -> None:
    """Each handler follows a stretch that holds the body, and that a failed check can leave."""
    frame, handlers = t.frame, t.frame.handlers
    if caught == len(node.handlers):
        try:
            run(t, node.body)
        finally:
            frame.handlers = handlers[: len(handlers) - caught]
        run(t, node.orelse)
        t.leave(end)
    handler = node.handlers[-1 - caught]
    classes = _classes(evaluate(t, handler.type)) if handler.type else BaseException

    def guarded(failed: Exit) -> None:
        frame.handlers = (*handlers, (classes, failed))
        _try(t, node, end, caught + 1)

    try:
        flow.enclose(t, guarded)
    finally:
        frame.handlers = handlers[: len(handlers) - caught]
    lenient, frame.lenient = frame.lenient, True
    try:
        if handler.name:
            t.bound[frame, handler.name] = _never_made
        run(t, handler.body)
    finally:
        frame.lenient = lenient
    t.leave(end)


def _never_made() -> Value:
    raise Unsupported("using an exception that was caught")


def _classes(value: Value) -> Any:
    if isinstance(value, Record):
        return tuple(map(_classes, value.items))
    if not isinstance(value.known, type):
        raise Unsupported("this `except`")
    return value.known


def _with_errstate(t: Translation, manager: Any, keywords: Any, body: list[ast.stmt]) -> None:
    modes = {keyword.arg: evaluate(t, keyword.value).known for keyword in keywords}
    modes = dict.fromkeys(_FLOAT_ERRORS if "all" in modes else (), modes.pop("all", None)) | modes
    is_errstate = manager is getattr(sys.modules.get("numpy"), "errstate", MISSING)
    if not is_errstate or not all(
        name in _FLOAT_ERRORS and type(modes[name]) is str for name in modes
    ):
        raise Unsupported(_PHRASES[ast.With])
    frame, before = t.frame, t.frame.errstate
    frame.errstate = tuple((dict(before) | modes).items())
    try:
        run(t, body)
    finally:
        frame.errstate = before
