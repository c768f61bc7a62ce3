"""Softmax."""

import math

import attrs

from manyarms.core import Step, parameter, positive
from manyarms.policies.families import RandomizedPolicy
from manyarms.policies.maths.weights import softmax
from manyarms.policies.scores import averages, by_arm


@attrs.define
class Softmax(RandomizedPolicy):
    """Pulls each arm with a chance in proportion to `exp(average / temperature)`.

    Arms with no feedback come first.

    >>> step = Step.from_counts(pulls=[10, 10], totals=[4, 5])
    >>> [round(chance, 3) for chance in Softmax(0.1).probabilities(step)]
    [0.269, 0.731]

    Sutton and Barto (1998), Reinforcement Learning, first edition, section 2.3.

    Args:
        temperature: In the rewards' units. Higher explores more.
    """

    counts_only = True

    temperature: float = parameter(positive, 0.1)

    def probabilities(self, step: Step) -> list[float]:
        scores = averages(step, untried=math.inf)
        if not step.restricted:
            return softmax(scores, self.temperature)
        return by_arm(softmax([scores[a] for a in step.available_arms()], self.temperature), step)
