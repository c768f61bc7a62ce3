"""Scores and chances that several policies share."""

import math
from collections.abc import Callable, Sequence

from manyarms.core import Step
from manyarms.core.arithmetic import total
from manyarms.core.choice import argmax_probabilities


def averages(step: Step, untried: float) -> list[float]:
    """Each arm's average reward, or `untried` for an arm with no feedback."""
    pulls, totals = step.pulls, step.totals
    return [totals[arm] / pulls[arm] if pulls[arm] else untried for arm in range(step.n_arms)]


def neglect(step: Step, arms: Sequence[int]) -> list[float]:
    """Scores that favour whichever of `arms` was chosen least, counting pending choices too."""
    scores = [-math.inf] * step.n_arms
    for arm in arms:
        scores[arm] = -float(step.pulls[arm] + step.pending[arm])
    return scores


def softmax(scores: Sequence[float], temperature: float) -> list[float]:
    """Chances in proportion to exp(score / temperature), without overflow."""
    top = max(scores)
    if top == math.inf:
        return argmax_probabilities(scores)
    powers = [(score - top) / temperature for score in scores]
    # `exp` is slow to find that it underflows, which late in a long run is most of the time.
    return normalised([0.0 if power < -750.0 else math.exp(power) for power in powers])


def normalised(weights: Sequence[float]) -> list[float]:
    whole = total(weights)
    return [weight / whole for weight in weights]


def with_exploration(chances: Sequence[float], share: float) -> list[float]:
    """The chances once a `share` of all pulls goes to an arm drawn uniformly."""
    floor = share / len(chances)
    return [floor + (1.0 - share) * chance for chance in chances]


def challengers(leads: Sequence[float], scores: Callable[[int], list[float]]) -> list[float]:
    """The chance that each arm has the best `scores(leader)`, for a leader drawn from `leads`."""
    chances = [0.0] * len(leads)
    for leader, lead in enumerate(leads):
        if lead > 0.0:
            for arm, share in enumerate(argmax_probabilities(scores(leader))):
                chances[arm] += lead * share
    return chances
