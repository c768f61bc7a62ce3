"""Integrals over the largest of several independent variables."""

import math
from collections.abc import Callable

from manyarms.core import total

# The eight-point Gauss-Legendre rule, moved to [0, 1].
_ROOTS = (0.1834346424956498, 0.525532409916329, 0.7966664774136267, 0.9602898564975363)
_NODES = tuple(sorted(0.5 + side * root for root in _ROOTS for side in (-0.5, 0.5)))
ORDER = len(_NODES)


def _weights_up_to(end: float) -> list[float]:
    """The weights that integrate, from 0 to `end`, the polynomial through values at the nodes."""
    weights = []
    for node in _NODES:
        basis = [1.0]  # Lagrange's, in rising powers of (x - 1/2)
        for other in _NODES:
            if other != node:
                pairs = zip([0.0, *basis], [*basis, 0.0], strict=True)
                basis = [(lower - (other - 0.5) * same) / (node - other) for lower, same in pairs]
        weights.append(
            total(c * ((end - 0.5) ** k - (-0.5) ** k) / k for k, c in enumerate(basis, start=1))
        )
    return weights


_WEIGHTS = tuple(_weights_up_to(1.0))
_PARTIAL_WEIGHTS = tuple(weight for node in _NODES for weight in _weights_up_to(node))


def sweep(
    density: Callable[[int, float], float],
    scale: Callable[[int, float], float],
    tops: list[float],
    bottom: float,
    visit: Callable[[list[int], list[float], list[float]], None],
) -> None:
    """Go down from the highest of `tops` in panels, each as narrow as the `scale` of its arms.

    For each panel, call `visit(arms, hazards, weights)` with the arms that reach it. At its node
    `i`, `hazards[arm * ORDER + i]` is the arm's density over its chance of lying below, and
    `weights[i]` is the rule's weight times the chance that all arms lie below.
    """
    arms = range(len(tops))
    stride = 3.0 / math.sqrt(1.0 + math.log(len(tops)))  # the largest of many is sharper than any
    below, heights, hazards = [1.0] * len(tops), [0.0] * ORDER, [0.0] * (ORDER * len(tops))
    high, remaining = max(tops), 1.0
    while high > bottom and remaining > 1e-11:
        low = max(
            [min(tops[arm], high - stride * scale(arm, min(high, tops[arm]))) for arm in arms]
        )
        width, present = high - low, [arm for arm in arms if tops[arm] > low]
        weights, remaining = [width * _WEIGHTS[i] for i in range(ORDER)], 1.0
        for arm in present:
            for i in range(ORDER):
                heights[i] = density(arm, high - width * _NODES[i])
            for i in range(ORDER):
                passed = 0.0
                for j in range(ORDER):
                    passed += _PARTIAL_WEIGHTS[i * ORDER + j] * heights[j]
                cumulative = max(below[arm] - width * passed, 1e-30)
                weights[i] *= cumulative
                hazards[arm * ORDER + i] = heights[i] / cumulative
            below[arm] -= width * total(_WEIGHTS[i] * heights[i] for i in range(ORDER))
            remaining *= below[arm]
        visit(present, hazards, weights)
        high = low
