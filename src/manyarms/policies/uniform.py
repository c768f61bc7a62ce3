"""Uniform play."""

from random import Random

import attrs

from manyarms.core import Policy, Step


@attrs.define
class Uniform(Policy):
    """Pulls every arm with the same chance, as an A/B test does.

    >>> Uniform().probabilities(Step.from_counts(pulls=[10, 10], totals=[1, 9]))
    [0.5, 0.5]
    """

    counts_only = True

    def select(self, step: Step, rng: Random) -> int:
        return step.random_arm(rng)

    def probabilities(self, step: Step) -> list[float]:
        return [1.0 / step.n_available if there else 0.0 for there in step.available]
