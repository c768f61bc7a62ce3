"""Upper confidence bounds that grow with ln t, found without scoring every arm in every round."""

import math
from abc import abstractmethod
from bisect import bisect
from random import Random
from typing import ClassVar

import attrs

from manyarms.core import Step
from manyarms.core.plugins import promises
from manyarms.core.validation import state
from manyarms.policies.families import IndexPolicy

_STRETCH = 128  # ceilings hold until `t` has grown by one part in this many
_MARGIN = 1e-8  # more than the numerical error of any `bound`


@attrs.define
class UpperBoundPolicy(IndexPolicy):
    """Chooses exactly as a scan of all indices would, ties and draws included.

    An arm's bound at the end of a stretch of rounds is a ceiling on its bound until then, or until
    it gets feedback. Only arms whose ceilings reach the leader's bound need to be scored.
    """

    # A promise that `index` is `bound`, and that `bound` never falls as `level` rises.
    has_ceilings: ClassVar[bool] = False

    _pruning: bool = state(False)
    _until: int = state(-1)  # the end of the stretch
    _low: float = state(0.0)  # ln t at its start
    _high: float = state(0.0)  # and at its end
    _received: int = state(0)
    _arms: list[int] = state(list)  # by falling ceiling, and then in their own order
    _ceilings: list[float] = state(list)  # in that order, and -inf after them
    _stale: bool = state(False)  # the first arm has had feedback since its ceiling was set

    @abstractmethod
    def bound(self, mean: float, pulls: int, level: float) -> float:
        """The index of an arm when ln t is `level`."""

    def clears(self, mean: float, pulls: int, level: float, bar: float) -> bool:
        """True only if `bound` is above `bar`. Override it where a quicker test exists."""
        return self.bound(mean, pulls, level) > bar

    def index(self, step: Step, arm: int) -> float:
        return self.bound(step.mean(arm), step.pulls[arm], math.log(step.t))

    def prepare(self, step: Step) -> None:
        self._pruning = promises(self, "has_ceilings")

    def reset(self, step: Step) -> None:
        self._until = -1
        self._arms = list(range(step.n_arms))
        self._ceilings = [-math.inf] * (step.n_arms + 1)

    def select(self, step: Step, rng: Random) -> int:
        if not self._pruning:
            return super().select(step, rng)
        arms, news = self._arms, step.received - self._received
        self._received = step.received
        if news > 1 or step.t > self._until:
            self._begin_stretch(step)
        elif news:
            to_first = step.last_arm == arms[0]
            if to_first and self._leads(step, 1):
                self._stale = True
                return arms[0]
            if to_first or self._stale:
                self._refresh(step, 0)
            if not to_first:
                self._refresh(step, arms.index(step.last_arm))

        first, twins = arms[0], 1
        while twins < step.n_arms and _same_counts(step, first, arms[twins]):
            twins += 1
        if self._leads(step, twins) and not (self._stale and twins > 1):
            return first if twins == 1 else arms[rng.randrange(twins)]
        return self._contest(step, rng)

    def _leads(self, step: Step, place: int) -> bool:
        """Whether the first arm surely beats every arm from this place on."""
        pulls, bar = step.pulls[self._arms[0]], self._ceilings[place]
        return not pulls or self.clears(step.totals[self._arms[0]] / pulls, pulls, self._low, bar)

    def _contest(self, step: Step, rng: Random) -> int:
        """Score the arms in turn, until the ceilings fall below the best score."""
        level, best, tied = math.log(step.t), -math.inf, [0]
        for place, arm in enumerate(self._arms):
            if self._ceilings[place] < best:
                break
            if place == 0 or not _same_counts(step, arm, self._arms[place - 1]):
                score = self.bound(step.mean(arm), step.pulls[arm], level)
            if score > best:
                best = score
                tied.clear()
            if score == best:
                tied.insert(bisect(tied, arm), arm)
        return tied[0] if len(tied) == 1 else rng.choice(tied)

    def _begin_stretch(self, step: Step) -> None:
        self._until = step.t + step.t // _STRETCH + 8
        self._low, self._high = math.log(max(step.t, 1)), math.log(self._until)
        for place in range(step.n_arms - 1, -1, -1):
            self._ceilings[place] = self._ceiling(step, self._arms[place])
            self._sink(place)
        self._stale = False

    def _ceiling(self, step: Step, arm: int) -> float:
        pulls = step.pulls[arm]
        if not pulls:
            return math.inf
        return self.bound(step.totals[arm] / pulls, pulls, self._high) + _MARGIN

    def _refresh(self, step: Step, place: int) -> None:
        """Give an arm a new ceiling: lift it to the front, and let it sink to where it belongs."""
        arms, ceilings = self._arms, self._ceilings
        arm = arms[place]
        for above in range(place, 0, -1):
            arms[above], ceilings[above] = arms[above - 1], ceilings[above - 1]
        arms[0], ceilings[0] = arm, self._ceiling(step, arm)
        self._sink(0)
        self._stale = False

    def _sink(self, place: int) -> None:
        arms, ceilings = self._arms, self._ceilings
        arm, ceiling = arms[place], ceilings[place]
        while (below := ceilings[place + 1]) > ceiling or (
            below == ceiling and arms[place + 1] < arm
        ):
            arms[place], ceilings[place] = arms[place + 1], below
            place += 1
        arms[place], ceilings[place] = arm, ceiling


def _same_counts(step: Step, arm: int, other: int) -> bool:
    return step.pulls[arm] == step.pulls[other] and step.totals[arm] == step.totals[other]
