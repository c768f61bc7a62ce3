"""Choosing among arms without favouring the one listed first."""

import math
from collections.abc import Iterable, Sequence
from random import Random


def argmax(values: Iterable[float], rng: Random) -> int:
    """The position of the largest value. Only a tie draws from `rng`, to break it fairly.

    >>> argmax([0.2, 0.7, 0.1], Random(0))
    1
    """
    scores = list(values)
    best, top, ties = 0, -math.inf, 0
    for position, score in enumerate(scores):
        if score > top:
            best, top, ties = position, score, 1
        elif score == top:
            ties += 1
        elif score != score:
            raise ValueError(f"the score of arm {position} is nan")
    if not ties:
        raise ValueError("there are no scores to choose from")
    skip = rng.randrange(ties) if ties > 1 else 0
    while True:
        skip -= int(scores[best] == top)
        if skip < 0:
            return best
        best += 1


def argmax_probabilities(values: Sequence[float]) -> list[float]:
    """The chance that `argmax` returns each position."""
    top = max(values)
    share = 1.0 / sum(value == top for value in values)
    return [share if value == top else 0.0 for value in values]


def draw(probabilities: Sequence[float], rng: Random) -> int:
    """An arm drawn with these probabilities, from one call of `rng.random`."""
    point = rng.random()
    arm, total = 0, 0.0
    for position, chance in enumerate(probabilities):
        if chance > 0.0:
            arm = position if total <= point else arm
            total += chance
        elif chance != 0.0:
            raise ValueError(f"the probability of arm {position} is {chance}")
    if not abs(total - 1.0) < 1e-6:
        raise ValueError(f"probabilities must sum to 1, not {total}")
    return arm
