"""UCB and Thompson sampling on recent rewards, for arms that change."""

import math
from typing import ClassVar

import attrs

from manyarms.core import Step, number, parameter, state, total
from manyarms.policies.families import IndexPolicy
from manyarms.policies.memory import Discounted, Forgetful, SlidingWindow
from manyarms.policies.thompson import BetaSampler


@attrs.define(kw_only=True)
class ForgetfulUCB(Forgetful, IndexPolicy):
    """The highest average plus `scale * sqrt(xi * ln(all pulls) / pulls)`, on the counts kept."""

    padding: ClassVar[float] = 1.0  # a further factor on the bonus

    scale: float = parameter(number(0), 1.0)
    xi: float = parameter(number(0), 0.6)
    _budget: float = state(0.0)

    def indices(self, step: Step) -> list[float]:
        self._budget = self.xi * math.log(max(total(self.pulls), 1.0))
        return [self.index(step, a) if self.pulls[a] else math.inf for a in range(step.n_arms)]

    def index(self, step: Step, arm: int) -> float:
        pulls, scale = self.pulls[arm], self.padding * self.scale
        return self.totals[arm] / pulls + scale * math.sqrt(
            self._budget / (pulls + step.pending[arm])
        )


@attrs.define(slots=False)
class ForgetfulThompson(Forgetful, BetaSampler):
    """Thompson sampling on the counts kept."""

    def evidence(self, step: Step, arm: int) -> tuple[float, float]:
        return self.pulls[arm], self.totals[arm]


@attrs.define
class SlidingWindowUCB(SlidingWindow, ForgetfulUCB):
    """An upper confidence bound on the latest `window` rewards.

    The bonus is `scale * sqrt(xi * ln(min(t, window)) / pulls)`, where pending pulls count too.

    >>> from manyarms import Runner, environments
    >>> result = Runner(environments.Bernoulli([0, 1]), SlidingWindowUCB(50)).run(200)
    >>> result.policy.pulls
    [2.0, 48.0]

    Garivier and Moulines (2011), On upper-confidence bound policies for switching bandit problems.

    Args:
        window: How many rewards to remember, over all arms.
        scale: The range of the rewards. Less explores less.
        xi: The weight of the logarithm in the bonus.
    """


@attrs.define
class DiscountedUCB(Discounted, ForgetfulUCB):
    """An upper confidence bound on counts that fade by `discount` with each reward.

    The bonus is `2 * scale * sqrt(xi * ln(all pulls) / pulls)`, where pending pulls count too.

    >>> from manyarms import Runner, environments
    >>> result = Runner(environments.Bernoulli([0, 1]), DiscountedUCB(0.9)).run(200)
    >>> round(sum(result.policy.pulls), 3)
    10.0

    Garivier and Moulines (2011), On upper-confidence bound policies for switching bandit problems.

    Args:
        discount: What each reward multiplies all earlier counts by.
        scale: The range of the rewards. Less explores less.
        xi: The weight of the logarithm in the bonus.
    """

    padding = 2.0


@attrs.define
class SlidingWindowThompson(SlidingWindow, ForgetfulThompson):
    """Thompson sampling on the latest `window` rewards, from a Beta(`alpha`, `beta`) prior.

    >>> from manyarms import Runner, environments
    >>> result = Runner(environments.Bernoulli([0, 1]), SlidingWindowThompson(50)).run(200)
    >>> sum(result.policy.pulls)
    50.0

    Trovò, Paladino, Restelli and Gatti (2020), Sliding-window Thompson sampling for non-stationary
    settings.

    Args:
        window: How many rewards to remember, over all arms.
        alpha: The prior's wins: one number, or one for each arm.
        beta: The prior's losses, likewise.
    """


@attrs.define
class DiscountedThompson(Discounted, ForgetfulThompson):
    """Thompson sampling on counts that fade by `discount`, back to a Beta(`alpha`, `beta`) prior.

    >>> from manyarms import Runner, environments
    >>> result = Runner(environments.Bernoulli([0, 1]), DiscountedThompson(0.9)).run(200)
    >>> round(sum(result.policy.pulls), 3)
    10.0

    Raj and Kalyani (2017), Taming non-stationary bandits: a Bayesian approach.

    Args:
        discount: What each reward multiplies all earlier counts by.
        alpha: The prior's wins: one number, or one for each arm.
        beta: The prior's losses, likewise.
    """
