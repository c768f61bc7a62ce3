"""The search for a linear prediction plus a multiple of its standard error."""

import math
from random import Random
from typing import Protocol

import attrs

from manyarms.core import Step, dot, state
from manyarms.policies.maths.ridge import Ridge
from manyarms.policies.scores import best_arm
from manyarms.policies.search.scan import Search

_REMEASURE_AFTER = 32  # rewards; a model's variance only shrinks, so an old ceiling stays true


class HasModels(Protocol):
    alpha: float
    models: list[Ridge]

    def predictions(self, step: Step) -> list[float]: ...

    def index(self, step: Step, arm: int) -> float: ...


@attrs.define
class Shortlist(Search):
    """Standard errors are costly, so only arms whose ceilings could win get theirs."""

    reach: list[float] = state(list)  # the most standard error that a context of length 1 has
    due: list[int] = state(list)  # the pulls at which to measure it again

    def reset(self, policy: HasModels, step: Step) -> None:
        self.reach, self.due = [0.0] * step.n_arms, [0] * step.n_arms
        for arm in range(step.n_arms):
            self._measure(policy, step, arm)

    def pick(self, policy: HasModels, step: Step, rng: Random) -> int:
        if step.pulls[step.last_arm] >= self.due[step.last_arm]:
            self._measure(policy, step, step.last_arm)
        x, means = step.context, policy.predictions(step)
        assert x is not None
        spread = policy.alpha * math.sqrt(dot(x, x, step.n_features))
        floor, leader, rivals = -math.inf, 0, -1
        for arm in range(step.n_arms):
            if step.restricted and not step.available[arm]:
                means[arm] = -math.inf
            floor = max(floor, means[arm])
        for arm, mean in enumerate(means):
            close = mean + spread * self.reach[arm] >= floor
            leader, rivals = arm if close else leader, rivals + close
        if not rivals:
            return leader
        scores = [
            policy.index(step, arm) if mean + spread * self.reach[arm] >= floor else -math.inf
            for arm, mean in enumerate(means)
        ]
        return best_arm(scores, step, rng)

    def _measure(self, policy: HasModels, step: Step, arm: int) -> None:
        self.reach[arm] = math.sqrt(policy.models[arm].largest_variance()) * (1.0 + 1e-6)
        self.due[arm] = step.pulls[arm] + _REMEASURE_AFTER
