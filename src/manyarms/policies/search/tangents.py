"""The search for an index that is costly to solve for, and concave in a level such as ln t."""

import math
from random import Random
from typing import ClassVar, Protocol

import attrs

from manyarms.core import Step, state
from manyarms.policies.search.scan import Search, others_stamp, stamp

_STRETCH = 128  # the ceiling on the others holds until t has grown by one part in this many


class HasTangents(Protocol):
    index_error: ClassVar[float]  # more than the error of an index, relative to 1 + its size

    def level(self, t: int) -> float:
        """It never falls as t grows."""

    def tangent(self, step: Step, arm: int, level: float) -> tuple[float, float, float]:
        """The arm's index, its slope as the level rises, and a ceiling on how fast that falls."""

    def surely_exceeds(self, step: Step, arm: int, level: float, bar: float) -> bool:
        """A quick test, true only if the arm's index is above `bar`."""

    def twins(self, step: Step, arm: int, other: int) -> bool:
        """A quick test, true only if two arms have the same index."""


@attrs.define
class Tangents(Search):
    """Solves only for the indices that bounds cannot put in order.

    Until an arm's counts change, its index stays just under the tangent at its last value.
    """

    values: list[float] = state(list)  # each arm's index when it was last solved for,
    levels: list[float] = state(list)  # the level then,
    slopes: list[float] = state(list)  # the slope there,
    bends: list[float] = state(list)  # and how fast the slope may fall
    stamps: list[int] = state(list)
    hopes: list[float] = state(list)  # the tangents at the last ranking
    tied: list[int] = state(list)
    leader: int = state(0)
    others: int = state(-1)  # the other arms' stamps at the last ranking, if all took part
    low: float = state(0.0)  # the level then
    until: int = state(-1)  # the last round of the stretch
    high: float = state(0.0)  # the level then
    ceiling: float = state(math.inf)  # on all arms but the leader, until then

    def reset(self, policy: HasTangents, step: Step) -> None:
        arms = step.n_arms
        self.values, self.levels, self.slopes = [0.0] * arms, [0.0] * arms, [0.0] * arms
        self.bends, self.hopes = [0.0] * arms, [0.0] * arms
        self.stamps, self.tied = [-1] * arms, [0] * arms
        self.leader, self.others, self.until = 0, -1, -1

    def pick(self, policy: HasTangents, step: Step, rng: Random) -> int:
        leader = self.leader
        quiet = not step.restricted and others_stamp(step, leader) == self.others
        if step.t > self.until:
            self.until = step.t + step.t // _STRETCH + 8
            self.high = policy.level(self.until)
        elif quiet and policy.surely_exceeds(step, leader, self.low, self.ceiling):
            return leader

        self.low = policy.level(step.t)
        for arm in range(leader, leader + 1) if quiet else range(step.n_arms):
            if self.stamps[arm] != stamp(step, arm):
                self._solve(policy, step, arm)
        self.leader = self._rank(policy, step, rng)
        self.others = -1 if step.restricted else others_stamp(step, self.leader)
        return self.leader

    def _solve(self, policy: HasTangents, step: Step, arm: int) -> None:
        self.values[arm], self.slopes[arm], self.bends[arm] = policy.tangent(step, arm, self.low)
        self.levels[arm], self.stamps[arm] = self.low, stamp(step, arm)

    def _rank(self, policy: HasTangents, step: Step, rng: Random) -> int:
        values, levels, slopes, hopes = self.values, self.levels, self.slopes, self.hopes
        first, top, second, steepest = 0, -math.inf, -math.inf, 0.0
        for arm in range(step.n_arms):
            hope = values[arm] + slopes[arm] * (self.low - levels[arm])
            hopes[arm] = hope = -math.inf if step.restricted and not step.available[arm] else hope
            first = arm if hope > top else first
            second = max(second, min(top, hope))
            top, steepest = max(top, hope), max(steepest, slopes[arm])
        slack = policy.index_error * (1.0 + min(abs(values[first]), 1e300))
        rise, winner = self.low - levels[first], first
        floor = max(values[first], top - 0.5 * self.bends[first] * rise * rise) - slack
        if not floor > second:
            ties = self._twins(policy, step, first, floor)
            if not ties:
                ties = self._contest(policy, step, first, slack)
            winner = self.tied[rng.randrange(ties)] if ties > 1 else self.tied[0]
        rival = second if winner == first else top
        self.ceiling = rival + steepest * (self.high - self.low) + slack
        return winner

    def _twins(self, policy: HasTangents, step: Step, first: int, floor: float) -> int:
        """If only twins of `first` reach its `floor`, list them in `tied` and count them."""
        tied, ties = self.tied, 0
        for arm in range(step.n_arms):
            tied[ties] = arm
            ties += int(self.hopes[arm] >= floor)
        return ties if all(policy.twins(step, tied[place], first) for place in range(ties)) else 0

    def _contest(self, policy: HasTangents, step: Step, best: int, slack: float) -> int:
        """Solve for each arm that could win, list the winners in `tied`, and count them."""
        values, levels, tied, ties = self.values, self.levels, self.tied, 0
        if levels[best] != self.low:
            self._solve(policy, step, best)
        for arm in range(step.n_arms):
            if self.hopes[arm] + slack >= values[best]:
                if policy.twins(step, arm, best):
                    values[arm], levels[arm] = values[best], self.low
                    self.slopes[arm], self.bends[arm] = self.slopes[best], self.bends[best]
                elif levels[arm] != self.low:
                    self._solve(policy, step, arm)
                if values[arm] > values[best]:
                    best, ties = arm, 0
                tied[ties] = arm
                ties += int(values[arm] == values[best])
        return ties


def same_counts(step: Step, arm: int, other: int) -> bool:
    """Whether two arms have the same pulls, rewards and pending pulls."""
    pulls, totals, pending = step.pulls, step.totals, step.pending
    alike = pulls[arm] == pulls[other] and totals[arm] == totals[other]
    return alike and pending[arm] == pending[other]
