"""Exact Bayes-optimal play for two arms."""

from typing import Any

import attrs

from manyarms.core import Needs, Step, parameter, state
from manyarms.policies.families import IndexPolicy
from manyarms.policies.maths.induction import two_armed_solution
from manyarms.policies.priors import prior_count


@attrs.define
class BayesOptimal(IndexPolicy):
    """Earns the most that any policy can expect from two arms with Beta(`alpha`, `beta`) priors.

    It is exact when feedback is immediate; otherwise it plays as if pending pulls were yet to come.

    >>> policy, step = BayesOptimal(), Step.from_counts([0, 0], [0, 0], rounds=2)
    >>> policy.prepare(step)
    >>> round(policy.expected_wins, 4)
    1.0833

    Backward induction, as in Jacko (2019), The finite-horizon two-armed bandit problem with binary
    responses; ties are split evenly.

    Args:
        alpha: The prior's wins, for every arm.
        beta: The prior's losses.
    """

    needs = Needs(min_arms=2, max_arms=2, horizon=True, max_rounds=200, binary=True, all_arms=True)
    counts_only = True

    alpha: float = parameter(prior_count, 1.0)
    beta: float = parameter(prior_count, 1.0)
    expected_wins: float = state(0.0)  # over the whole horizon, under the prior
    _starts: Any = state(None)
    _optimal: Any = state(None)

    def prepare(self, step: Step) -> None:
        solution = two_armed_solution(step.rounds, self.alpha, self.beta)
        self.expected_wins, self._starts, self._optimal = solution

    def index(self, step: Step, arm: int) -> float:
        """1 if pulling the arm is optimal, and otherwise 0."""
        pulls, other, wins = step.pulls[arm], step.pulls[1 - arm], step.totals
        if pulls + other >= len(self._starts):  # past the horizon, nothing is worth learning
            return (self.alpha + wins[arm]) / (self.alpha + self.beta + pulls)
        cell = int(wins[arm]) * (other + 1) + int(wins[1 - arm])
        return float(self._optimal[self._starts[pulls][other] + cell])

    def indices(self, step: Step) -> list[float]:
        return [self.index(step, 0), self.index(step, 1)]
