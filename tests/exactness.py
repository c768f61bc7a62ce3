"""Whether two values are the very same, down to their types and the sign of a zero."""

from collections import deque
from types import FunctionType, MethodType, ModuleType

import numpy as np

from manyarms.engine import attributes, is_generator
from manyarms.engine.generators import get_state


def exactly(value, path=()):
    """A record of a value that is equal only for values that no program could tell apart."""
    cls, path = type(value), (*path, id(value))
    if id(value) in path[:-1]:
        return "itself", path.index(id(value))
    if is_generator(value):
        return cls, repr(get_state(value)), getattr(value, "gauss_next", None)
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, repr(value.tolist())
    if isinstance(value, list | tuple | deque):
        return cls, [exactly(item, path) for item in value], getattr(value, "maxlen", None)
    if isinstance(value, dict):
        return cls, [exactly(pair, path) for pair in value.items()]
    if isinstance(value, FunctionType | MethodType | ModuleType | type):
        return value.__name__
    if cls.__repr__ is object.__repr__ or attributes(value):
        return cls, {name: exactly(held, path) for name, held in attributes(value).items()}
    return cls, repr(value)
