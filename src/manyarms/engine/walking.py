"""What a plug-in holds: its attributes, and the classes, functions and globals behind its code."""

import dis
import functools
import site
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    MethodType,
    ModuleType,
)
from types import MappingProxyType as MappingProxy
from typing import Any

Part = tuple[str, Any]

_SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
# Class members that differ from one process to the next, and change no run.
_BOOKKEEPING = ("_abc_impl", "__annotate_func__", "__hash__", "__repr__")


def is_own(module: str | None) -> bool:
    """Whether a module is the user's own: a script, a notebook or a file that was not installed.

    Args:
        module: The module's name.
    """
    if module == "__main__" or module not in sys.modules:
        return True
    return is_own_file(getattr(sys.modules[module], "__file__", None))


@functools.cache
def is_own_file(file: str | None) -> bool:
    """Whether a Python file belongs to the user, and not to Python, a library or manyarms.

    Args:
        file: The file's path.
    """
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    libraries = [*(Path(one).resolve() for one in installed), Path(__file__).resolve().parents[1]]
    path = Path(file or "").resolve()
    library = "site-packages" in path.parts or any(map(path.is_relative_to, libraries))
    return path.suffix == ".py" and not library


def attributes(value: object) -> dict[str, Any]:
    """An instance's own attributes by name, whether it keeps them in `__dict__` or in slots.

    Args:
        value: Any instance.
    """
    found: Any = object.__getstate__(value)
    ordinary, slots = found if isinstance(found, tuple) else (found, None)
    return {**(ordinary or {}), **(slots or {})}


def is_flat(value: Any) -> bool:
    """Whether a value is a plain number or text, or a list of such."""
    items = value if type(value) in (list, tuple) else (value,)
    return _SCALARS.issuperset(map(type, items))


def parts(value: Any, follows: Callable[[str | None], bool] = is_own) -> list[Part]:
    """What a value holds directly, each with a label that is the same in every process.

    A label is a step such as `.rate` or `[0]`, or the name of a global or a class member. State
    that Python cannot see, such as an array's numbers or a generator's position, is not a part.

    >>> parts({"rates": [0.1, 0.2]})
    [("['rates']", [0.1, 0.2])]

    Args:
        value: Anything.
        follows: Says, from a module's name, whether to look into its classes and functions.
    """
    if type(value) in _SCALARS or isinstance(value, ModuleType | CodeType):
        return []
    if isinstance(value, type):
        return _members(value) if follows(value.__module__) else []
    if isinstance(value, FunctionType):
        return _held_by(value, follows)
    for kinds, names in _WRAPPERS:
        if isinstance(value, kinds):
            return [(f".{name}", getattr(value, name)) for name in names]
    if type(value) in (list, tuple, dict, set, frozenset, deque, MappingProxy):
        return _items(value)
    own = [(f".{name}", part) for name, part in attributes(value).items()]
    return [*_items(value), *own, (type(value).__name__, type(value))]


def walk(root: Any, follows: Callable[[str | None], bool] = is_own) -> Iterator[Part]:
    """Everything that `root` can reach, nearest first, each by a name that its author would know.

    An object comes once, however many hold it. A list of plain numbers comes whole, not by item.

    >>> [name for name, _ in walk({"rates": [0.1, 0.2]})]
    ['self', "self['rates']"]

    Args:
        root: The object to start from, which is called `self`.
        follows: As for `parts`.
    """
    seen: dict[int, Any] = {}  # keeps each object too, so that its id is not used again
    waiting: deque[Part] = deque([("self", root)])
    while waiting:
        name, value = waiting.popleft()
        if id(value) in seen:
            continue
        yield name, value
        if type(value) not in _SCALARS:
            seen[id(value)] = value
            if not is_flat(value):
                for label, part in parts(value, follows):
                    waiting.append((name + label if label[0] in ".[" else label, part))


# Things that stand for a function, and the attributes in which they keep it.
_WRAPPERS: list[tuple[Any, tuple[str, ...]]] = [
    (property, ("fget", "fset")),
    (functools.cached_property, ("func",)),
    (staticmethod | classmethod, ("__func__",)),
    (MethodType, ("__self__", "__func__")),
    (BuiltinMethodType, ("__self__", "__name__")),
    (functools.partial, ("func", "args", "keywords")),
]


def _items(value: Any) -> list[Part]:
    if isinstance(value, list | tuple | deque):
        return [(f"[{position}]", item) for position, item in enumerate(value)]
    if type(value).__name__ == "ndarray" and value.dtype.hasobject:
        return _items(list(value.flat))
    if isinstance(value, set | frozenset):  # in no fixed order
        return [("[...]", item) for item in value]
    found: list[Part] = []
    if isinstance(value, dict | MappingProxy):
        for position, (key, item) in enumerate(value.items()):
            if type(key) in _SCALARS:
                found.append((f"[{key!r}]", item))
            else:
                found += [(f".keys()[{position}]", key), (f".values()[{position}]", item)]
    return found


def _members(cls: type) -> list[Part]:
    members = [
        (f"{cls.__name__}.{name}", member)
        for name, member in sorted(vars(cls).items())
        if name not in _BOOKKEEPING and (name[:2] != "__" or isinstance(member, FunctionType))
    ]
    return [*members, *((base.__name__, base) for base in cls.__bases__)]


def _held_by(function: FunctionType, follows: Callable[[str | None], bool]) -> list[Part]:
    """A function's defaults and closure; and if it is followed, its code and the globals read."""
    code, followed = function.__code__, follows(function.__module__)
    if not followed and "<locals>" not in function.__qualname__:
        return []
    defaults = function.__defaults__, function.__kwdefaults__
    held: list[Part] = [(f"the defaults of {function.__name__}", defaults)]
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # a cell that was never filled
            held.append((name, cell.cell_contents))
    if not followed:
        return held

    names, read = _names(code)
    held += [(name, function.__globals__[name]) for name in read if name in function.__globals__]
    opened: list[ModuleType] = []
    for label, module in held:  # it grows, to reach `helpers.bonus` and `package.helpers.bonus`
        if isinstance(module, ModuleType) and module not in opened and _opens(module, follows):
            opened.append(module)
            held += [(f"{label}.{key}", vars(module)[key]) for key in names if key in vars(module)]
    own = [(f".{name}", part) for name, part in vars(function).items()]
    return [(".__code__", code), *held, *own]


@functools.lru_cache(maxsize=4096)
def _names(code: CodeType) -> tuple[list[str], list[str]]:
    """All the names that some code uses, and those of them that it reads as globals."""
    steps = list(instructions(code))
    names = {step.argval for step in steps if step.opcode in dis.hasname}
    read = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    return sorted(names), sorted(read)


def _opens(module: ModuleType, follows: Callable[[str | None], bool]) -> bool:
    is_folder = getattr(module, "__file__", None) is None and hasattr(module, "__path__")
    return is_folder or follows(module.__name__)


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """The instructions of a function's code, and of the functions defined within it.

    Args:
        code: The function's `__code__`.
    """
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from instructions(constant)
