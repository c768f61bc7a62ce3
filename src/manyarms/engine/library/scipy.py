"""Draws from SciPy's commonest distributions, which are NumPy's, scaled and shifted.

All else in SciPy goes back to Python.
"""

from typing import Any

import numpy as np
from scipy import stats

from manyarms.engine.library.numpy.shaping import at_least_vector
from manyarms.engine.library.primitives import ABSENT, decline
from manyarms.engine.translator.registry import replaces


@replaces(stats.rv_continuous.rvs)
def rvs(
    distribution: Any,
    /,
    *given: Any,
    a: Any = ABSENT,
    b: Any = ABSENT,
    loc: Any = ABSENT,
    scale: Any = ABSENT,
    size: Any = None,
) -> Any:
    if len(given) > distribution.numargs + 2 or (given and a is not ABSENT):
        decline()
    shapes = given[: distribution.numargs] if a is ABSENT else (a,) if b is ABSENT else (a, b)
    loc = _either(given[distribution.numargs :], loc, 0)
    scale = _either(given[distribution.numargs + 1 :], scale, 1)
    rng, is_plain = distribution.random_state, np.ndim(loc) == np.ndim(scale) == 0
    assert np.all(at_least_vector(scale) > 0), "a scale was not positive"
    if distribution is stats.norm and not shapes and b is ABSENT:
        drawn = rng.normal(loc, scale, size)
        return np.float64(drawn) if size is None and is_plain else drawn
    if not is_plain or len(shapes) != distribution.numargs or (a is ABSENT and b is not ABSENT):
        decline()
    if distribution is stats.beta:
        return rng.beta(*shapes, size) * np.float64(scale) + loc
    if distribution is not stats.gamma:
        decline()
    assert np.all(at_least_vector(shapes[0]) > 0), "a shape was not positive"
    return rng.gamma(*shapes, 1.0, size) * np.float64(scale) + loc


def _either(by_position: Any, by_name: Any, default: Any) -> Any:
    if by_position and by_name is not ABSENT:
        decline()
    return by_position[0] if by_position else default if by_name is ABSENT else by_name
