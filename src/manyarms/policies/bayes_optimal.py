"""Exact Bayes-optimal play for two arms."""

from functools import lru_cache
from typing import Any

import attrs

from manyarms.core import Needs, Step
from manyarms.core.validation import parameter, state
from manyarms.engine import constant
from manyarms.policies.families import IndexPolicy
from manyarms.policies.thompson import prior_count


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
    """

    needs = Needs(min_arms=2, max_arms=2, horizon=True, max_rounds=200, binary=True)
    counts_only = True

    alpha: float = parameter(prior_count, 1.0)
    beta: float = parameter(prior_count, 1.0)
    expected_wins: float = state(0.0)  # over the whole horizon, under the prior
    _starts: Any = state(None)
    _optimal: Any = state(None)

    def prepare(self, step: Step) -> None:
        self.expected_wins, self._starts, self._optimal = _solve(step.rounds, self.alpha, self.beta)

    def index(self, step: Step, arm: int) -> float:
        """1 if pulling the arm is optimal, and otherwise 0."""
        pulls, other, wins = step.pulls[arm], step.pulls[1 - arm], step.totals
        if pulls + other >= len(self._starts):  # past the horizon, nothing is worth learning
            return (self.alpha + wins[arm]) / (self.alpha + self.beta + pulls)
        cell = int(wins[arm]) * (other + 1) + int(wins[1 - arm])
        return float(self._optimal[self._starts[pulls][other] + cell])

    def indices(self, step: Step) -> list[float]:
        return [self.index(step, 0), self.index(step, 1)]


@lru_cache(maxsize=2)
def _solve(rounds: int, alpha: float, beta: float) -> tuple[float, Any, Any]:
    """The expected wins, and whether the first arm is optimal in each state; symmetry gives the
    second. States with the same pulls form a block, by wins, which begins at `starts[pulls]`.
    """
    import numpy as np

    starts, blocks, size = np.zeros((rounds, rounds), dtype=int), [np.zeros(0, dtype=bool)], 0
    # values[n][i, j]: the wins still to come, given i wins in n pulls and j in the other pulls.
    values = [np.zeros((n + 1, rounds - n + 1)) for n in range(rounds + 1)]
    for t in reversed(range(rounds)):
        first = []  # the same, if the first arm is pulled next
        for n in range(t + 1):
            rate = (alpha + np.arange(n + 1)[:, None]) / (alpha + beta + n)
            first.append(rate * (1.0 + values[n + 1][1:]) + (1.0 - rate) * values[n + 1][:-1])
        values = [np.maximum(first[n], first[t - n].T) for n in range(t + 1)]
        for n in range(t + 1):
            blocks.append((first[n] >= values[n] * (1.0 - 1e-13)).ravel())
            starts[n, t - n], size = size, size + first[n].size
    return float(values[0][0, 0]), constant(starts, int), constant(np.concatenate(blocks), bool)
