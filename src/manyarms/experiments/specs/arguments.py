"""Which parameter a key stands for, and what kind of value that parameter takes."""

import ast
import inspect
import typing
from types import UnionType
from typing import Any

from manyarms.core import Environment, Policy
from manyarms.experiments.entries import parameters_of, unevaluated
from manyarms.experiments.specs.names import match

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_PLUGIN_NAMES = {Policy: ("policy", "policies"), Environment: ("environment", "environments")}


def parameter_named(cls: type, key: str | None) -> str:
    """The parameter that a key stands for. No key stands for the first."""
    declared = parameters_of(cls).values()
    names = [one.name for one in declared if one.kind not in _VARIADIC]
    if key is None:
        if not names:
            raise ValueError(f"{cls.__name__} takes no parameters")
        return names[0]
    if key not in names and any(one.kind is one.VAR_KEYWORD for one in declared):
        return key
    return match(key, [*names, "label", "grid"], f"{cls.__name__} parameter")


def is_required(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty and parameter.kind not in _VARIADIC


def declared_types(cls: type, parameter: inspect.Parameter) -> list[str]:
    """The names in a parameter's annotation, outermost first: `list[int]` gives list and int."""
    # attrs shows a converter's annotation in the signature, so ask the fields first.
    declared = (inspect.get_annotations(owner, **unevaluated("format")) for owner in cls.__mro__)
    fields = (annotations.get(parameter.name) for annotations in declared)
    return _names(next(filter(None, fields), parameter.annotation))


def plugin_base(parameter: inspect.Parameter, types: list[str]) -> type | None:
    """`Policy` or `Environment`, if the parameter's name, type or default says that it is one."""
    for base, names in _PLUGIN_NAMES.items():
        typed = any(name.endswith(base.__name__) for name in types)
        if typed or parameter.name in names or isinstance(parameter.default, base):
            return base
    return None


def _names(annotation: Any) -> list[str]:
    if isinstance(annotation, typing.ForwardRef):
        annotation = annotation.__forward_arg__
    if isinstance(annotation, ast.Constant):
        annotation = annotation.value
    if isinstance(annotation, str):  # parsed, not evaluated: its names may never have been imported
        try:
            return _names(ast.parse(annotation, mode="eval"))
        except SyntaxError:
            return []
    if isinstance(annotation, ast.Name | ast.Attribute):
        return [annotation.id if isinstance(annotation, ast.Name) else annotation.attr]
    if isinstance(annotation, ast.AST):
        return [name for child in ast.iter_child_nodes(annotation) for name in _names(child)]
    inner = [name for argument in typing.get_args(annotation) for name in _names(argument)]
    outer = typing.get_origin(annotation) or annotation
    return inner if outer in (typing.Union, UnionType) else [getattr(outer, "__name__", ""), *inner]
