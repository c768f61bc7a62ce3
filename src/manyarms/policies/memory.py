"""Bases for policies that forget. Counts age with each reward received, not with each round."""

from abc import abstractmethod

import attrs

from manyarms.core import Feedback, Policy, Step, parameter, probability, state, whole


# These have no slots, so that a policy can pair one with another base.
@attrs.define(slots=False)
class Forgetful(Policy):
    """Keeps its own counts, which stand in for the step's."""

    starts_from_counts = False

    pulls: list[float] = state(list)
    totals: list[float] = state(list)

    def reset(self, step: Step) -> None:
        self.pulls, self.totals = [0.0] * step.n_arms, [0.0] * step.n_arms

    @abstractmethod
    def update(self, step: Step, feedback: Feedback) -> None: ...


@attrs.define(slots=False)
class SlidingWindow(Forgetful):
    """Counts only the latest `window` rewards."""

    window: int = parameter(whole(1), 1000)
    _arms: list[int] = state(list)  # a ring, with `_rewards`
    _rewards: list[float] = state(list)
    _oldest: int = state(0)

    def reset(self, step: Step) -> None:
        super().reset(step)
        self._arms, self._rewards, self._oldest = [], [], 0

    def update(self, step: Step, feedback: Feedback) -> None:
        self._count(feedback.arm, 1.0, feedback.reward)
        if len(self._arms) < self.window:
            self._arms.append(feedback.arm)
            self._rewards.append(feedback.reward)
            return
        slot = self._oldest
        self._count(self._arms[slot], -1.0, -self._rewards[slot])
        self._arms[slot], self._rewards[slot] = feedback.arm, feedback.reward
        self._oldest = slot + 1
        if self._oldest == self.window:  # sum afresh, so that rounding errors never build up
            self._oldest, self.totals = 0, [0.0] * step.n_arms
            for arm, reward in zip(self._arms, self._rewards, strict=True):
                self.totals[arm] += reward

    def _count(self, arm: int, pulls: float, reward: float) -> None:
        self.pulls[arm] += pulls
        self.totals[arm] = self.totals[arm] + reward if self.pulls[arm] else 0.0


@attrs.define(slots=False)
class Discounted(Forgetful):
    """Multiplies all counts by `discount` before adding each reward."""

    discount: float = parameter(probability, 0.999)

    def update(self, step: Step, feedback: Feedback) -> None:
        pulls, totals, discount = self.pulls, self.totals, self.discount
        for arm in range(step.n_arms):
            # Flushed to 0, because arithmetic on the very smallest floats is slow and inexact.
            pulls[arm] = pulls[arm] * discount if pulls[arm] > 1e-100 else 0.0
            totals[arm] = totals[arm] * discount if abs(totals[arm]) > 1e-200 else 0.0
        pulls[feedback.arm] += 1.0
        totals[feedback.arm] += feedback.reward
