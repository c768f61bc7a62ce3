"""Thompson sampling for rewards from 0 to 1."""

import math
from random import Random

import attrs

from manyarms.core import Step, argmax, one_or_per_arm, parameter, variates
from manyarms.policies.maths.posterior import beta_p_best
from manyarms.policies.priors import BetaPrior, prior_count
from manyarms.policies.scores import by_arm


class BetaSampler(BetaPrior):
    """Thompson sampling from Beta posteriors."""

    def select(self, step: Step, rng: Random) -> int:
        rates = [-math.inf] * step.n_arms
        for arm in range(step.n_arms):
            if step.available[arm]:
                wins, losses = self.posterior(step, arm)
                rates[arm] = variates.beta(wins, losses, rng)
        return argmax(rates, rng)

    def probabilities(self, step: Step) -> list[float]:
        alphas, betas = self.available_posteriors(step)
        return by_arm(beta_p_best(alphas, betas), step)


@attrs.define
class Thompson(BetaSampler):
    """Draws a rate for each arm from its Beta posterior, and pulls the arm with the highest.

    A reward between 0 and 1 counts as that share of a win.

    >>> step = Step.from_counts(pulls=[50, 50], totals=[20, 25])
    >>> [round(chance, 3) for chance in Thompson().probabilities(step)]
    [0.16, 0.84]

    Thompson (1933); Chapelle and Li (2011), An empirical evaluation of Thompson sampling.

    Args:
        alpha: The prior's wins: one number, or one for each arm.
        beta: The prior's losses, likewise.
    """

    counts_only = True

    alpha: float | list[float] = parameter(one_or_per_arm(prior_count), 1.0)
    beta: float | list[float] = parameter(one_or_per_arm(prior_count), 1.0)
