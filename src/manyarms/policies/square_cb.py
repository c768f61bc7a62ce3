"""SquareCB."""

import math

import attrs

from manyarms.core import Step, number, parameter, total
from manyarms.policies.families import RandomizedPolicy
from manyarms.policies.linear import RidgePolicy
from manyarms.policies.scores import by_arm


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

    Args:
        gamma: Scales the learning rate. Higher explores less.
        ridge: The penalty on the squares of the weights.
    """

    gamma: float = parameter(number(0, 1e12), 10.0)

    def probabilities(self, step: Step) -> list[float]:
        every, arms = self.predictions(step), step.n_available
        values = [every[arm] for arm in step.available_arms()] if step.restricted else every
        best, rate = max(values), self.gamma * math.sqrt(arms * step.received)
        chances = [1.0 / (arms + rate * (best - value)) for value in values]
        rest = (1.0 - total(chances)) / values.count(best)
        chances = [chances[a] + (rest if values[a] == best else 0.0) for a in range(arms)]
        return by_arm(chances, step) if step.restricted else chances
