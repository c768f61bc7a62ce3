"""The search for an index of the form `average + width * sqrt(ln t)`."""

import math
from random import Random
from typing import Protocol

import attrs

from manyarms.core import Step, state
from manyarms.policies.scores import best_arm
from manyarms.policies.search.scan import Search, others_stamp, stamp


class HasWidths(Protocol):
    def width(self, step: Step, arm: int) -> float:
        """At least 0, and set by the arm's own counts."""


@attrs.define
class Widths(Search):
    """Keeps each arm's average and width, so that an index costs one product and one sum.

    Even that is skipped while the arms that last led, one or several with the same counts, beat a
    ceiling on the others, which rises with t.
    """

    averages: list[float] = state(list)
    widths: list[float] = state(list)
    stamps: list[int] = state(list)
    scores: list[float] = state(list)
    tied: list[int] = state(list)  # the leading arms come first, in order
    ties: int = state(0)  # how many they are
    place: int = state(0)  # where the last pick is among them
    others: int = state(-1)  # the stamps of all arms but that one, if the ceiling covers them
    root: float = state(0.0)  # sqrt(ln t) at the last ranking
    since: int = state(0)  # t then
    ceiling: float = state(math.inf)  # the best index then, among arms that do not lead
    widest: float = state(0.0)
    pace: float = state(0.0)  # the most that sqrt(ln t) has gained in a round since

    def reset(self, policy: HasWidths, step: Step) -> None:
        arms = step.n_arms
        self.averages, self.widths, self.scores = [math.inf] * arms, [0.0] * arms, [0.0] * arms
        self.stamps, self.tied = [0] * arms, [0] * arms
        self.place, self.others = 0, -1

    def pick(self, policy: HasWidths, step: Step, rng: Random) -> int:
        if step.place:  # nothing is learned within a slate
            return best_arm(self.scores, step, rng)
        last = self.tied[self.place]
        self._measure(policy, step, last)
        if step.restricted or others_stamp(step, last) != self.others:
            for arm in range(step.n_arms):
                if self.stamps[arm] != stamp(step, arm):
                    self._measure(policy, step, arm)
        elif self.ties == 1:
            if self._leads(step, last):
                return last
        else:
            self._demote(last)
            if self._leads(step, self.tied[0]):
                return self._choose(step, rng)
        lasting = self._rank(step)
        arm = self._choose(step, rng)
        self.others = self.others if lasting else -1
        return arm

    def _measure(self, policy: HasWidths, step: Step, arm: int) -> None:
        self.stamps[arm] = stamp(step, arm)
        if step.pulls[arm]:
            self.averages[arm], self.widths[arm] = step.mean(arm), policy.width(step, arm)

    def _leads(self, step: Step, arm: int) -> bool:
        floor = self.averages[arm] + self.widths[arm] * self.root
        rounding = 1e-14 * (min(abs(self.ceiling), 1e300) + self.widest * self.root)
        return floor > self.ceiling + rounding + self.widest * self.pace * (step.t - self.since)

    def _demote(self, arm: int) -> None:
        """The last pick no longer has the counts of the arms that it tied with."""
        self.ties -= 1
        for place in range(self.place, self.ties):
            self.tied[place] = self.tied[place + 1]
        self.ceiling = max(self.ceiling, self.averages[arm] + self.widths[arm] * self.root)
        self.widest = max(self.widest, self.widths[arm])

    def _choose(self, step: Step, rng: Random) -> int:
        self.place = rng.randrange(self.ties) if self.ties > 1 else 0
        self.others = others_stamp(step, self.tied[self.place])
        return self.tied[self.place]

    def _rank(self, step: Step) -> bool:
        """Scan, with no branch for the processor to guess. Say if later rounds can build on it."""
        averages, widths, scores, tied = self.averages, self.widths, self.scores, self.tied
        root = math.sqrt(math.log(max(step.t, 1)))
        first, top, second, widest = 0, -math.inf, -math.inf, 0.0
        for arm in range(step.n_arms):
            absent = step.restricted and not step.available[arm]
            scores[arm] = score = -math.inf if absent else averages[arm] + widths[arm] * root
            first = arm if score > top else first
            second = max(second, min(top, score))
            top, widest = max(top, score), max(widest, widths[arm])
        tied[0], ties, unlike = first, 1, 0
        if second == top:
            ties, second = 0, -math.inf
            for arm in range(step.n_arms):
                level = scores[arm] == top
                tied[ties] = arm
                ties += level
                unlike += level & (
                    (widths[arm] != widths[first]) | (averages[arm] != averages[first])
                )
                second = max(second, -math.inf if level else scores[arm])
        self.ties, self.since, self.root = ties, step.t, root
        self.ceiling, self.widest = second, widest
        self.pace = 1.0 / (2.0 * step.t * root) if root else 0.0  # the slope of a concave curve
        return root > 0.0 and not unlike and not step.restricted
