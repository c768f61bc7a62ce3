"""An upper confidence bound on reward for each unit of cost."""

import math

import attrs

from manyarms.core import Feedback, Needs, Step, state
from manyarms.policies.families import IndexPolicy
from manyarms.policies.maths.kl_bounds import kl_upper
from manyarms.policies.scores import times_chosen


@attrs.define
class BudgetedUCB(IndexPolicy):
    """The highest plausible reward over the lowest plausible cost, to make the most of a budget.

    Each reward's `observation` is its cost, in any unit. Both bounds are those of `KLUCB`, with
    costs as shares of the highest seen.

    >>> from manyarms import Runner, environments
    >>> arms = environments.Budgeted(rates=[0.9, 0.5], costs=[1.0, 0.2], budget=100)
    >>> dear, cheap = Runner(arms, BudgetedUCB()).run(1000).pulls
    >>> cheap > 20 * dear
    True

    Watanabe, Komiyama, Nakamura and Kudo (2017), KL-UCB-based policy for budgeted multi-armed
    bandits with stochastic action costs.
    """

    needs = Needs(rewards=(0, 1), observation=True)
    starts_from_counts = False

    spent: list[float] = state(list)
    highest_cost: float = state(0.0)

    def reset(self, step: Step) -> None:
        self.spent, self.highest_cost = [0.0] * step.n_arms, 0.0

    def update(self, step: Step, feedback: Feedback) -> None:
        cost = feedback.observation
        if not isinstance(cost, (int, float)) or not 0.0 <= cost < math.inf:
            raise ValueError(
                f"BudgetedUCB takes a cost of 0 or more as its observation, not {cost}"
            )
        self.spent[feedback.arm] += cost
        self.highest_cost = max(self.highest_cost, float(cost))

    def index(self, step: Step, arm: int) -> float:
        if self.spent[arm] == 0.0:
            return math.inf
        allowance = math.log(step.t) / times_chosen(step, arm)
        cost = min(self.spent[arm] / step.pulls[arm] / self.highest_cost, 1.0)
        lowest_cost = 1.0 - kl_upper(1.0 - cost, allowance)
        return kl_upper(step.mean(arm), allowance) / max(lowest_cost, 1e-9 * cost)
