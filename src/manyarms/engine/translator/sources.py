"""The syntax tree of a live function, proven to match the code that Python would run."""

import __future__

import ast
import linecache
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType

from manyarms.engine.errors import Unsupported

Definition = ast.FunctionDef | ast.Lambda
_ENGINE = Path(__file__).parents[1]
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ClassDef, ast.comprehension)


@lru_cache(maxsize=4096)
def definition(code: CodeType) -> Definition:
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename))
    flags = code.co_flags & __future__.annotations.compiler_flag
    ours = Path(code.co_filename).is_relative_to(_ENGINE)  # which nobody edits as it runs
    with suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
        module = _parse(text)
        for statement in module.body:
            if _first_line(statement) <= code.co_firstlineno <= (statement.end_lineno or 0):
                # A file is compiled whole, but a notebook cell one statement at a time.
                units = [module, ast.Module([statement], [])]
                for unit in [_as_pytest_loads(text)] if _is_rewritten(code) else units:
                    if ours or code in _code_objects(unit, flags):
                        found = [node for node in _definitions(statement) if _defines(node, code)]
                        if len(found) == 1:
                            return found[0]
    named = f"{code.co_qualname}() at {code.co_filename}:{code.co_firstlineno}"
    raise Unsupported(f"{named}, whose source is missing or differs from the loaded code,")


@lru_cache(maxsize=128)
def _parse(text: str) -> ast.Module:
    module = ast.parse(text)
    if re.search(r"\.__\w+\b(?<!__)", text):
        _mangle(module, "")
    return module


def _mangle(node: ast.AST, owner: str) -> None:
    """Spell out each private attribute: in class `A`, `self.__x` is `self._A__x`."""
    if isinstance(node, ast.Attribute) and owner and re.fullmatch(r"__.*(?<!__)", node.attr):
        node.attr = f"_{owner}{node.attr}"
    for child in ast.iter_child_nodes(node):
        _mangle(child, node.name.lstrip("_") if isinstance(node, ast.ClassDef) else owner)


def _is_rewritten(code: CodeType) -> bool:
    return any("@pytest_ar" in each.co_names for each in code_within(code))


@lru_cache(maxsize=16)
def _as_pytest_loads(text: str) -> ast.Module:
    """pytest rewrites a test module's assertions, to explain those that fail."""
    module = ast.parse(text)
    sys.modules["_pytest.assertion.rewrite"].rewrite_asserts(module, text.encode())
    return module


@lru_cache(maxsize=128)
def _code_objects(unit: ast.Module, flags: int) -> list[CodeType]:
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    return code_within(compile(unit, "", "exec", flags, dont_inherit=True))


def code_within(code: CodeType) -> list[CodeType]:
    """The code itself, and that of all that it defines."""
    found = [code]
    for outer in found:
        found += [inner for inner in outer.co_consts if isinstance(inner, CodeType)]
    return found


@lru_cache(maxsize=512)
def _definitions(statement: ast.stmt) -> list[Definition]:
    return [node for node in ast.walk(statement) if isinstance(node, Definition)]


def _first_line(node: ast.stmt | ast.expr) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def _defines(node: Definition, code: CodeType) -> bool:
    heading = getattr(node, "name", "<lambda>"), _first_line(node), positional_names(node)
    if heading != (code.co_name, code.co_firstlineno, list(code.co_varnames[: code.co_argcount])):
        return False
    start, end = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
    spans = [(line, column) for line, _, column, last in code.co_positions() if last]
    if isinstance(node, ast.FunctionDef):
        return True
    # A lambda inside another lies within both, but holds fewer.
    held = sum(isinstance(part, ast.Lambda) for part in ast.walk(node.body))
    fits = held == sum(each.co_name == "<lambda>" for each in code_within(code)[1:])
    return fits and all(start <= at <= end for at in spans)


def positional_names(node: Definition) -> list[str]:
    return [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)]


@cache
def local_names(scope: ast.AST) -> frozenset[str]:
    """The names that a function, a loop or a comprehension's clause binds."""

    def bound(node: ast.AST) -> Iterator[str]:
        match node:
            case ast.Name(name, ast.Store() | ast.Del()) | ast.arg(name):
                yield name
            case ast.alias(name, alias):
                yield alias or name.partition(".")[0]
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.ExceptHandler(name=str(name)):
                yield name
        if not isinstance(node, _SCOPES):
            for child in ast.iter_child_nodes(node):
                yield from bound(child)

    return frozenset(name for child in ast.iter_child_nodes(scope) for name in bound(child))


@cache
def only_passes_on(function: Definition, name: str) -> bool:
    """Whether a name is used only as `**name` in calls, and at least once."""
    parts = list(ast.walk(function))
    uses = {part for part in parts if isinstance(part, ast.Name) and part.id == name}
    spread = {part.value for part in parts if isinstance(part, ast.keyword) and not part.arg}
    return bool(uses) and uses <= spread


@cache
def is_generator(function: Definition) -> bool:
    def yields(node: ast.AST) -> bool:
        inner = (child for child in ast.iter_child_nodes(node) if not isinstance(child, Definition))
        return isinstance(node, ast.Yield | ast.YieldFrom) or any(map(yields, inner))

    return yields(function)
