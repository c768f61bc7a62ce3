"""Rewards written down in advance: one row per round, one column per arm."""

from random import Random
from typing import TYPE_CHECKING, Any

import attrs

from manyarms.core import Environment, parameter, state, whole
from manyarms.environments.parameters import matrix

if TYPE_CHECKING:
    from numpy.typing import NDArray


@attrs.define(eq=False)
class _Table(Environment):
    rewards: "NDArray[Any]" = parameter(matrix)
    _row: int = state(-1)

    @property
    def n_arms(self) -> int:
        return len(self.rewards[0])

    @property
    def reward_range(self) -> tuple[float, float]:
        return float(self.rewards.min()), float(self.rewards.max())

    def pull(self, arm: int, rng: Random) -> float:
        return float(self.rewards[self._row][arm])


@attrs.define(eq=False)
class RewardTable(_Table):
    """Round `t` pays `rewards[t][a]` until the rows run out, as an oblivious adversary would.

    Nothing here is random, so an arm's mean is its entry, and `regret` is measured against the
    best entry of each row. Adversarial bounds speak of the best single arm in hindsight instead:
    that regret is `best_total(rounds) - total_reward`. The two differ by the same amount for every
    policy, so they rank policies alike.

    >>> RewardTable([[1, 0], [0, 1], [0, 1]]).best_total(rounds=3)
    2.0

    Attributes:
        rewards: One row for each round and one column for each arm: nested lists, an array or a
            data frame.
    """

    def reset(self, rng: Random) -> None:
        self._row = -1

    def exhausted(self) -> bool:
        return self._row == len(self.rewards) - 1

    def advance(self, t: int, rng: Random) -> None:
        self._row = t

    def mean(self, arm: int) -> float:
        return float(self.rewards[self._row][arm])

    def best_total(self, rounds: int) -> float:
        """What the best single arm earns in the first `rounds` rounds.

        Args:
            rounds: How many rows to count.
        """
        return float(self.rewards[: whole()("rounds", rounds)].sum(axis=0).max())


@attrs.define(eq=False)
class ResampledTable(_Table):
    """Each round pays from a random row of `rewards`, so the means are the columns' averages.

    >>> ResampledTable([[1, 0], [0, 1], [0, 1], [0, 1]]).mean(1)
    0.75

    Attributes:
        rewards: One row for each visitor and one column for each arm: nested lists, an array or a
            data frame.
    """

    stationary = True

    _means: list[float] = state(list)

    def __attrs_post_init__(self) -> None:
        self._means = self.rewards.mean(axis=0).tolist()

    def advance(self, t: int, rng: Random) -> None:
        self._row = rng.randrange(len(self.rewards))

    def mean(self, arm: int) -> float:
        return self._means[arm]
