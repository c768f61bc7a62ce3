"""What a policy is told: `Step` before it chooses, `Feedback` when a reward arrives."""

from collections.abc import Sequence
from random import Random
from typing import Any, Self

import attrs

_GUESSES = 8  # at an available arm, which is quicker than listing them unless they are few


@attrs.define
class Step:
    """What a policy knows now. It reads this, and never writes to it.

    >>> step = Step.from_counts(pulls=[10, 4], totals=[3, 2])
    >>> step.t, step.mean(1)
    (14, 0.5)

    Attributes:
        t: The rounds played so far.
        n_arms: How many arms there are, available or not.
        rounds: The horizon, or None when it is unknown.
        pulls: For each arm, how many rewards have arrived.
        totals: For each arm, their sum.
        pending: For each arm, the pulls whose reward has not arrived.
        context: This round's features, or None.
        n_features: The length of `context`.
        received: How many rewards have arrived in all.
        last_arm: The arm of the latest one.
        restricted: Whether arms can be absent in this run, as they are in any run with slates.
        available: For each arm, whether it may be chosen now. An arm that is already in this
            round's slate may not.
        n_available: How many may. It is at least 1 whenever `select` is called.
        slate: How many arms a round picks.
        place: The place in the slate that is being filled, from 0.
        arm_features: For each available arm, its features in this round; or None.
        n_arm_features: How many features each arm has.
        observed: Whether feedback comes with an `observation`.
    """

    compile_for = ("n_features", "n_arm_features")

    t: int
    n_arms: int
    rounds: int | None
    pulls: list[int]
    totals: list[float]
    pending: list[int]
    context: tuple[float, ...] | None = None
    n_features: int = 0
    received: int = 0
    last_arm: int = 0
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
        available: Sequence[bool] | None = None,
    ) -> Self:
        """The step that follows these past counts.

        Args:
            pulls: For each arm, how many rewards have arrived.
            totals: For each arm, their sum.
            rounds: The horizon, if it is known.
            n_features: The length of the context.
            available: For each arm, whether it may be chosen. By default all always may.
        """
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
            restricted=available is not None,
            available=[] if available is None else [bool(there) for there in available],
        )

    def mean(self, arm: int) -> float:
        """The average reward received from `arm`; 0 before any feedback.

        Args:
            arm: From 0 to `n_arms - 1`.
        """
        pulls = self.pulls[arm]
        return self.totals[arm] / pulls if pulls else 0.0

    def available_arms(self) -> list[int]:
        """The arms that may be chosen now, in order."""
        return [arm for arm in range(self.n_arms) if self.available[arm]]

    def random_arm(self, rng: Random) -> int:
        """An available arm, all equally likely. With none absent it is `rng.randrange(n_arms)`.

        Args:
            rng: The generator to draw from.
        """
        if not self.restricted:
            return rng.randrange(self.n_arms)
        for _ in range(_GUESSES):
            arm = rng.randrange(self.n_arms)
            if self.available[arm]:
                return arm
        return rng.choice(self.available_arms())

    def offer(self, arm: int, available: bool) -> None:
        """Set whether `arm` is `available`. The runner calls this; a policy must not.

        Args:
            arm: From 0 to `n_arms - 1`.
            available: Whether it may be chosen now.
        """
        self.n_available += int(available) - int(self.available[arm])
        self.available[arm] = available

    def record(self, arm: int, reward: float) -> None:
        """Count a `reward` from `arm`. The runner calls this; a policy must not.

        Args:
            arm: The arm that was pulled.
            reward: What it paid.
        """
        self.pulls[arm] += 1
        self.totals[arm] += reward
        self.received += 1
        self.last_arm = arm


@attrs.define
class Feedback:
    """A reward, with what was known at the moment its arm was chosen.

    Attributes:
        arm: The arm that was pulled.
        reward: What it paid.
        t: The round in which it was chosen.
        context: That round's features, or None.
        probability: The chance that it had of being chosen. It is None unless the policy declares
            `Needs(probability=True)`, or the run records probabilities.
        arm_features: The arm's features in that round, or None.
        observation: What the environment showed besides the reward, such as a cost; or None.
    """

    arm: int
    reward: float
    t: int = 0
    context: tuple[float, ...] | None = None
    probability: float | None = None
    arm_features: tuple[float, ...] | None = None
    observation: Any = None
