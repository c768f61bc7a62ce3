"""Epsilon-greedy."""

import math
from random import Random

import attrs

from manyarms.core import Policy, Step
from manyarms.core.choice import argmax, argmax_probabilities
from manyarms.core.validation import one_of, parameter, probability, state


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
    # While the leader's average beats `_rival`, a bound on all others, no scan is needed.
    _leader: int = state(0)
    _rival: float = state(math.inf)
    _received: int = state(0)

    def select(self, step: Step, rng: Random) -> int:
        self._received += 1
        if self._received != step.received:
            self._received, self._rival = step.received, math.inf
        elif step.last_arm != self._leader:
            self._rival = max(self._rival, step.mean(step.last_arm))

        self.explored = rng.random() < self.epsilon
        if self.explored:
            return rng.randrange(step.n_arms)
        leader = self._leader
        if self._rival < math.inf and step.totals[leader] / step.pulls[leader] > self._rival:
            return leader
        return self._scan(step, rng)

    def probabilities(self, step: Step) -> list[float]:
        averages = _averages(step)
        if self._first_wins(step):
            first = averages.index(max(averages))
            greedy = [float(arm == first) for arm in range(step.n_arms)]
        else:
            greedy = argmax_probabilities(averages)
        explore = self.epsilon / step.n_arms
        return [explore + (1.0 - self.epsilon) * chance for chance in greedy]

    def _scan(self, step: Step, rng: Random) -> int:
        averages = _averages(step)
        leader = averages.index(max(averages)) if self._first_wins(step) else argmax(averages, rng)
        averages[leader] = -math.inf
        self._leader, self._rival = leader, max(averages) if step.pulls[leader] else math.inf
        return leader

    def _first_wins(self, step: Step) -> bool:
        return step.plain if self.ties is None else self.ties == "first"


def _averages(step: Step) -> list[float]:
    pulls, totals = step.pulls, step.totals
    return [totals[arm] / pulls[arm] if pulls[arm] else math.inf for arm in range(step.n_arms)]
