"""The Gittins index."""

from typing import Any

import attrs

from manyarms.core import Needs, Step, number, parameter, state
from manyarms.policies.families import IndexPolicy
from manyarms.policies.maths.induction import GITTINS_PULLS, gittins_table
from manyarms.policies.priors import prior_count
from manyarms.policies.scores import times_chosen


@attrs.define
class Gittins(IndexPolicy):
    """The highest Gittins index, which is optimal when later wins count less by `discount`.

    Indices up to 200 pulls are solved in advance. Beyond that, an index's lead over the posterior
    mean is extrapolated from the last row. Up to a discount of 0.99, indices are within 0.0005 of
    exact. Pending pulls count as if they had paid the posterior mean.

    >>> policy, step = Gittins(discount=0.8), Step.from_counts(pulls=[3], totals=[2])
    >>> policy.prepare(step)
    >>> round(policy.index(step, 0), 3)
    0.671

    Gittins (1979), Bandit processes and dynamic allocation indices; by calibration against a sure
    payment.

    Args:
        discount: What a win one round later is worth, at most 0.999.
        alpha: The prior's wins, for every arm.
        beta: The prior's losses.
    """

    needs = Needs(binary=True)
    counts_only = True

    discount: float = parameter(number(0, 0.999), 0.99)
    alpha: float = parameter(prior_count, 1.0)
    beta: float = parameter(prior_count, 1.0)
    _table: Any = state(None)

    def prepare(self, step: Step) -> None:
        self._table = gittins_table(self.discount, self.alpha, self.beta)

    def index(self, step: Step, arm: int) -> float:
        pulls, wins = times_chosen(step, arm), step.totals[arm]
        if pulls <= GITTINS_PULLS and not step.pending[arm]:
            return float(self._table[pulls][int(wins)])
        prior, nearest = self.alpha + self.beta, min(pulls, GITTINS_PULLS)
        mean = (self.alpha + wins) / (prior + step.pulls[arm])
        # Interpolate between the cells of the nearest row whose means lie on either side.
        position = max(0.0, min(mean * (prior + nearest) - self.alpha, float(nearest)))
        cell, row = min(int(position), nearest - 1), self._table[nearest]
        near = (self.alpha + position) / (prior + nearest)
        lead = float(row[cell] + (position - cell) * (row[cell + 1] - row[cell])) - near
        lead *= min(mean / near, (1.0 - mean) / (1.0 - near))  # below 1 only past the row's ends
        lag = 0.1 / (1.0 - self.discount)  # fitted to exact indices; the lead falls as 1 / pulls
        return mean + lead * (prior + nearest + lag) / (prior + pulls + lag)

    def indices(self, step: Step) -> list[float]:
        return [self.index(step, arm) for arm in range(step.n_arms)]
