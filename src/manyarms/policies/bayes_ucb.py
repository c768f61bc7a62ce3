"""Bayes-UCB."""

import math

import attrs

from manyarms.core import Step, one_or_per_arm, parameter
from manyarms.policies.maths.log_odds import LogOdds
from manyarms.policies.priors import BetaPrior, prior_count
from manyarms.policies.search import SearchingPolicy, Tangents, same_counts


@attrs.define
class BayesUCB(BetaPrior, SearchingPolicy):
    """Pulls the arm whose Beta posterior has the highest quantile at `1 - 1 / t`.

    The index is the log-odds of that quantile. Pending pulls narrow the posterior, as if they had
    paid its mean.

    >>> BayesUCB().probabilities(Step.from_counts(pulls=[100, 4], totals=[60, 1]))
    [0.0, 1.0]

    Kaufmann, Cappé and Garivier (2012), On Bayesian upper confidence bounds for bandit problems;
    with c = 0, and t counted from 1 but at least 2.

    Args:
        alpha: The prior's wins: one number, or one for each arm.
        beta: The prior's losses, likewise.
    """

    counts_only = True
    shortcut = Tangents
    index_error = 1e-6

    alpha: float | list[float] = parameter(one_or_per_arm(prior_count), 1.0)
    beta: float | list[float] = parameter(one_or_per_arm(prior_count), 1.0)

    def index(self, step: Step, arm: int) -> float:
        return self.belief(step, arm).quantile(self.level(step.t))[0]

    def indices(self, step: Step) -> list[float]:
        return [self.index(step, arm) for arm in range(step.n_arms)]

    def level(self, t: int) -> float:
        return math.log(max(t + 1, 2))

    def belief(self, step: Step, arm: int) -> LogOdds:
        wins, losses = self.posterior(step, arm)
        growth = 1.0 + step.pending[arm] / (wins + losses)
        return LogOdds.of_beta(wins * growth, losses * growth)

    # What the `Tangents` search asks.

    def tangent(self, step: Step, arm: int, level: float) -> tuple[float, float, float]:
        index, slope = self.belief(step, arm).quantile(level)
        return index, 1.001 * slope, 1e300  # the slope is less exact, and its fall is unknown

    def surely_exceeds(self, step: Step, arm: int, level: float, bar: float) -> bool:
        return self.belief(step, arm).quantile_surely_exceeds(level, bar)

    def twins(self, step: Step, arm: int, other: int) -> bool:
        alike = self.posterior(step, arm) == self.posterior(step, other)
        return alike and same_counts(step, arm, other)
