"""Arms that cost something to pull."""

from random import Random

import attrs

from manyarms.core import (
    Environment,
    check_arm_count,
    of_arm,
    one_of,
    one_or_per_arm,
    parameter,
    per_arm,
    probability,
    state,
)
from manyarms.environments.parameters import positive_size


@attrs.define
class Budgeted(Environment):
    """Bernoulli arms whose pulls spend a budget. The policy sees each cost as its observation.

    The run ends once the budget is spent, so the last pull may overspend it. The best arm is the
    one that pays most for its cost, not for a round: there is no regret, and total reward decides.

    >>> arms = Budgeted([0.9, 0.5], costs=[1.0, 0.2], budget=1)
    >>> arms.reset(Random(0))
    >>> arms.pull(0, Random(0)), arms.observation(), arms.exhausted()
    (1.0, 1.0, True)

    Xia, Li, Qin, Yu and Liu (2015), Thompson sampling for budgeted multi-armed bandits.

    Attributes:
        rates: Each arm's chance of paying 1.
        costs: What a pull costs on average: one number for all arms, or one for each.
        budget: What there is to spend in a run.
        random_costs: If true, a pull costs 1 with the chance `costs[a]`, and otherwise nothing.
    """

    rates: list[float] = parameter(per_arm(probability))
    costs: float | list[float] = parameter(one_or_per_arm(positive_size))
    budget: float = parameter(positive_size)
    random_costs: bool = parameter(one_of(False, True), False)
    _cost: float = state(0.0)
    _spent: float = state(0.0)

    def __attrs_post_init__(self) -> None:
        check_arm_count("costs", self.costs, self.n_arms)
        if self.random_costs:
            one_or_per_arm(probability)("with random_costs, costs", self.costs)

    @property
    def n_arms(self) -> int:
        return len(self.rates)

    @property
    def reward_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    def reset(self, rng: Random) -> None:
        self._spent = 0.0

    def exhausted(self) -> bool:
        # Ten pulls at 0.1 spend a budget of 1, although their sum rounds to just below it.
        return self._spent >= self.budget * (1.0 - 1e-9)

    def pull(self, arm: int, rng: Random) -> float:
        price = of_arm(self.costs, arm)
        self._cost = float(rng.random() < price) if self.random_costs else price
        self._spent += self._cost
        return 1.0 if rng.random() < self.rates[arm] else 0.0

    def observation(self) -> float:
        return self._cost

    def examines_next(self) -> bool:
        return not self.exhausted()
