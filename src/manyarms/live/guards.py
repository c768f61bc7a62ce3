"""The burn-in and the floor, which `plan` simulates, `analyze` advises and a `Learner` serves."""

from collections.abc import Sequence
from typing import Self

import attrs

from manyarms.core import Policy, Step
from manyarms.core.validation import probability, whole

BURN_IN = 100


@attrs.frozen
class Guards:
    """The split is even until every variant has `burn_in` visitors; then each keeps `floor`."""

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
        if min(step.pulls) < self.burn_in:
            return [1.0 / step.n_arms] * step.n_arms
        return self.floored(policy.probabilities(step))

    def floored(self, chances: Sequence[float]) -> list[float]:
        free = max(1.0 - self.floor * len(chances), 0.0)
        return [self.floor + free * chance for chance in chances]
