"""What a policy is told: `Step` before it chooses, `Feedback` when a reward arrives."""

from collections.abc import Sequence
from random import Random
from typing import Any, Self

import attrs


@attrs.define
class Step:
    """What the learner knows now. Policies read it and never write to it.

    >>> step = Step.from_counts(pulls=[10, 4], totals=[3, 2])
    >>> step.t, step.mean(1)
    (14, 0.5)
    """

    compile_for = ("n_features", "n_arm_features")

    t: int  # choices made so far
    n_arms: int
    rounds: int | None  # the horizon; None when it is unknown
    pulls: list[int]  # feedback received, per arm
    totals: list[float]  # its summed reward
    pending: list[int]  # choices whose feedback has not arrived
    context: tuple[float, ...] | None = None
    n_features: int = 0
    received: int = 0  # sum(pulls)
    last_arm: int = 0  # the arm of the latest feedback
    restricted: bool = False
    available: list[bool] = attrs.Factory(list)
    n_available: int = 0
    slate: int = 1
    place: int = 0
    arm_features: list[tuple[float, ...]] | None = None
    n_arm_features: int = 0
    observed: bool = False

    def __attrs_post_init__(self) -> None:
        if not self.available:
            self.available = [True] * self.n_arms
        self.n_available = sum(self.available)

    @classmethod
    def from_counts(
        cls,
        pulls: Sequence[int],
        totals: Sequence[float],
        rounds: int | None = None,
        n_features: int = 0,
    ) -> Self:
        """The step that follows these past counts."""
        counts = [int(count) for count in pulls]
        return cls(
            t=sum(counts),
            n_arms=len(counts),
            rounds=rounds,
            pulls=counts,
            totals=[float(total) for total in totals],
            pending=[0] * len(counts),
            n_features=n_features,
            received=sum(counts),
        )

    def mean(self, arm: int) -> float:
        """The average reward received from an arm; 0 before any feedback."""
        pulls = self.pulls[arm]
        return self.totals[arm] / pulls if pulls else 0.0

    def available_arms(self) -> list[int]:
        """The arms that may be chosen now, in order."""
        return [arm for arm in range(self.n_arms) if self.available[arm]]

    def random_arm(self, rng: Random) -> int:
        """An available arm, all equally likely, from one `randrange` of `rng`."""
        if not self.restricted:
            return rng.randrange(self.n_arms)
        arm, skip = -1, rng.randrange(self.n_available)
        while skip >= 0:
            arm += 1
            skip -= int(self.available[arm])
        return arm

    def offer(self, arm: int, available: bool) -> None:
        """Set whether `arm` is `available`. This is for whoever drives a `restricted` step."""
        self.n_available += int(available) - int(self.available[arm])
        self.available[arm] = available

    def record(self, arm: int, reward: float) -> None:
        """Count one feedback. This is for whoever drives the policy, not for the policy."""
        self.pulls[arm] += 1
        self.totals[arm] += reward
        self.received += 1
        self.last_arm = arm


@attrs.define
class Feedback:
    """A reward, with the `t`, `context` and `probability` of the moment its arm was chosen."""

    arm: int
    reward: float
    t: int = 0
    context: tuple[float, ...] | None = None
    probability: float | None = None  # given to policies with `Needs(probability=True)`
    arm_features: tuple[float, ...] | None = None
    observation: Any = None
