"""Epsilon-greedy."""

import math
from random import Random

import attrs

from manyarms.core import Policy, Step
from manyarms.core.choice import argmax_probabilities, break_tie, podium
from manyarms.core.validation import one_of, parameter, probability, state
from manyarms.policies.scores import averages, with_exploration

_NEVER = -2  # a count of feedback that no step follows on from


@attrs.define
class EpsilonGreedy(Policy):
    """With chance `epsilon` a random arm; otherwise an untried arm, or the best average so far.

    `ties` is "first" (the lowest-numbered arm) or "random". Left out, it is "first" in a plain
    `Runner` run, which follows the exact rule, and "random" everywhere else.

    >>> EpsilonGreedy(0.5).probabilities(Step.from_counts(pulls=[2, 100], totals=[2, 10]))
    [0.75, 0.25]

    Sutton and Barto (2018), Reinforcement Learning, section 2.2.
    """

    counts_only = True

    epsilon: float = parameter(probability, 0.1)
    ties: str | None = parameter(one_of(None, "first", "random"), None)
    explored: bool = state(False)
    # While the leader's average beats `_rival`, a bound on the others', no scan is needed.
    _leader: int = state(0)
    _rival: float = state(math.inf)
    _averages: list[float] = state(list)  # up to date for all but the leader
    _others: int = state(_NEVER)  # the feedback that they reflect
    _exact_rule: bool = state(False)

    def adapt_to_run(self, *, exact_rule: bool, shortcuts: bool) -> None:
        self._exact_rule = exact_rule

    def reset(self, step: Step) -> None:
        self._leader, self._others = 0, _NEVER

    def select(self, step: Step, rng: Random) -> int:
        leader = self._leader
        pulls = step.pulls[leader]
        if step.received - pulls != self._others:
            self._catch_up(step, step.received - pulls)

        self.explored = explored = rng.random() < self.epsilon
        if explored:
            return rng.randrange(step.n_arms)
        average = step.totals[leader] / pulls if pulls else math.inf
        if not average > self._rival:
            self._averages[leader] = average
            first, ties, self._rival = podium(self._averages)
            self._leader = break_tie(self._averages, first, self._contenders(step, ties), rng)
            self._others = step.received - step.pulls[self._leader]
        return self._leader

    def probabilities(self, step: Step) -> list[float]:
        scores = averages(step, math.inf)
        first, ties, _ = podium(scores)
        if self._contenders(step, ties) == 1:
            scores = [float(arm == first) for arm in range(step.n_arms)]
        return with_exploration(argmax_probabilities(scores), self.epsilon)

    def _catch_up(self, step: Step, others: int) -> None:
        arm = step.last_arm
        if others == self._others + 1 and arm != self._leader:
            self._averages[arm] = average = step.totals[arm] / step.pulls[arm]
            self._rival = max(self._rival, average)
        else:
            self._averages, self._rival = averages(step, math.inf), math.inf
        self._others = others

    def _contenders(self, step: Step, ties: int) -> int:
        """How many of the tied arms may win."""
        first_wins = self._exact_rule if self.ties is None else self.ties == "first"
        return 1 if first_wins else ties
