"""Python's and NumPy's functions, restated in the Python that the translator understands.

None of this is ever interpreted. Where it raises, the real function takes over. A parameter
that can be passed by name must have the real function's name for it.
"""

import bisect
import itertools
import math
import operator
import sys
from functools import cache
from random import Random
from typing import Any

from manyarms.engine.library import arrays, basics, builtins, lists
from manyarms.engine.shapes import ARRAY

_LIST_METHODS = ("append", "extend", "insert", "pop", "remove", "clear", "reverse", "sort")
_ARRAY_METHODS = ("argmax", "argmin", "sum", "mean", "max", "min", "any", "all")

METHODS: dict[tuple[Any, str], Any] = {
    **{(list, name): getattr(lists, name) for name in _LIST_METHODS},
    **{(cls, "index"): lists.index for cls in (list, tuple)},
    **{(cls, "count"): lists.count for cls in (list, tuple)},
    **{(cls, "__getitem__"): lambda items, at: items[at] for cls in (list, tuple, ARRAY)},
    (list, "copy"): lists.copy,
    **{(ARRAY, name): arrays.FUNCTIONS[name] for name in _ARRAY_METHODS},
    (ARRAY, "copy"): arrays.array,
    (ARRAY, "astype"): arrays.array,
    (ARRAY, "fill"): arrays.assign,
    (ARRAY, "tolist"): arrays.tolist,
    (ARRAY, "shape"): property(basics.dimensions),
    (ARRAY, "size"): property(lambda array: len(basics.flat(array))),
    (int, "bit_length"): basics.bit_length,
    (Random, "random"): basics.random,
    (Random, "getrandbits"): basics.getrandbits,
}


def owns(function: Any) -> bool:
    """Whether a function is part of the engine, and so no user's."""
    return str(function.__module__).startswith("manyarms.engine.")


def stand_in(function: Any) -> Any:
    """The restatement of a function, or the function itself."""
    return _functions(sys.modules.get("numpy")).get(function, function)


@cache
def _functions(numpy: Any) -> dict[Any, Any]:
    return {
        abs: lambda value: arrays.unary("abs", value),
        all: builtins.every,
        any: builtins.some,
        divmod: lambda a, b: (a // b, a % b),
        map: lambda function, items: (function(item) for item in items),
        max: builtins.extreme(">"),
        min: builtins.extreme("<"),
        next: builtins.first,
        pow: lambda a, b: a**b,
        sorted: builtins.ordered,
        sum: builtins.total,
        bisect.bisect_left: builtins.bisection(right=False),
        bisect.bisect_right: builtins.bisection(right=True),
        itertools.accumulate: builtins.accumulate,
        itertools.repeat: lambda item, times: (item for _ in range(times)),
        math.fabs: lambda value: float(abs(value + 0.0)),
        math.fsum: builtins.exact_total,
        math.isfinite: lambda value: bool(abs(value + 0.0) < math.inf),
        math.isinf: lambda value: bool(abs(value + 0.0) == math.inf),
        math.isnan: lambda value: bool(value + 0.0 != value + 0.0),
        math.isclose: builtins.isclose,
        math.prod: builtins.product,
        operator.ge: lambda a, b: a >= b,
        operator.gt: lambda a, b: a > b,
        operator.le: lambda a, b: a <= b,
        operator.lt: lambda a, b: a < b,
        operator.itemgetter: lambda position: lambda items: items[position],
        **{getattr(numpy, name): code for name, code in arrays.FUNCTIONS.items() if numpy},
    }
