"""The exact epsilon-greedy rule, as one function."""

from collections.abc import Iterable
from typing import cast

from manyarms.core import Runner, Seed
from manyarms.environments import Bernoulli
from manyarms.policies import EpsilonGreedy


def epsilon_greedy(
    rates: Iterable[float], rounds: int, epsilon: float, seed: Seed
) -> tuple[int, list[int]]:
    """Play epsilon-greedy on Bernoulli arms; return the total reward and each arm's pulls.

    >>> epsilon_greedy([0.3, 0.5, 0.4], rounds=2000, epsilon=0.1, seed=0)
    (992, [65, 1830, 105])

    Args:
        rates: Each arm's chance of paying 1.
        rounds: How many pulls to make.
        epsilon: The chance of exploring an arm at random in a round.
        seed: All draws come from `random.Random(seed)`.
    """
    result = Runner(Bernoulli(cast(list[float], rates)), EpsilonGreedy(epsilon)).run(rounds, seed)
    return int(result.total_reward), result.pulls
