"""Each arm's chance of being the best, by quadrature. Errors are below 1e-8."""

import math
from collections.abc import Callable, Sequence

from manyarms.core import argmax_probabilities, total
from manyarms.policies.maths.log_odds import LogOdds
from manyarms.policies.maths.quadrature import ORDER, sweep
from manyarms.policies.maths.weights import normalised

_SURPRISE = 24.0  # tails that hold less than exp(-24) are left out


def beta_p_best(alphas: Sequence[float], betas: Sequence[float]) -> list[float]:
    """The chance that each of these independent Beta variables is the largest.

    >>> [round(chance, 6) for chance in beta_p_best([2.0, 1.0], [1.0, 1.0])]
    [0.666667, 0.333333]

    Args:
        alphas: The first parameter of each variable.
        betas: The second.
    """
    chances = [0.0] * len(alphas)
    sweep_betas(alphas, betas, 1.0, lambda arms, at, by: add_chances(chances, arms, at, by))
    return normalised(chances)


def sweep_betas(
    alphas: Sequence[float],
    betas: Sequence[float],
    coarseness: float,
    visit: Callable[[list[int], list[float], list[float]], None],
) -> None:
    """`sweep` the log-odds of Beta variables, in panels `coarseness` times the usual width."""
    arms = [LogOdds.of_beta(alphas[arm], betas[arm]) for arm in range(len(alphas))]

    def scale(arm: int, z: float) -> float:
        # Beyond the log of the counts, the density is a plain exponential and panels can grow.
        beyond = max(abs(z) - math.log1p(alphas[arm] + betas[arm]), 0.0)
        return coarseness / math.sqrt(arms[arm].curvature(z) + 1.0 / (1.0 + 0.04 * beyond * beyond))

    sweep(
        lambda arm, z: math.exp(arms[arm].log_density(z)),
        scale,
        [arm.edge(_SURPRISE, 1.0) for arm in arms],
        max([arm.edge(_SURPRISE, -1.0) for arm in arms]),
        visit,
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

    chances = [0.0] * len(means)
    sweep(
        density,
        lambda arm, z: widths[arm],
        [centres[arm] + reach * widths[arm] for arm in arms],
        max([centres[arm] - reach * widths[arm] for arm in arms]),
        lambda present, at, by: add_chances(chances, present, at, by),
    )
    return normalised(chances)


def add_chances(
    chances: list[float], arms: list[int], hazards: list[float], weights: list[float]
) -> None:
    """Add the chance that each arm is the largest and lies in this panel of a `sweep`."""
    for arm in arms:
        chances[arm] += total(hazards[arm * ORDER + i] * weights[i] for i in range(ORDER))
