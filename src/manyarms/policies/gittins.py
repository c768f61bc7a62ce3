"""The Gittins index."""

from functools import lru_cache
from typing import Any

import attrs

from manyarms.core import Needs, Step
from manyarms.core.validation import number, parameter, state
from manyarms.engine import constant
from manyarms.policies.families import IndexPolicy
from manyarms.policies.thompson import prior_count

_PULLS = 200  # the table goes this far
_PAYMENTS = 512


@attrs.define
class Gittins(IndexPolicy):
    """The highest Gittins index, which is optimal when later wins count less by `discount`.

    The prior is Beta(`alpha`, `beta`). Indices up to 200 pulls are solved in advance. Beyond that,
    an index's lead over the posterior mean is extrapolated from the last row. Up to a discount of
    0.99, indices are within 0.0005 of exact.

    >>> policy, step = Gittins(discount=0.8), Step.from_counts(pulls=[3], totals=[2])
    >>> policy.prepare(step)
    >>> round(policy.index(step, 0), 3)
    0.671

    Gittins (1979), Bandit processes and dynamic allocation indices; by calibration against a sure
    payment.
    """

    needs = Needs(binary=True)
    counts_only = True

    discount: float = parameter(number(0, 0.999), 0.99)
    alpha: float = parameter(prior_count, 1.0)
    beta: float = parameter(prior_count, 1.0)
    _table: Any = state(None)

    def prepare(self, step: Step) -> None:
        self._table = _solve(self.discount, self.alpha, self.beta)

    def index(self, step: Step, arm: int) -> float:
        pulls, wins = step.pulls[arm], step.totals[arm]
        if pulls <= _PULLS:
            return float(self._table[pulls][int(wins)])
        size, last_size = self.alpha + self.beta + pulls, self.alpha + self.beta + _PULLS
        mean = (self.alpha + wins) / size
        # Interpolate between the cells of the last row whose means lie on either side.
        position = max(0.0, min(mean * last_size - self.alpha, float(_PULLS)))
        cell, row = min(int(position), _PULLS - 1), self._table[_PULLS]
        near = (self.alpha + position) / last_size
        lead = float(row[cell] + (position - cell) * (row[cell + 1] - row[cell])) - near
        lead *= min(mean / near, (1.0 - mean) / (1.0 - near))  # below 1 only past the row's ends
        lag = 0.1 / (1.0 - self.discount)  # fitted to exact indices; the lead falls as 1 / size
        return mean + lead * (last_size + lag) / (size + lag)

    def indices(self, step: Step) -> list[float]:
        return [self.index(step, arm) for arm in range(step.n_arms)]


@lru_cache(maxsize=16)
def _solve(discount: float, alpha: float, beta: float) -> Any:
    """The index by pulls and wins: the sure payment that is as good as playing on."""
    import numpy as np

    grid = np.linspace(0.0, 1.0, _PAYMENTS)
    payments = grid * grid * (3.0 - 2.0 * grid)  # closer together near 0 and 1, as indices are
    table = np.zeros((_PULLS + 1, _PULLS + 1))
    depth = _PULLS + int(3.0 / (1.0 - discount))
    # gain[wins, payment]: what one more pull, then the best play, earns over taking the payment.
    gain = None
    for pulls in reversed(range(depth + 1)):
        mean = (alpha + np.arange(pulls + 1)[:, None]) / (alpha + beta + pulls)
        if gain is None:  # so far ahead that the rate is taken as known
            gain = (mean - payments) / (1.0 - discount)
        else:
            value = np.maximum(gain, 0.0)
            gain = mean - payments + discount * (value[:-1] + mean * (value[1:] - value[:-1]))
        if pulls <= _PULLS:
            table[pulls, : pulls + 1] = [np.interp(0.0, -row, payments) for row in gain]
    return constant(table)
