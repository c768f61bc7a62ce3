"""Feedback kept in columns, which the compiled engine moves far faster than many small objects."""

from typing import Any

import attrs

from manyarms.core.step import Feedback, Step
from manyarms.core.validation import state

# The most feedback that a run holds at once, recorded or on its way. It takes up to about 2 GB.
MAX_KEPT = 5_000_000
_FEATURES_PER_ROW = 4  # that many features take as much memory as a row without any


def capacity(step: Step) -> int:
    """How many rows a ledger may hold in a run like this."""
    features = step.n_features + step.n_arm_features
    return MAX_KEPT * _FEATURES_PER_ROW // (_FEATURES_PER_ROW + features)


@attrs.define
class Ledger:
    """Rows of feedback. The columns after `times` are kept only if it is `detailed`."""

    detailed: bool
    arms: list[int] = state(list)
    rewards: list[float] = state(list)
    times: list[int] = state(list)
    contexts: list[tuple[float, ...] | None] = state(list)
    probabilities: list[float | None] = state(list)
    arm_features: list[tuple[float, ...] | None] = state(list)
    observations: list[Any] = state(list)

    def append(self, feedback: Feedback) -> None:
        self.arms.append(feedback.arm)
        self.rewards.append(feedback.reward)
        self.times.append(feedback.t)
        if self.detailed:
            self.contexts.append(feedback.context)
            self.probabilities.append(feedback.probability)
            self.arm_features.append(feedback.arm_features)
            self.observations.append(feedback.observation)

    def replace(self, row: int, feedback: Feedback) -> None:
        self.arms[row] = feedback.arm
        self.rewards[row] = feedback.reward
        self.times[row] = feedback.t
        if self.detailed:
            self.contexts[row] = feedback.context
            self.probabilities[row] = feedback.probability
            self.arm_features[row] = feedback.arm_features
            self.observations[row] = feedback.observation

    def read(self, row: int) -> Feedback:
        feedback = Feedback(self.arms[row], self.rewards[row], self.times[row])
        if self.detailed:
            feedback.context = self.contexts[row]
            feedback.probability = self.probabilities[row]
            feedback.arm_features = self.arm_features[row]
            feedback.observation = self.observations[row]
        return feedback


@attrs.frozen
class Round:
    """One pull of a recorded run. A slate has one for each arm pulled, all with the same `t`.

    Attributes:
        t: The round, from 0.
        arm: The arm pulled.
        reward: What it paid.
        explored: Whether the policy was exploring; None if it does not say.
        probability: The chance of that choice, if probabilities were asked for.
        context: The round's features, if there are any.
        arm_features: The arm's features, if there are any.
        observation: What the environment showed besides the reward, if anything. It can be any
            object, so it takes no part when rounds are compared.
    """

    t: int
    arm: int
    reward: float
    explored: bool | None
    probability: float | None
    context: tuple[float, ...] | None
    arm_features: tuple[float, ...] | None = None
    observation: Any = attrs.field(default=None, eq=False)


@attrs.define
class Trace:
    """Every pull of a recorded run."""

    ledger: Ledger
    capacity: int
    _explored: list[bool | None] = state(list)
    _exploring: list[bool | None] = state(list)  # for each place of the latest slate

    def note(self, place: int, explored: bool | None) -> None:
        """Keep what the policy said of a choice, until its arm is pulled."""
        if place == 0:
            self._exploring.clear()
        self._exploring.append(explored)

    def add(self, feedback: Feedback, place: int) -> None:
        self.check_room(len(self._explored) + 1)
        self.ledger.append(feedback)
        self._explored.append(self._exploring[place])

    def check_room(self, pulls: int) -> None:
        if pulls > self.capacity:
            raise ValueError(f"a recorded run keeps at most {self.capacity:,} pulls: play fewer")

    def rounds(self) -> list[Round]:
        ledger = self.ledger
        details: list[list[Any]] = [[None] * len(ledger.arms)] * 2
        if ledger.detailed:
            details = [ledger.probabilities, ledger.contexts]
            details += [ledger.arm_features, ledger.observations]
        return list(map(Round, ledger.times, ledger.arms, ledger.rewards, self._explored, *details))
