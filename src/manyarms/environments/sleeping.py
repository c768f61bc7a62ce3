"""Arms that are not always there."""

from random import Random

import attrs

from manyarms.core import check_arm_count, of_arm, one_or_per_arm, parameter, probability, state
from manyarms.environments.bernoulli import Bernoulli


@attrs.define
class Sleeping(Bernoulli):
    """Bernoulli arms that are each available in a round with the chance `awake`.

    Regret is against the best arm that is awake. A round in which all sleep passes with no pull.

    >>> arms = Sleeping([0.9, 0.5], awake=[0, 1])
    >>> arms.advance(0, Random(0))
    >>> arms.available(0), arms.available(1)
    (False, True)

    Kleinberg, Niculescu-Mizil and Sharma (2010), Regret bounds for sleeping experts and bandits.

    Attributes:
        rates: Each arm's chance of paying 1.
        awake: The chance of being available: one for all arms, or one for each.
    """

    stationary = True

    awake: float | list[float] = parameter(one_or_per_arm(probability), 0.5)
    _is_awake: list[bool] = state(list)

    def __attrs_post_init__(self) -> None:
        check_arm_count("awake", self.awake, self.n_arms)
        self._is_awake = [True] * self.n_arms

    def advance(self, t: int, rng: Random) -> None:
        for arm in range(self.n_arms):
            self._is_awake[arm] = rng.random() < of_arm(self.awake, arm)

    def available(self, arm: int) -> bool:
        return self._is_awake[arm]
