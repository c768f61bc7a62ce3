"""Upper confidence bounds that narrow for arms whose rewards vary little. Pending pulls count."""

import math

import attrs

from manyarms.core import Feedback, Needs, Step, number, parameter, state
from manyarms.policies.families import IndexPolicy
from manyarms.policies.scores import times_chosen


@attrs.define
class VarianceIndex(IndexPolicy):
    """Tracks each arm's variance. Past counts are read as wins and losses, which vary the most."""

    needs = Needs(rewards=(0, 1))

    squares: list[float] = state(list)

    def reset(self, step: Step) -> None:
        self.squares = step.totals.copy()

    def update(self, step: Step, feedback: Feedback) -> None:
        self.squares[feedback.arm] += feedback.reward * feedback.reward

    def moments(self, step: Step, arm: int) -> tuple[float, float]:
        """The mean and the variance of the arm's rewards."""
        mean = step.totals[arm] / step.pulls[arm]
        return mean, max(self.squares[arm] / step.pulls[arm] - mean * mean, 0.0)


@attrs.define
class UCB1Tuned(VarianceIndex):
    """UCB1 with a bonus scaled by an upper bound on the arm's variance.

    >>> policy, step = UCB1Tuned(), Step.from_counts(pulls=[50, 50], totals=[25, 10])
    >>> policy.reset(step)
    >>> round(policy.index(step, 0), 3)
    0.652

    Auer, Cesa-Bianchi and Fischer (2002), Finite-time analysis of the multiarmed bandit problem.
    """

    def index(self, step: Step, arm: int) -> float:
        mean, variance = self.moments(step, arm)
        budget = math.log(step.t) / times_chosen(step, arm)
        return mean + math.sqrt(budget * min(0.25, variance + math.sqrt(2.0 * budget)))


@attrs.define
class UCBV(VarianceIndex):
    """The highest empirical Bernstein bound, with exploration function `zeta * ln t`.

    >>> policy, step = UCBV(), Step.from_counts(pulls=[50, 50], totals=[25, 10])
    >>> policy.reset(step)
    >>> round(policy.index(step, 0), 3)
    1.067

    Audibert, Munos and Szepesvári (2009), Exploration-exploitation tradeoff using variance
    estimates in multi-armed bandits; UCB-V with b = c = 1.

    Args:
        zeta: How much to explore. The paper's guarantee needs more than 1.
    """

    zeta: float = parameter(number(0), 1.2)

    def index(self, step: Step, arm: int) -> float:
        mean, variance = self.moments(step, arm)
        budget = self.zeta * math.log(step.t) / times_chosen(step, arm)
        return mean + math.sqrt(2.0 * variance * budget) + 3.0 * budget
