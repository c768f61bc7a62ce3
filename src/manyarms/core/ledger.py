"""Feedback kept in columns, which the compiled engine moves far faster than many small objects."""

import attrs

from manyarms.core.step import Feedback
from manyarms.core.validation import state


@attrs.define
class Ledger:
    arms: list[int] = state(list)
    rewards: list[float] = state(list)
    times: list[int] = state(list)
    contexts: list[tuple[float, ...] | None] = state(list)
    probabilities: list[float | None] = state(list)

    def append(self, feedback: Feedback) -> None:
        self.arms.append(feedback.arm)
        self.rewards.append(feedback.reward)
        self.times.append(feedback.t)
        self.contexts.append(feedback.context)
        self.probabilities.append(feedback.probability)

    def replace(self, row: int, feedback: Feedback) -> None:
        self.arms[row], self.rewards[row] = feedback.arm, feedback.reward
        self.times[row], self.contexts[row] = feedback.t, feedback.context
        self.probabilities[row] = feedback.probability

    def read(self, row: int) -> Feedback:
        moment = self.times[row], self.contexts[row], self.probabilities[row]
        return Feedback(self.arms[row], self.rewards[row], *moment)


@attrs.frozen
class Round:
    """One line of a recorded run."""

    t: int
    arm: int
    reward: float
    explored: bool | None  # None when the policy does not say
    probability: float | None
    context: tuple[float, ...] | None


@attrs.define
class Trace(Ledger):
    explored: list[bool | None] = state(list)

    def rounds(self) -> list[Round]:
        columns = self.times, self.arms, self.rewards, self.explored
        return list(map(Round, *columns, self.probabilities, self.contexts))
