"""Environments whose means move. Regret is measured against the best arm of each round."""

import math
from collections.abc import Iterable
from itertools import islice
from random import Random
from typing import Any

import attrs

from manyarms.core import (
    MAX_ARMS,
    MAX_NUMBERS,
    Environment,
    optional,
    parameter,
    per_arm,
    probability,
    state,
    variates,
    whole,
)
from manyarms.environments.parameters import amount, size


@attrs.define(kw_only=True)
class _Changing(Environment):
    """Pays 1 or 0 at the current means; or, given `std`, those means plus normal noise."""

    std: float | None = parameter(optional(size), None)
    _current: list[float] = state(list)

    @property
    def n_arms(self) -> int:
        return len(self._current)

    @property
    def reward_range(self) -> tuple[float, float]:
        return (0.0, 1.0) if self.std is None else (-math.inf, math.inf)

    def pull(self, arm: int, rng: Random) -> float:
        if self.std is None:
            return 1.0 if rng.random() < self._current[arm] else 0.0
        return self._current[arm] + self.std * variates.normal(rng)

    def mean(self, arm: int) -> float:
        return self._current[arm]

    def _check_means(self, name: str, means: list[float]) -> None:
        if self.std is None:
            per_arm(probability)(f"without std, {name}", means)


def _rounds(name: str, values: Any) -> list[int]:
    listed = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    rounds = [whole(1)(name, value) for value in islice(listed, MAX_ARMS)]
    whole(0, MAX_ARMS - 1)(f"the number of {name}", len(rounds))
    if rounds != sorted(set(rounds)):
        raise ValueError(f"{name} must rise, not {rounds}")
    return rounds


@attrs.define
class Abrupt(_Changing):
    """The means jump to the next row of `means` at each round listed in `changes`.

    >>> arms = Abrupt([[0.9, 0.1], [0.1, 0.9]], changes=[500])
    >>> arms.advance(500, Random(0))
    >>> arms.mean(0)
    0.1

    Attributes:
        means: One row of the arms' means to start with, and one more for each change.
        changes: The rounds at which the next row takes over, rising.
        std: If given, rewards are normal with this standard deviation, in place of 1 or 0.
    """

    means: list[list[float]] = parameter(per_arm(per_arm(amount)))
    changes: list[int] = parameter(_rounds)
    _row: int = state(0)

    def __attrs_post_init__(self) -> None:
        rows = len(self.changes) + 1
        if len(self.means) != rows:
            raise ValueError(f"means needs {rows} rows for these changes, not {len(self.means)}")
        self._current = self.means[0].copy()
        for row, means in enumerate(self.means):
            self._check_means(f"means[{row}]", means)
            if len(means) != self.n_arms:
                raise ValueError(f"means[{row}] must have {self.n_arms} arms, not {len(means)}")

    def reset(self, rng: Random) -> None:
        self._row, self._current = 0, self.means[0].copy()

    def advance(self, t: int, rng: Random) -> None:
        while self._row < len(self.changes) and t >= self.changes[self._row]:
            self._row += 1
            self._current = self.means[self._row].copy()


@attrs.define
class Drifting(_Changing):
    """Each mean starts at `means[a]` and takes a normal step of size `drift` after every round.

    Rewards are 1 or 0, and the means bounce off 0 and 1. When `std` is given, rewards are normal
    and the means roam freely.

    >>> arms = Drifting([0.5, 0.5], drift=0.01)
    >>> arms.advance(1, Random(0))
    >>> 0 < abs(arms.mean(0) - 0.5) < 0.05
    True

    Sutton and Barto (2018), Reinforcement Learning, exercise 2.5.

    Attributes:
        means: Each arm's mean in the first round.
        drift: The standard deviation of one round's step.
        std: If given, rewards are normal with this standard deviation, in place of 1 or 0.
    """

    means: list[float] = parameter(per_arm(amount))
    drift: float = parameter(size, 0.01)

    def __attrs_post_init__(self) -> None:
        self._check_means("means", self.means)
        self._current = self.means.copy()

    def reset(self, rng: Random) -> None:
        self._current = self.means.copy()

    def advance(self, t: int, rng: Random) -> None:
        if t == 0:
            return
        for arm in range(self.n_arms):
            mean = self._current[arm] + self.drift * variates.normal(rng)
            if self.std is None and not 0.0 <= mean <= 1.0:
                mean = 1.0 - abs(1.0 - abs(mean) % 2.0)
            self._current[arm] = mean


def _cycles(name: str, factors: Any) -> list[list[float]]:
    """One list of daily factors for all arms, or one for each."""
    items = per_arm(lambda _, item: item)(name, factors)
    if isinstance(items[0], Iterable):
        return per_arm(per_arm(size))(name, items)
    return [per_arm(size)(name, items)]


@attrs.define
class Seasonal(_Changing):
    """A weekly cycle: each day, the means are `means` times that day's entry of `factors`.

    >>> arms = Seasonal([0.5, 0.25], rounds_per_day=100)
    >>> arms.advance(500, Random(0))  # the weekend begins
    >>> arms.mean(0), arms.mean(1)
    (0.35, 0.175)

    Attributes:
        means: Each arm's mean on a day whose factor is 1.
        rounds_per_day: How long a day lasts.
        factors: A factor for each day of the cycle: one list for all arms, or one for each.
        std: If given, rewards are normal with this standard deviation, in place of 1 or 0.
    """

    means: list[float] = parameter(per_arm(amount))
    rounds_per_day: int = parameter(whole(1), 1000)
    factors: list[list[float]] = parameter(_cycles, (1, 1, 1, 1, 1, 0.7, 0.7))
    _day: int = state(0)

    def __attrs_post_init__(self) -> None:
        if len(self.factors) not in (1, len(self.means)):
            arms, lists = len(self.means), len(self.factors)
            raise ValueError(f"factors must be one list or {arms}, one per arm, not {lists}")
        days = {len(cycle) for cycle in self.factors}
        if len(days) > 1:
            raise ValueError(f"factors must cover the same days for every arm, not {sorted(days)}")
        whole(1, MAX_NUMBERS)("arms times days", len(self.means) * len(self.factors[0]))
        for day in range(days.pop()):
            if self.std is None and not 0.0 <= min(on := self._means_on(day)) <= max(on) <= 1.0:
                self._check_means(f"on day {day}, means", on)
        self._current = self._means_on(0)

    def advance(self, t: int, rng: Random) -> None:
        day = t // self.rounds_per_day
        if day != self._day:
            self._day, self._current = day, self._means_on(day % len(self.factors[0]))

    def _means_on(self, day: int) -> list[float]:
        factors = self.factors
        return [mean * factors[arm % len(factors)][day] for arm, mean in enumerate(self.means)]
