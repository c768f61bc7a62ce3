"""What every design is up against, and what a simulated test has seen so far."""

from collections.abc import Callable
from typing import Any, Self

import attrs
import numpy as np

from manyarms.abtest.analysis.adjusted import AdjustedCounts
from manyarms.abtest.analysis.evidence import Evidence
from manyarms.abtest.planning import sampling
from manyarms.abtest.planning.beliefs import Beliefs
from manyarms.core import Step
from manyarms.stats import Floats


@attrs.frozen(eq=False, kw_only=True)
class Setting:
    """The traffic, and the truth in each simulated test.

    Attributes:
        rates: The true rates of wins, as variant x test.
        days: The longest that a test may run.
        horizon: The days that the choice matters for, from the start of the test.
        delay: The days until a day's results are known.
        key: Of the random streams.
        progress: Is told of each further share of one design that is done.
    """

    beliefs: Beliefs
    rates: Floats
    visitors_per_day: int
    days: int
    horizon: int
    delay: int = 0
    key: tuple[int, int]
    engine: str = "auto"
    progress: Callable[[float], None] = lambda share: None

    @property
    def visitors(self) -> int:
        return self.visitors_per_day * self.days

    def generator(self) -> np.random.RandomState:
        return sampling.generator(*self.key, 1)

    def first_step(self) -> Step:
        step = Step.from_counts(self.beliefs.visitors.tolist(), self.beliefs.wins.tolist())
        step.rounds = step.t + self.visitors
        return step


@attrs.frozen(eq=False)
class Known:
    """The results that have come in. The last axis holds separate tests."""

    evidence: Evidence
    visitors: Floats
    wins: Floats
    sums: Floats  # of the metric

    @classmethod
    def of_day(cls, visitors: Floats, wins: Floats, beliefs: Beliefs) -> Self:
        metric = beliefs.metric(visitors, wins)
        return cls(Evidence.of_each(visitors, metric), visitors, wins, metric.sums)

    def __add__(self, other: Self) -> Self:
        evidence = self.evidence.with_sums(self.evidence.sums + other.evidence.sums)
        totals = self.visitors + other.visitors, self.wins + other.wins, self.sums + other.sums
        return type(self)(evidence, *totals)

    def only(self, tests: Any) -> Self:
        arrays = self.evidence.sums, self.visitors, self.wins, self.sums
        sums, *totals = (each.compress(tests, axis=-1) for each in arrays)
        return type(self)(self.evidence.with_sums(sums), *totals)

    def after(self, past: Beliefs) -> Self:
        """With the past counts as one more day."""
        if not past.visitors.any():
            return self
        return self + self.of_day(past.visitors[:, None], past.wins[:, None], past)

    def adjusted(self, sign: int) -> AdjustedCounts:
        return AdjustedCounts.of(self.evidence, self.visitors, self.sums, sign)
