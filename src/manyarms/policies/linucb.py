"""LinUCB."""

import math
from random import Random

import attrs

from manyarms.core import Feedback, Step, argmax
from manyarms.core.arithmetic import dot, total
from manyarms.core.plugins import promises
from manyarms.core.validation import number, parameter, state
from manyarms.policies.families import IndexPolicy
from manyarms.policies.ridge import RidgePolicy

_REMEASURE_EVERY = 32  # feedbacks; a model's variance only shrinks, so an old ceiling stays true


@attrs.define
class LinUCB(RidgePolicy, IndexPolicy):
    """The highest linear prediction for the context, plus `alpha` standard errors.

    >>> policy, step = LinUCB(), Step.from_counts([0, 0], [0, 0], n_features=2)
    >>> policy.reset(step)
    >>> step.context = (3.0, 4.0)
    >>> policy.indices(step)
    [5.0, 5.0]

    Li, Chu, Langford and Schapire (2010), A contextual-bandit approach to personalized news article
    recommendation; with disjoint models.
    """

    has_ceilings = True

    alpha: float = parameter(number(0), 1.0)
    _pruning: bool = state(False)
    _reach: list[float] = state(list)  # the most standard error that a context of length 1 has

    def index(self, step: Step, arm: int) -> float:
        model, x = self.models[arm], step.context
        assert x is not None
        return model.mean(x) + self.alpha * math.sqrt(model.variance(x))

    def indices(self, step: Step) -> list[float]:
        return [self.index(step, arm) for arm in range(step.n_arms)]

    def prepare(self, step: Step) -> None:
        self._pruning = promises(self, "has_ceilings")

    def reset(self, step: Step) -> None:
        super().reset(step)
        self._reach = [self._measure(arm) for arm in range(step.n_arms)]

    def update(self, step: Step, feedback: Feedback) -> None:
        super().update(step, feedback)
        if step.pulls[feedback.arm] % _REMEASURE_EVERY == 1:
            self._reach[feedback.arm] = self._measure(feedback.arm)

    def select(self, step: Step, rng: Random) -> int:
        """Standard errors are costly, so only arms whose ceilings could win get theirs."""
        if not self._pruning:
            return super().select(step, rng)
        x, means = step.context, self.predictions(step)
        assert x is not None
        spread = self.alpha * math.sqrt(dot(x, x, step.n_features))
        floor, leader, rivals = -math.inf, 0, -1
        for mean in means:
            floor = max(floor, mean)
        for arm, mean in enumerate(means):
            close = mean + spread * self._reach[arm] >= floor
            leader, rivals = arm if close else leader, rivals + close
        if not rivals:
            return leader
        scores = [
            self.index(step, arm) if mean + spread * self._reach[arm] >= floor else -math.inf
            for arm, mean in enumerate(means)
        ]
        return argmax(scores, rng)

    def _measure(self, arm: int) -> float:
        """By Gershgorin's theorem, with room for rounding."""
        widest = max(total(abs(entry) for entry in row) for row in self.models[arm].inverse)
        return math.sqrt(widest) * (1.0 + 1e-6)
