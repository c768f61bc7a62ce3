"""The limits that a policy declares."""

import math
import sys

import attrs

from manyarms.core.step import Step


@attrs.frozen(kw_only=True)
class Needs:
    """What a policy needs in order to work. A run outside that stops with an error.

    Attributes:
        min_arms: The fewest arms that it can play.
        max_arms: The most, or None for any number.
        horizon: It must know `step.rounds`.
        max_rounds: The longest run that it can play, or None for any.
        context: It reads `step.context`.
        arm_features: It reads `step.arm_features`.
        observation: It reads `feedback.observation`.
        all_arms: It needs every arm in every round, so it cannot play absent arms or slates.
        probability: It reads `feedback.probability`.
        rewards: The lowest and highest reward that it takes.
        binary: It takes only rewards of exactly 0 or 1.
        instead: The policy that an error suggests for other rewards.
    """

    min_arms: int = 1
    max_arms: int | None = None
    horizon: bool = False
    max_rounds: int | None = None
    context: bool = False
    arm_features: bool = False
    observation: bool = False
    all_arms: bool = False
    probability: bool = False
    rewards: tuple[float, float] = (-math.inf, math.inf)
    binary: bool = False
    instead: str = "GaussianThompson"

    def check_setting(self, name: str, step: Step) -> None:
        """Refuse the problem that `step` shows, if the policy called `name` cannot play it.

        Args:
            name: What the error calls the policy.
            step: The problem before its first round.
        """
        if step.n_arms < self.min_arms:
            raise ValueError(f"{name} needs at least {self.min_arms} arms, not {step.n_arms}")
        if self.max_arms is not None and step.n_arms > self.max_arms:
            raise ValueError(f"{name} takes at most {self.max_arms} arms, not {step.n_arms}")
        if step.rounds is None:
            if self.horizon or self.max_rounds is not None:
                raise ValueError(f"{name} needs to know the number of rounds in advance")
        elif self.max_rounds is not None and step.rounds > self.max_rounds:
            raise ValueError(f"{name} takes at most {self.max_rounds} rounds, not {step.rounds}")
        if self.context and not step.n_features:
            raise ValueError(f"{name} needs a context, as the Linear environment gives")
        if self.arm_features and not step.n_arm_features:
            raise ValueError(f"{name} needs features for each arm, as SharedLinear gives")
        if self.observation and not step.observed:
            raise ValueError(f"{name} needs an observation with each reward, as Budgeted gives")
        if self.all_arms and step.restricted:
            raise ValueError(
                f"{name} needs every arm in every round, so it cannot play slates "
                "or arms that are not always available"
            )

    def finite_range(self) -> tuple[float, float]:
        """Bounds that admit the allowed rewards and no infinity."""
        low, high = (0, 1) if self.binary else self.rewards
        return max(float(low), -sys.float_info.max), min(float(high), sys.float_info.max)

    def refusal(self, name: str, rewards: str) -> ValueError:
        """The error for `rewards`, as text, that the policy called `name` does not take.

        Args:
            name: What the error calls the policy.
            rewards: The rewards that it was offered, as text.
        """
        allowed = "of 0 or 1" if self.binary else "from {:g} to {:g}".format(*self.rewards)
        advice = "" if name == self.instead else f"; try {self.instead}"
        return ValueError(f"{name} takes rewards {allowed}, not {rewards}{advice}")
