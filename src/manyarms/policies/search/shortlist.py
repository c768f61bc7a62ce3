"""The search for a linear prediction plus a multiple of its standard error."""

import math
from random import Random
from typing import Protocol

import attrs

from manyarms.core import Step, dot, state
from manyarms.policies.maths.ridge import Ridge
from manyarms.policies.search.scan import Scan, Search

# A model's variance only shrinks, so an old ceiling stays true. It is measured again when the
# model's rewards have grown by one part in this many.
_REMEASURE = 8


class HasModels(Protocol):
    alpha: float
    models: list[Ridge]

    def index(self, step: Step, arm: int) -> float: ...


@attrs.define
class Shortlist(Search):
    """Standard errors are costly, so only arms whose ceilings could win get theirs."""

    reach: list[float] = state(list)  # the most standard error that a context of length 1 has
    due: list[int] = state(list)  # the pulls at which to measure it again
    hopes: list[float] = state(list)  # the ceilings on this round's indices
    tied: list[int] = state(list)

    def reset(self, policy: HasModels, step: Step) -> None:
        self.reach, self.due = [0.0] * step.n_arms, [0] * step.n_arms
        self.hopes, self.tied = [0.0] * step.n_arms, [0] * step.n_arms
        self._measure(policy, step, 0)
        self.reach = [self.reach[0]] * step.n_arms  # the models start alike

    def pick(self, policy: HasModels, step: Step, rng: Random) -> int:
        if step.pulls[step.last_arm] >= self.due[step.last_arm]:
            self._measure(policy, step, step.last_arm)
        x, hopes = step.context, self.hopes
        assert x is not None
        spread = policy.alpha * math.sqrt(dot(x, x, step.n_features))
        first, top, second = 0, -math.inf, -math.inf
        for arm in range(step.n_arms):
            hope = policy.models[arm].mean(x) + spread * self.reach[arm]
            hopes[arm] = hope = -math.inf if step.restricted and not step.available[arm] else hope
            first = arm if hope > top else first
            second = max(second, min(top, hope))
            top = max(top, hope)
        if policy.models[first].mean(x) > second:
            return first
        return self._contest(policy, step, first, rng)

    def _contest(self, policy: HasModels, step: Step, first: int, rng: Random) -> int:
        """Score every arm whose ceiling reaches the best index found so far."""
        best = score_of_first = policy.index(step, first)
        ties = 0
        for arm in range(step.n_arms):
            if self.hopes[arm] >= best:
                score = score_of_first if arm == first else policy.index(step, arm)
                if score > best:
                    best, ties = score, 0
                self.tied[ties] = arm
                ties += int(score == best)
        if not ties:  # scores that overflowed, which the scan reports
            return Scan().pick(policy, step, rng)  # type: ignore[arg-type]
        return self.tied[rng.randrange(ties)] if ties > 1 else self.tied[0]

    def _measure(self, policy: HasModels, step: Step, arm: int) -> None:
        self.reach[arm] = math.sqrt(policy.models[arm].largest_variance()) * (1.0 + 1e-6)
        self.due[arm] = step.pulls[arm] + step.pulls[arm] // _REMEASURE + 1
