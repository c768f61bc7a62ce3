"""Softmax."""

import math

import attrs

from manyarms.core import Step
from manyarms.core.validation import parameter, positive
from manyarms.policies.families import RandomizedPolicy
from manyarms.policies.scores import averages, softmax


@attrs.define
class Softmax(RandomizedPolicy):
    """Pulls each arm with a chance in proportion to `exp(average / temperature)`.

    Arms with no feedback come first. The temperature is in the rewards' units.

    >>> step = Step.from_counts(pulls=[10, 10], totals=[4, 5])
    >>> [round(chance, 3) for chance in Softmax(0.1).probabilities(step)]
    [0.269, 0.731]

    Sutton and Barto (1998), Reinforcement Learning, first edition, section 2.3.
    """

    counts_only = True

    temperature: float = parameter(positive, 0.1)

    def probabilities(self, step: Step) -> list[float]:
        return softmax(averages(step, untried=math.inf), self.temperature)
