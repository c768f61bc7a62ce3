"""Bayes-UCB."""

import math
from random import Random

import attrs

from manyarms.core import Needs, Step, argmax
from manyarms.core.validation import parameter, state
from manyarms.policies.families import IndexPolicy
from manyarms.policies.log_odds import LogOdds
from manyarms.policies.thompson import prior_count

_SLACK = 1e-6  # covers the error of a solved quantile


@attrs.define
class _Tangent:
    """A tangent to an arm's index. The index is concave in ln t, so this line stays above it."""

    pulls: int = -1  # the line holds until the arm gets more feedback
    intercept: float = 0.0
    slope: float = 0.0


@attrs.define
class BayesUCB(IndexPolicy):
    """Pulls the arm whose Beta posterior has the highest quantile at level `1 - 1 / t`.

    The prior is Beta(`alpha`, `beta`), and the index is the log-odds of that quantile.

    >>> BayesUCB().probabilities(Step.from_counts(pulls=[100, 4], totals=[60, 1]))
    [0.0, 1.0]

    Kaufmann, Cappé and Garivier (2012), On Bayesian upper confidence bounds for bandit problems;
    with c = 0, and t counted from 1 but at least 2.
    """

    needs = Needs(rewards=(0, 1))
    counts_only = True

    alpha: float = parameter(prior_count, 1.0)
    beta: float = parameter(prior_count, 1.0)
    _tangents: list[_Tangent] = state(list)
    _leader: int = state(0)

    def reset(self, step: Step) -> None:
        self._tangents, self._leader = [_Tangent() for _ in range(step.n_arms)], 0

    def index(self, step: Step, arm: int) -> float:
        return self._posterior(step, arm).quantile(_surprise(step))[0]

    def indices(self, step: Step) -> list[float]:
        return [self.index(step, arm) for arm in range(step.n_arms)]

    def select(self, step: Step, rng: Random) -> int:
        """The best of `indices`, solving only for the quantiles that bounds cannot rule out."""
        surprise = _surprise(step)
        bounds = [
            line.intercept + line.slope * surprise if line.pulls == step.pulls[arm] else math.inf
            for arm, line in enumerate(self._tangents)
        ]
        solved, arm = [False] * step.n_arms, self._leader
        while not solved[arm]:
            bounds[arm], posterior = -math.inf, self._posterior(step, arm)
            if posterior.quantile_surely_exceeds(surprise, max(bounds) + _SLACK):
                self._leader = arm
                return arm
            index, slope = posterior.quantile(surprise)
            self._tangents[arm] = _Tangent(step.pulls[arm], index - slope * surprise, slope)
            bounds[arm], solved[arm] = index, True
            hopes = [bound + (0.0 if solved[a] else _SLACK) for a, bound in enumerate(bounds)]
            arm = hopes.index(max(hopes))
        self._leader = argmax(bounds, rng)
        return self._leader

    def _posterior(self, step: Step, arm: int) -> LogOdds:
        wins = step.totals[arm]
        return LogOdds.of_beta(self.alpha + wins, self.beta + (step.pulls[arm] - wins))


def _surprise(step: Step) -> float:
    return math.log(max(step.t + 1, 2))
