"""The burn-in and the floor, which `plan` simulates, `analyze` advises and a `Learner` serves."""

from collections.abc import Sequence
from typing import Self

import attrs

from manyarms.core import Policy, Step, total
from manyarms.core.validation import probability, whole

BURN_IN = 100


@attrs.frozen
class Guards:
    """A variant has an even share until it has had `burn_in` visitors; then it keeps `floor`."""

    floor: float = 0.0
    burn_in: int = 0

    @classmethod
    def checked(cls, n_arms: int, floor: float | None, burn_in: int) -> Self:
        """Unless given, the floor is a fifth of an even share: a leader can always get 80%."""
        floor = 0.2 / n_arms if floor is None else probability("floor", floor)
        if floor * n_arms > 1 + 1e-9:
            raise ValueError(f"with {n_arms} variants, floor is at most 1/{n_arms}, not {floor}")
        return cls(floor, whole()("burn_in", burn_in))

    def split(self, policy: Policy, step: Step) -> Sequence[float]:
        """Each variant's share of the traffic.

        >>> from manyarms.policies import EpsilonGreedy
        >>> guards, greedy = Guards(floor=0.25, burn_in=100), EpsilonGreedy(0)
        >>> guards.split(greedy, Step.from_counts(pulls=[199, 1], totals=[50, 0]))
        [0.5, 0.5]
        >>> guards.split(greedy, Step.from_counts(pulls=[100, 100], totals=[50, 0]))
        [0.75, 0.25]
        """
        return self.shares(policy.probabilities(step), step.pulls)

    def shares(self, chances: Sequence[float], visitors: Sequence[float]) -> list[float]:
        """The split, from a policy's `chances` and the `visitors` that each variant has had.

        >>> Guards(floor=0.125, burn_in=100).shares([0.5, 0.0, 0.0, 0.5], [900, 900, 900, 60])
        [0.5, 0.125, 0.125, 0.25]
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

    def floored(self, chances: Sequence[float]) -> list[float]:
        free = max(1.0 - self.floor * len(chances), 0.0)
        return [self.floor + free * chance for chance in chances]
