"""Scoring the arms, and choosing among those that are available."""

import math
from collections.abc import Sequence
from random import Random

from manyarms.core import Step, argmax, argmax_probabilities, break_tie, podium


def averages(step: Step, untried: float) -> list[float]:
    """Each arm's average reward, or `untried` for an arm with no feedback."""
    pulls, totals = step.pulls, step.totals
    return [totals[arm] / pulls[arm] if pulls[arm] else untried for arm in range(step.n_arms)]


def times_chosen(step: Step, arm: int) -> int:
    """The arm's pulls, with those whose rewards are still to arrive."""
    return step.pulls[arm] + step.pending[arm]


def neglect(step: Step, arms: Sequence[int]) -> list[float]:
    """Scores that favour whichever of `arms` was chosen least."""
    scores = [-math.inf] * step.n_arms
    for arm in arms:
        scores[arm] = -float(times_chosen(step, arm))
    return scores


def best_arm(scores: Sequence[float], step: Step, rng: Random) -> int:
    """The available arm with the highest score. Only a tie draws from `rng`."""
    if not step.restricted:
        return argmax(scores, rng)
    offered = _offered(scores, step)
    first, ties, _ = podium(offered)
    if offered[first] == -math.inf:  # every available arm ties with the absent ones
        return step.random_arm(rng)
    return break_tie(offered, first, ties, rng)


def first_best_arm(scores: Sequence[float], step: Step) -> int:
    """The lowest-numbered of the available arms with the highest score."""
    offered = _offered(scores, step)
    first = podium(offered)[0]
    return first if offered[first] > -math.inf else step.available.index(True)


def _offered(scores: Sequence[float], step: Step) -> list[float]:
    return [scores[arm] if step.available[arm] else -math.inf for arm in range(step.n_arms)]


def best_arm_chances(scores: Sequence[float], step: Step) -> list[float]:
    """The chance that `best_arm` returns each arm."""
    if not step.restricted:
        return argmax_probabilities(scores)
    return by_arm(argmax_probabilities([scores[arm] for arm in step.available_arms()]), step)


def by_arm(chances: Sequence[float], step: Step) -> list[float]:
    """Every arm's chance, given those of the available arms, in order."""
    every = [0.0] * step.n_arms
    for place, arm in enumerate(step.available_arms()):
        every[arm] = chances[place]
    return every


def with_exploration(chances: Sequence[float], share: float, step: Step) -> list[float]:
    """The chances once a `share` of all pulls goes to an available arm drawn uniformly."""
    floor = share / step.n_available
    return [
        floor + (1.0 - share) * chances[arm] if step.available[arm] else 0.0
        for arm in range(step.n_arms)
    ]
