"""What is translated in place of Python's and NumPy's own functions and methods.

A stand-in is either ordinary Python, which is translated like the user's, or a primitive: a
function of the translator, which takes the translation and `Value`s, and emits instructions.
"""

from collections.abc import Callable
from typing import Any

_STAND_INS: dict[int, tuple[Any, Any]] = {}  # keeps each original, so that its id stays its own


def primitive(emit: Callable[..., Any]) -> Any:
    """The library calls a primitive as an ordinary function, without its first argument."""
    vars(emit)["is_primitive"] = True
    return emit


def is_primitive(function: Any) -> bool:
    return "is_primitive" in getattr(function, "__dict__", ())


def replaces(*originals: Any) -> Callable[[Any], Any]:
    """A parameter that can be passed by name must have the original's name for it."""

    def register(stand_in: Any) -> Any:
        _STAND_INS.update({id(original): (original, stand_in) for original in originals})
        return stand_in

    return register


def stand_in(original: Any) -> Any:
    return _STAND_INS.get(id(original), (None, None))[1]


def is_library(function: Any) -> bool:
    """Whether a function is part of the engine, and so no user's."""
    return str(function.__module__).startswith("manyarms.engine.")
