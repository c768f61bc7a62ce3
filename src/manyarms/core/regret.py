"""Pseudo-regret: what the choices lost, judged by the true means."""

import math

import attrs

from manyarms.core.environment import Environment
from manyarms.core.step import Step
from manyarms.core.validation import state


@attrs.define
class Regret:
    """Adds up each pull's gap to the best arm, and counts the pulls with no gap."""

    total: float = 0.0
    optimal: int = 0
    gaps: list[float] = state(list)

    def survey(self, environment: Environment) -> None:
        """Measure every arm's gap as it is now."""
        gaps, best = self.gaps, -math.inf
        for arm in range(len(gaps)):
            gaps[arm] = mean = float(environment.mean(arm))
            if not math.isfinite(mean):
                raise ValueError(f"the mean of arm {arm} must be finite, not {mean}")
            best = max(best, mean)
        for arm in range(len(gaps)):
            gaps[arm] = best - gaps[arm]

    def add(self, arm: int, pulls: int) -> None:
        self.total += pulls * self.gaps[arm]
        self.optimal += pulls if self.gaps[arm] == 0.0 else 0

    def recount(self, step: Step) -> None:
        """While the gaps never change, the counts say it all."""
        self.total, self.optimal = 0.0, 0
        for arm in range(step.n_arms):
            self.add(arm, step.pulls[arm] + step.pending[arm])
