"""The burn-in and the floor, which `plan` simulates, `analyze` advises and a `Learner` serves."""

from collections.abc import Sequence
from random import Random
from typing import Self

import attrs

from manyarms.core import (
    Policy,
    Step,
    checked_arm,
    draw,
    probabilities_of,
    probability,
    provides,
    total,
    whole,
)

BURN_IN = 100


@attrs.frozen
class Guards:
    """A variant has an even share until it has had `burn_in` visitors; then it keeps `floor`.

    Attributes:
        floor: The least share of traffic that a variant gets.
        burn_in: A number of visitors whose outcomes are known.
    """

    floor: float = 0.0
    burn_in: int = 0

    @classmethod
    def checked(cls, n_arms: int, floor: float | None, burn_in: int) -> Self:
        """The guards that a user asked for.

        Args:
            n_arms: The number of variants.
            floor: With None, a fifth of an even share: a leader can always get 80%.
            burn_in: A number of visitors.
        """
        floor = 0.2 / n_arms if floor is None else probability("floor", floor)
        if floor * n_arms > 1 + 1e-9:
            raise ValueError(f"with {n_arms} variants, floor is at most 1/{n_arms}, not {floor}")
        return cls(floor, whole()("burn_in", burn_in))

    def split(self, policy: Policy, step: Step) -> Sequence[float]:
        """Each variant's share of the traffic, under this `policy` and at this `step`.

        >>> from manyarms.policies import EpsilonGreedy
        >>> guards, greedy = Guards(floor=0.25, burn_in=100), EpsilonGreedy(0)
        >>> guards.split(greedy, Step.from_counts(pulls=[199, 1], totals=[50, 0]))
        [0.5, 0.5]
        >>> guards.split(greedy, Step.from_counts(pulls=[100, 100], totals=[50, 0]))
        [0.75, 0.25]

        Args:
            policy: The policy whose choices are limited.
            step: What is known now.
        """
        chances = probabilities_of(policy, step)
        if not step.restricted:
            return self.shares(chances, step.pulls)
        arms, split = step.available_arms(), [0.0] * step.n_arms
        shares = self.shares([chances[arm] for arm in arms], [step.pulls[arm] for arm in arms])
        for place in range(len(arms)):
            split[arms[place]] = shares[place]
        return split

    def select(self, policy: Policy, step: Step, rng: Random) -> int:
        """One visitor's variant, drawn with `rng` from the `split` of this `policy` and `step`.

        Args:
            policy: The policy whose choices are limited.
            step: What is known now.
            rng: The generator to draw from.
        """
        tried = [step.pulls[arm] >= self.burn_in for arm in step.available_arms()]
        if any(tried) and not all(tried) and provides(policy, "probabilities"):
            return draw(self.split(policy, step), rng)
        arm = step.random_arm(rng)
        if step.pulls[arm] < self.burn_in or rng.random() < self.floor * step.n_available:
            return arm
        wanted = checked_arm(policy, policy.select(step, rng), step)
        return wanted if step.pulls[wanted] >= self.burn_in else arm

    def shares(self, chances: Sequence[float], visitors: Sequence[float]) -> list[float]:
        """The split, from a policy's `chances` and the `visitors` that each variant has had.

        >>> Guards(floor=0.125, burn_in=100).shares([0.5, 0.0, 0.0, 0.5], [900, 900, 900, 60])
        [0.5, 0.125, 0.125, 0.25]

        Args:
            chances: The chance that the policy gives each variant.
            visitors: For each variant, the visitors whose outcomes are known.
        """
        n_arms = len(chances)
        tried = [arm for arm in range(n_arms) if visitors[arm] >= self.burn_in]
        free = len(tried) * max(1.0 / n_arms - self.floor, 0.0)
        wanted = total([chances[arm] for arm in tried])
        shares = [1.0 / n_arms] * n_arms
        if wanted > 0.0:
            for arm in tried:
                shares[arm] = self.floor + free * chances[arm] / wanted
        return shares
