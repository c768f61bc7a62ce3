"""From weights to chances."""

import math
from collections.abc import Sequence

from manyarms.core import argmax_probabilities, total


def softmax(scores: Sequence[float], temperature: float) -> list[float]:
    """Chances in proportion to exp(score / temperature), without overflow."""
    top = max(scores)
    if top == math.inf:
        return argmax_probabilities(scores)
    powers = [(score - top) / temperature for score in scores]
    # `exp` is slow to find that it underflows, which late in a long run is most of the time.
    return normalised([0.0 if power < -750.0 else math.exp(power) for power in powers])


def normalised(weights: Sequence[float]) -> list[float]:
    """Chances in proportion to the weights."""
    whole = total(weights)
    return [weight / whole for weight in weights]
