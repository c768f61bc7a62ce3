"""The search for an index of the form `average + width * sqrt(ln t)`."""

import math
from random import Random
from typing import Protocol

import attrs

from manyarms.core import Step, state
from manyarms.policies.search.scan import Search, others_stamp, stamp


class HasWidths(Protocol):
    def width(self, step: Step, arm: int) -> float:
        """At least 0, and set by the arm's own counts."""


@attrs.define
class Widths(Search):
    """Keeps each arm's average and width, so that an index costs one product and one sum.

    Even that is skipped while the last winner beats a ceiling on the others, which rises with t.
    """

    averages: list[float] = state(list)
    widths: list[float] = state(list)
    stamps: list[int] = state(list)
    scores: list[float] = state(list)
    tied: list[int] = state(list)
    leader: int = state(0)
    others: int = state(-1)  # the other arms' stamps at the last ranking, if all took part
    root: float = state(0.0)  # sqrt(ln t) then
    since: int = state(0)  # t then
    ceiling: float = state(math.inf)  # the best index among the others then
    creep: float = state(0.0)  # the most that any index gains in a round

    def reset(self, policy: HasWidths, step: Step) -> None:
        arms = step.n_arms
        self.averages, self.widths, self.scores = [math.inf] * arms, [0.0] * arms, [0.0] * arms
        self.stamps, self.tied = [0] * arms, [0] * arms
        self.leader, self.others = 0, -1

    def pick(self, policy: HasWidths, step: Step, rng: Random) -> int:
        leader = self.leader
        self._measure(policy, step, leader)
        if step.restricted or others_stamp(step, leader) != self.others:
            for arm in range(step.n_arms):
                if self.stamps[arm] != stamp(step, arm):
                    self._measure(policy, step, arm)
        else:
            floor = self.averages[leader] + self.widths[leader] * self.root
            if floor > self.ceiling + self.creep * (step.t - self.since):
                return leader
        return self._rank(step, rng)

    def _measure(self, policy: HasWidths, step: Step, arm: int) -> None:
        self.stamps[arm] = stamp(step, arm)
        if step.pulls[arm]:
            self.averages[arm], self.widths[arm] = step.mean(arm), policy.width(step, arm)

    def _rank(self, step: Step, rng: Random) -> int:
        """A scan, written so that the processor has no branch to guess."""
        averages, widths, scores = self.averages, self.widths, self.scores
        root = math.sqrt(math.log(max(step.t, 1)))
        leader, top, second, widest = 0, -math.inf, -math.inf, 0.0
        for arm in range(step.n_arms):
            absent = step.restricted and not step.available[arm]
            scores[arm] = score = -math.inf if absent else averages[arm] + widths[arm] * root
            leader = arm if score > top else leader
            second = max(second, min(top, score))
            top, widest = max(top, score), max(widest, widths[arm])
        if second == top:
            tied, ties = self.tied, 0
            for arm in range(step.n_arms):
                tied[ties] = arm
                ties += int(scores[arm] == top)
            leader = tied[rng.randrange(ties)]
        self.leader, self.since, self.root = leader, step.t, root
        self.others = -1 if step.restricted or not root else others_stamp(step, leader)
        if root:  # sqrt(ln t) is concave, so its slope now bounds its rise from here on
            self.creep = widest / (2.0 * step.t * root)
            self.ceiling = second + 1e-14 * (abs(top) + widest * root)  # with room for rounding
        return leader
