"""From a name as people type it to the class that it stands for."""

import difflib
import hashlib
import inspect
import re
import reprlib
import sys
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from manyarms import environments, policies
from manyarms.core import Policy


def match(typed: str, valid: Iterable[str], what: str, hint: str = "") -> str:
    """The valid name that was typed, whatever its case, hyphens and underscores.

    >>> match("Epsilon_Greedy", ["epsilon-greedy", "ucb1"], "policy")
    'epsilon-greedy'
    >>> match("ucb", ["epsilon-greedy", "ucb1"], "policy")
    Traceback (most recent call last):
    ValueError: unknown policy 'ucb': did you mean 'ucb1'?

    Args:
        typed: The name as it was typed.
        valid: The names that it may stand for.
        what: What an error calls it.
        hint: More advice for an error.
    """
    names = list(valid)
    squashed = {squash(name): name for name in names}
    if typed in names or squash(typed) in squashed:
        return typed if typed in names else squashed[squash(typed)]
    raise unknown(typed, names, what, hint)


def unknown(typed: str, valid: Iterable[str], what: str, hint: str = "") -> ValueError:
    squashed = {squash(name): name for name in valid}
    longer = [name for name in squashed if name[:-1] == squash(typed)]  # ucb1 before ucbv
    if near := longer or difflib.get_close_matches(squash(typed), squashed, n=1):
        advice = f"did you mean {squashed[near[0]]!r}?"
    else:
        advice = f"choose from {', '.join(squashed.values())}" if squashed else "there are none"
    return ValueError(f"unknown {what} {quoted(typed)}: {advice}{hint and f' ({hint})'}")


def quoted(typed: object) -> str:
    """What was typed, for an error, cut short if it is long."""
    text = reprlib.repr(typed) if isinstance(typed, list | dict) else repr(typed)
    return text if len(text) <= 200 else f"{text[:200]}..."


def squash(name: str) -> str:
    return re.sub(r"[-_ ]", "", name).lower()


def catalogue(base: type) -> dict[str, type]:
    """The built-in subclasses of `Policy` or `Environment`, by the names that specs use.

    >>> catalogue(Policy)["epsilon-greedy"].__name__
    'EpsilonGreedy'

    Args:
        base: `Policy` or `Environment`.
    """
    package = policies if base is Policy else environments
    found = _concrete({name: getattr(package, name) for name in package.__all__}, base)
    return {re.sub(r"(?<=[a-z\d])(?=[A-Z])", "-", name).lower(): found[name] for name in found}


def is_module(name: str) -> bool:
    top = name.partition(".")[0]
    return top.isidentifier() and (top in sys.modules or find_spec(top) is not None)


def load_module(source: str, folder: Path) -> ModuleType:
    if source.endswith(".py"):
        return _run_file((folder / Path(source).expanduser()).resolve())
    return import_module(source)


def plugin_class(source: str, name: str | None, base: type, folder: Path) -> type:
    """A class from a .py file or a module. Its name may be left out if it is the only one."""
    module = load_module(source, folder)
    found = {key: cls for key, cls in vars(module).items() if inspect.isclass(cls)}
    if name in found:  # if it is abstract, building it will say what it lacks
        if not issubclass(found[name], base):
            raise TypeError(f"{name} is not a subclass of {base.__name__}")
        return found[name]
    found = _concrete(found, base)
    if name is not None:
        return found[match(name, found, f"class in {source}")]
    own = [key for key, cls in found.items() if cls.__module__ == module.__name__]
    if len(own) != 1:
        listed = ", ".join(own) or f"no subclass of {base.__name__}"
        raise ValueError(f"write {source}:ClassName to pick a class; it defines {listed}")
    return found[own[0]]


def _concrete(members: dict[str, Any], base: type) -> dict[str, type]:
    return {
        name: cls
        for name, cls in sorted(members.items())
        if inspect.isclass(cls) and issubclass(cls, base) and not inspect.isabstract(cls)
    }


def _run_file(path: Path) -> ModuleType:
    """Run a file once for each version of its text, under a name that shadows no real module."""
    source = path.read_bytes()
    name = f"plugin_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # for its own imports
        sys.modules[name] = module = ModuleType(name)
        module.__file__ = str(path)
        try:
            # Not through importlib, whose bytecode cache misses an edit within the same second.
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
