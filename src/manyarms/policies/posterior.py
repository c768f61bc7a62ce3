"""Each arm's chance of being the best, by quadrature. Errors are below 1e-8."""

import math
from collections.abc import Callable, Sequence

from manyarms.core.arithmetic import total
from manyarms.core.choice import argmax_probabilities
from manyarms.policies.log_odds import LogOdds
from manyarms.policies.scores import normalised

_SURPRISE = 24.0  # tails that hold less than exp(-24) are left out

# The eight-point Gauss-Legendre rule, moved to [0, 1].
_ROOTS = (0.1834346424956498, 0.525532409916329, 0.7966664774136267, 0.9602898564975363)
_NODES = tuple(sorted(0.5 + side * root for root in _ROOTS for side in (-0.5, 0.5)))
_ORDER = len(_NODES)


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


def beta_p_best(alphas: Sequence[float], betas: Sequence[float]) -> list[float]:
    """The chance that each of these independent Beta variables is the largest.

    >>> [round(chance, 6) for chance in beta_p_best([2.0, 1.0], [1.0, 1.0])]
    [0.666667, 0.333333]
    """
    arms = [LogOdds.of_beta(alphas[arm], betas[arm]) for arm in range(len(alphas))]

    def scale(arm: int, z: float) -> float:
        # Beyond the log of the counts, the density is a plain exponential and panels can grow.
        beyond = max(abs(z) - math.log1p(alphas[arm] + betas[arm]), 0.0)
        return 1.0 / math.sqrt(arms[arm].curvature(z) + 1.0 / (1.0 + 0.04 * beyond * beyond))

    return _p_best(
        lambda arm, z: math.exp(arms[arm].log_density(z)),
        scale,
        [arm.edge(_SURPRISE, 1.0) for arm in arms],
        max([arm.edge(_SURPRISE, -1.0) for arm in arms]),
    )


def gaussian_p_best(means: Sequence[float], stds: Sequence[float]) -> list[float]:
    """The chance that each of these independent normal variables is the largest.

    >>> [round(chance, 6) for chance in gaussian_p_best([1.0, 0.0], [1.0, 0.0])]
    [0.841345, 0.158655]
    """
    arms, best, reach = range(len(means)), max(means), math.sqrt(2.0 * _SURPRISE)
    if best == math.inf:
        return argmax_probabilities(means)
    centres = [mean - best for mean in means]
    # No density may be too narrow for floats to resolve.
    widths = [max(stds[arm], -1e-8 * centres[arm], 1e-150) for arm in arms]

    def density(arm: int, z: float) -> float:
        score = (z - centres[arm]) / widths[arm]
        return math.exp(-0.5 * score * score) / (widths[arm] * math.sqrt(math.tau))

    return _p_best(
        density,
        lambda arm, z: widths[arm],
        [centres[arm] + reach * widths[arm] for arm in arms],
        max([centres[arm] - reach * widths[arm] for arm in arms]),
    )


def _p_best(
    density: Callable[[int, float], float],
    scale: Callable[[int, float], float],
    tops: list[float],
    bottom: float,
) -> list[float]:
    """Integrate each arm's density times the chance that all others lie below.

    Panels run down from the highest of `tops`, each as narrow as the `scale` of the arms in it.
    """
    arms = range(len(tops))
    stride = 3.0 / math.sqrt(1.0 + math.log(len(tops)))  # the largest of many is sharper than any
    chances, below = [0.0] * len(tops), [1.0] * len(tops)
    heights, hazards = [0.0] * _ORDER, [0.0] * (_ORDER * len(tops))
    high, remaining = max(tops), 1.0
    while high > bottom and remaining > 1e-11:
        low = max(
            [min(tops[arm], high - stride * scale(arm, min(high, tops[arm]))) for arm in arms]
        )
        width, present = high - low, [arm for arm in arms if tops[arm] > low]
        all_below, remaining = [1.0] * _ORDER, 1.0
        for arm in present:
            for i in range(_ORDER):
                heights[i] = width * density(arm, high - width * _NODES[i])
            for i in range(_ORDER):
                passed = 0.0
                for j in range(_ORDER):
                    passed += _PARTIAL_WEIGHTS[i * _ORDER + j] * heights[j]
                cumulative = max(below[arm] - passed, 1e-30)
                all_below[i] *= cumulative
                hazards[arm * _ORDER + i] = _WEIGHTS[i] * heights[i] / cumulative
            below[arm] -= total(_WEIGHTS[i] * heights[i] for i in range(_ORDER))
            remaining *= below[arm]
        for arm in present:
            chances[arm] += total(hazards[arm * _ORDER + i] * all_below[i] for i in range(_ORDER))
        high = low
    return normalised(chances)
