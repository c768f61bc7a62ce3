"""Pseudo-regret: what the choices lost, judged by the true means."""

import math

import attrs

from manyarms.core.environment import Environment
from manyarms.core.step import Step
from manyarms.core.validation import state

# The best slate in another order may differ from it by this share, through rounding alone.
_ROUNDING = 1e-12


@attrs.define
class Regret:
    """Adds up each round's gap to the best choice on offer, and counts the rounds with no gap."""

    moving: bool  # the means may change from round to round
    changing_arms: bool  # so may the arms that are available
    total: float = 0.0
    optimal: int = 0
    _means: list[float] = state(list)
    _best: float = state(0.0)  # of the means
    _best_slate: float = state(0.0)

    def start(self, environment: Environment, step: Step) -> None:
        self._means = [0.0] * step.n_arms
        if not self.moving:
            self.survey(environment, step)
            if step.restricted:
                self._best_slate = environment.slate_mean(self._highest(step, step.slate))

    def survey(self, environment: Environment, step: Step) -> None:
        """Read the mean of every available arm as it is now."""
        best = -math.inf
        for arm in range(step.n_arms):
            if not self.changing_arms or step.available[arm]:
                self._means[arm] = mean = float(environment.mean(arm))
                if not math.isfinite(mean):
                    raise ValueError(f"the mean of arm {arm} must be finite, not {mean}")
                best = max(best, mean)
        self._best = best

    def gap(self, arm: int) -> float:
        return self._best - self._means[arm]

    def add_arm(self, environment: Environment, step: Step, arm: int) -> None:
        """Count a round of one pull, under moving means."""
        self.survey(environment, step)
        self._add(self.gap(arm), 1)

    def add_slate(self, environment: Environment, step: Step, slate: list[int]) -> None:
        """Count a round against the best slate of available arms. An empty one loses nothing."""
        if not slate:
            self._add(0.0, 1)
            return
        if self.moving:
            self.survey(environment, step)
        if self.moving or self.changing_arms:
            self._best_slate = environment.slate_mean(self._highest(step, len(slate)))
        gap = float(self._best_slate - environment.slate_mean([self._means[arm] for arm in slate]))
        rounding = _ROUNDING * abs(self._best_slate)
        if not -rounding <= gap < math.inf:
            raise ValueError(
                "slate_mean must be finite, and highest for the highest means in falling order: "
                f"it gives those {self._best_slate}, and the slate {slate} {self._best_slate - gap}"
            )
        self._add(gap if gap > rounding else 0.0, 1)

    def recount(self, step: Step) -> None:
        """With one pull a round and gaps that never change, the counts say it all."""
        if not self.moving and not step.restricted:
            self.total, self.optimal = 0.0, 0
            for arm in range(step.n_arms):
                self._add(self.gap(arm), step.pulls[arm] + step.pending[arm])

    def _add(self, gap: float, rounds: int) -> None:
        self.total += rounds * gap
        self.optimal += rounds if gap == 0.0 else 0

    def _highest(self, step: Step, count: int) -> list[float]:
        """The `count` highest means among the available arms, in falling order."""
        highest = [-math.inf] * count
        for arm, mean in enumerate(self._means):
            if step.available[arm] and mean > highest[-1]:
                place = count - 1
                while place and highest[place - 1] < mean:
                    highest[place] = highest[place - 1]
                    place -= 1
                highest[place] = mean
        return highest
