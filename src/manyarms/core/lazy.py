"""A package's public names, listed once and imported on first use."""

import ast
import inspect
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def lazy_exports(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """The `__getattr__`, `__dir__` and `__all__` of a package, read from its own source.

    The imports that type checkers see are the only list. `Name as Name` marks a name as public:

        if TYPE_CHECKING:
            from manyarms.live.learner import Learner as Learner
        else:
            __getattr__, __dir__, __all__ = lazy_exports(__name__)

    Args:
        package: The package's `__name__`.
    """
    homes = {
        alias.name: node.module
        for node in ast.walk(ast.parse(inspect.getsource(sys.modules[package])))
        if isinstance(node, ast.ImportFrom) and node.module
        for alias in node.names
        if alias.asname == alias.name
    }

    def find(name: str) -> Any:
        if homes.get(name, package) != package:
            found = getattr(import_module(homes[name]), name)
            setattr(sys.modules[package], name, found)
            return found
        if name.isidentifier() and name[0] != "_" and find_spec(f"{package}.{name}"):
            return import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    names = sorted(homes)
    return find, lambda: names, names
