"""The checks on what plug-ins answer: arms, probabilities, rewards and features.

The loop, `Learner` and `check_policy` all use these, so they accept and refuse the same things.
"""

import math
import operator
from collections.abc import Sequence
from typing import Any, Self

import attrs

from manyarms.core.choice import among_available
from manyarms.core.environment import Environment
from manyarms.core.needs import Needs
from manyarms.core.policy import Policy
from manyarms.core.step import Step


def checked_arm(policy: Policy, choice: Any, step: Step) -> int:
    """The arm that a policy chose, as an `int`, if it exists and is available.

    Args:
        policy: The policy, to name in the error.
        choice: What its `select` or `recommend` returned.
        step: The step that it chose in.
    """
    try:
        arm = operator.index(choice)
    except TypeError:
        arm = -1
    if not 0 <= arm < step.n_arms:
        raise _invalid_arm(policy, choice, step.n_arms)
    if step.restricted and not step.available[arm]:
        raise _absent_arm(policy, f"chose arm {arm}", step)
    return arm


def is_available(environment: Environment, arm: int) -> bool:
    """The environment's answer. A list of arms would pass for yes, and a missing one for no."""
    answer = environment.available(arm)
    try:
        return bool(answer > 0)
    except (TypeError, ValueError):
        name = type(environment).__name__
        raise TypeError(f"{name}.available({arm}) must be True or False, not {answer!r}") from None


def probabilities_of(policy: Policy, step: Step) -> Sequence[float]:
    """The chance that a policy's `select` returns each arm, which is 0 for an absent arm.

    Args:
        policy: A policy that has `probabilities`.
        step: The step to ask about.
    """
    return checked_chances(policy, policy.probabilities(step), step)


def checked_chances(policy: Policy, chances: Sequence[float], step: Step) -> Sequence[float]:
    """What `probabilities_of` gives, when the `policy` has already answered with `chances`.

    Args:
        policy: The policy, to name in the error.
        chances: What its `probabilities` returned.
        step: The step that it was asked about.
    """
    if len(chances) != step.n_arms:
        raise ValueError(f"there must be {step.n_arms} probabilities, not {chances}")
    if step.restricted:
        if policy.draws_from_probabilities:
            return among_available(chances, step)
        for arm in range(step.n_arms):
            if chances[arm] != 0 and not step.available[arm]:
                raise _absent_arm(policy, f"gave a chance of {chances[arm]} to arm {arm}", step)
    return chances


def checked_features(name: str, features: Any, size: int) -> tuple[float, ...]:
    """A copy of some features, so that a policy which keeps them finds them unchanged.

    Args:
        name: What to call them in the error, such as "the context".
        features: A sequence of finite numbers.
        size: How many there must be.
    """
    if len(features) != size:
        raise ValueError(f"n_features is {size}, but {name} is {features}")
    copy = tuple(float(features[feature]) for feature in range(size))
    for feature in range(size):
        if not math.isfinite(copy[feature]):
            raise ValueError(f"{name} must be finite, not {features}")
    return copy


@attrs.frozen
class RewardCheck:
    """Holds rewards to the range that a policy's `needs` declare.

    Attributes:
        name: The policy's name, for the error.
        needs: Its needs.
        lowest: The lowest reward that it takes.
        highest: The highest.
        binary: Whether it takes only 0 and 1.
    """

    name: str
    needs: Needs
    lowest: float
    highest: float
    binary: bool

    @classmethod
    def of(cls, policy: Policy) -> Self:
        """The check for this `policy`."""
        needs = policy.needs
        return cls(type(policy).__name__, needs, *needs.finite_range(), needs.binary)

    def checked(self, paid: Any) -> float:
        """The reward `paid` as a float, if the policy takes it."""
        try:
            finite = math.isfinite(paid)  # `float` alone would take the text "1"
        except (TypeError, OverflowError):
            raise TypeError(f"a reward must be a number, not {paid!r}") from None
        reward = float(paid)
        if self.lowest <= reward <= self.highest and not (self.binary and 0.0 < reward < 1.0):
            return reward
        if not finite:
            raise ValueError(f"a reward must be finite, not {reward}")
        raise self.needs.refusal(self.name, f"{paid}")


def _invalid_arm(policy: Policy, choice: object, n_arms: int) -> Exception:
    error = ValueError if hasattr(choice, "__index__") else TypeError
    name = type(policy).__name__
    return error(f"{name} chose {choice!r}, but an arm is a whole number from 0 to {n_arms - 1}")


def _absent_arm(policy: Policy, deed: str, step: Step) -> ValueError:
    why = "is not available or is already in the slate" if step.place else "is not available"
    return ValueError(
        f"{type(policy).__name__} {deed}, which {why} in round {step.t}. "
        "A policy must choose among the arms for which step.available[arm] is true"
    )
