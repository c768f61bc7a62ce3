"""What a pull of a Beta arm costs and teaches, and the best trade between the two."""

import math
from collections.abc import Sequence

from manyarms.core import total
from manyarms.policies.maths.posterior import add_chances, sweep_betas
from manyarms.policies.maths.quadrature import ORDER

_CONTENDERS = 16


def regrets_and_gains(
    alphas: Sequence[float], betas: Sequence[float]
) -> tuple[list[float], list[float]]:
    """Each arm's expected regret, and the variance of its expected rate given which arm is best.

    So that the cost is linear, each arm tells apart only itself and the 16 arms with the highest
    means. That any other is the best counts as one outcome.

    >>> [[round(x, 4) for x in each] for each in regrets_and_gains([1.0, 1.0], [1.0, 1.0])]
    [[0.1667, 0.1667], [0.0278, 0.0278]]
    """
    arms = range(len(alphas))
    means = [alphas[arm] / (alphas[arm] + betas[arm]) for arm in arms]
    contenders = sorted(arms, key=lambda arm: -means[arm])[:_CONTENDERS]
    # For a Beta arm, the covariance of its rate with "`rival` is best" is minus the integral of
    # the two arms' hazards, over its alpha + beta. Those covariances sum to 0 over all outcomes.
    chances, with_all = [0.0] * len(arms), [0.0] * len(arms)
    with_each = [[0.0] * len(arms) for _ in contenders]

    def visit(present: list[int], hazards: list[float], weights: list[float]) -> None:
        add_chances(chances, present, hazards, weights)
        for i in range(ORDER):
            together = total(hazards[arm * ORDER + i] for arm in present)
            for arm in present:
                own = hazards[arm * ORDER + i]
                with_all[arm] += weights[i] * own * (together - own)
        for place, rival in enumerate(contenders):
            row = with_each[place]
            weighted = [weights[i] * hazards[rival * ORDER + i] for i in range(ORDER)]
            for arm in present:
                row[arm] += total(weighted[i] * hazards[arm * ORDER + i] for i in range(ORDER))

    sweep_betas(alphas, betas, 2.0, visit)
    top, whole = max(means), total(chances)
    # How far the expected best rate is above the best expected rate.
    headroom = total(
        chances[a] * (means[a] - top) + with_all[a] / (alphas[a] + betas[a]) for a in arms
    )
    gains = []
    for arm in arms:
        gain = _squared_over(with_all[arm], chances[arm])
        rest, rest_chance = with_all[arm], whole - chances[arm]
        for place, rival in enumerate(contenders):
            if rival != arm:
                gain += _squared_over(with_each[place][arm], chances[rival])
                rest, rest_chance = rest - with_each[place][arm], rest_chance - chances[rival]
        size = alphas[arm] + betas[arm]
        gains.append((gain + _squared_over(rest, rest_chance)) / (size * size))
    return [top - mean + max(headroom, 0.0) for mean in means], gains


def _squared_over(covariance: float, chance: float) -> float:
    return covariance * covariance / chance if chance > 1e-12 else 0.0


def best_mixture(regrets: Sequence[float], gains: Sequence[float]) -> tuple[int, int, float]:
    """The two arms, and the second's share, that give the least expected regret² over gain.

    >>> best_mixture([1.0, 4.0], [0.0, 1.0])
    (0, 1, 0.3333333333333333)
    """
    # Only neighbours on the convex frontier, of more gain for more regret, are worth mixing.
    frontier: list[int] = []
    for arm in sorted(range(len(regrets)), key=lambda arm: regrets[arm]):
        if not frontier or gains[arm] > gains[frontier[-1]]:
            while len(frontier) > 1 and _is_under(frontier[-2], frontier[-1], arm, regrets, gains):
                frontier.pop()
            frontier.append(arm)
    best, least = (frontier[0], frontier[0], 0.0), math.inf
    for place in range(1, len(frontier)):
        safe, bold = frontier[place - 1], frontier[place]
        cost, benefit = regrets[bold] - regrets[safe], gains[bold] - gains[safe]
        share = regrets[safe] / cost - 2.0 * gains[safe] / benefit if cost else 1.0
        share = max(0.0, min(share, 1.0))
        regret, gain = regrets[safe] + share * cost, gains[safe] + share * benefit
        if regret * regret < least * gain:
            best, least = (safe, bold, share), regret * regret / gain
    return best


def _is_under(left: int, middle: int, right: int, xs: Sequence[float], ys: Sequence[float]) -> bool:
    """Whether the middle point is on or under the line through the other two."""
    rise, run = ys[right] - ys[left], xs[right] - xs[left]
    return (ys[middle] - ys[left]) * run <= rise * (xs[middle] - xs[left])
