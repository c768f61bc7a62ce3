"""A fresh problem for every run, so that no policy is judged on one lucky set of arms."""

from random import Random

import attrs

from manyarms.core import one_or_per_arm, parameter, state, variates
from manyarms.environments.bernoulli import Bernoulli
from manyarms.environments.gaussian import Gaussian
from manyarms.environments.parameters import amount, arm_count, positive_size, size


@attrs.define
class RandomBernoulli(Bernoulli):
    """Bernoulli arms whose rates are drawn from Beta(`alpha`, `beta`) afresh for every run.

    >>> arms = RandomBernoulli(n_arms=3, alpha=2, beta=98)
    >>> arms.reset(Random(0))
    >>> max(arms.rates) < 0.1
    True

    Attributes:
        n_arms: How many arms there are.
        alpha: The first parameter of the rates' Beta distribution.
        beta: The second. The average rate is `alpha / (alpha + beta)`.
    """

    stationary = True

    n_arms: int = parameter(arm_count, 10)
    alpha: float = parameter(positive_size, 1.0)
    beta: float = parameter(positive_size, 1.0)
    rates: list[float] = state(list)

    def reset(self, rng: Random) -> None:
        self.rates = [variates.beta(self.alpha, self.beta, rng) for _ in range(self.n_arms)]


@attrs.define
class RandomGaussian(Gaussian):
    """Gaussian arms whose means are new normal draws in every run; by default, a ten-armed testbed.

    >>> arms = RandomGaussian()
    >>> arms.reset(Random(0))
    >>> len(arms.means)
    10

    Sutton and Barto (2018), Reinforcement Learning, section 2.3.

    Attributes:
        n_arms: How many arms there are.
        prior_mean: The average of the arms' means.
        prior_std: Their standard deviation.
        std: The standard deviation of a reward: one for all arms, or one for each.
    """

    stationary = True

    n_arms: int = parameter(arm_count, 10)
    prior_mean: float = parameter(amount, 0.0)
    prior_std: float = parameter(size, 1.0)
    std: float | list[float] = parameter(one_or_per_arm(size), 1.0)
    means: list[float] = state(list)

    def reset(self, rng: Random) -> None:
        self.means = [
            self.prior_mean + self.prior_std * variates.normal(rng) for _ in range(self.n_arms)
        ]
