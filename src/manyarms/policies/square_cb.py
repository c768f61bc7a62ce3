"""SquareCB."""

import math

import attrs

from manyarms.core import Step
from manyarms.core.arithmetic import total
from manyarms.core.validation import number, parameter
from manyarms.policies.families import RandomizedPolicy
from manyarms.policies.ridge import RidgePolicy


@attrs.define
class SquareCB(RidgePolicy, RandomizedPolicy):
    """Explores each arm in inverse proportion to its predicted gap to the best.

    An arm's chance is `1 / (arms + gamma * sqrt(arms * t) * gap)`, where t counts rewards received.
    The leader has the rest.

    >>> policy, step = SquareCB(gamma=1), Step.from_counts([4, 4], [0, 0], n_features=1)
    >>> policy.reset(step)
    >>> policy.models[0].weights, step.context = [0.5], (1.0,)
    >>> policy.probabilities(step)
    [0.75, 0.25]

    Foster and Rakhlin (2020), Beyond UCB; with ridge regression as the oracle, and a learning rate
    that grows with t in place of one fixed by the horizon.
    """

    gamma: float = parameter(number(0, 1e12), 10.0)

    def probabilities(self, step: Step) -> list[float]:
        predictions = self.predictions(step)
        best, rate = max(predictions), self.gamma * math.sqrt(step.n_arms * step.received)
        chances = [1.0 / (step.n_arms + rate * (best - value)) for value in predictions]
        rest = (1.0 - total(chances)) / predictions.count(best)
        return [chances[a] + (rest if predictions[a] == best else 0.0) for a in range(step.n_arms)]
