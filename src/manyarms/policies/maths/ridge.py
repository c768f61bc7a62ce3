"""Ridge regression, one observation at a time."""

import math
from collections.abc import Sequence
from random import Random
from typing import Any, Self

import attrs

from manyarms.core import dot, variates


@attrs.define
class Ridge:
    """A linear model of the reward.

    The covariance of the weights, the inverse of `ridge * I + sum of x x'`, is kept as `U D U'`,
    with `U` unit upper triangular and `D` diagonal. Updating these factors (Bierman, 1977) stays
    accurate when features differ in size by many powers of ten. Updating the inverse does not.

    >>> model = Ridge.empty(n_features=2, ridge=1.0)
    >>> model.update([1.0, 0.0], 3.0)
    >>> model.mean([1.0, 0.0]), model.variance([1.0, 0.0])
    (1.5, 0.5)
    """

    compile_for = ("size",)

    size: int
    weights: list[float]
    columns: list[list[float]]  # of U, zeros included: loops of one length are quicker
    diagonal: list[float]  # of D

    @classmethod
    def empty(cls, n_features: int, ridge: float) -> Self:
        columns = [[0.0] * j + [1.0] + [0.0] * (n_features - j - 1) for j in range(n_features)]
        return cls(n_features, [0.0] * n_features, columns, [1.0 / ridge] * n_features)

    def mean(self, x: Sequence[float]) -> float:
        return dot(self.weights, x, self.size)

    def variance(self, x: Sequence[float]) -> float:
        """The variance of `mean(x)`, in units of the noise's."""
        variance = 0.0
        for j in range(self.size):
            part = dot(self.columns[j], x, self.size)
            variance += self.diagonal[j] * part * part
        return variance

    def largest_variance(self) -> float:
        """A ceiling on `variance(x)` for every `x` of length 1, by Gershgorin's theorem."""
        rows = [0.0] * self.size  # the row sums of |U| D |U|'
        for j in range(self.size):
            column, length = self.columns[j], 0.0
            for i in range(self.size):
                length += abs(column[i])
            for i in range(self.size):
                rows[i] += abs(column[i]) * (self.diagonal[j] * length)
        return max(rows)

    def draw_weights(self, spread: float, rng: Random) -> list[float]:
        """Weights drawn from the posterior, when the noise has standard deviation `spread`."""
        drawn = self.weights.copy()
        for j in range(self.size):
            column, move = self.columns[j], spread * math.sqrt(self.diagonal[j])
            move *= variates.normal(rng)
            for i in range(self.size):
                drawn[i] += column[i] * move
        return drawn

    def update(self, x: Sequence[float], reward: float) -> None:
        self.correct(x, reward - self.mean(x), 1.0)

    def correct(self, x: Sequence[float], slope: float, curvature: float) -> None:
        """A Newton step on a log-likelihood that has this `slope` and `curvature` at `mean(x)`."""
        gain = [0.0] * self.size  # becomes the old covariance times x
        growth, damping = 1.0, 1.0  # become 1 + curvature * variance(x), and its reciprocal
        for j in range(self.size):
            column = self.columns[j]
            part = dot(column, x, self.size)
            share, tilt = self.diagonal[j] * part, curvature * part * damping
            before, growth = growth, growth + curvature * part * share
            damping = 1.0 / growth
            self.diagonal[j] *= before * damping
            for i in range(self.size):
                entry = column[i]
                column[i] = entry - gain[i] * tilt
                gain[i] += entry * share
        for i in range(self.size):
            self.weights[i] += gain[i] * (damping * slope)

    @staticmethod
    def upgraded(fields: dict[str, Any]) -> dict[str, Any]:
        """Today's fields for those in a version 1 `Learner` file, which has the whole inverse."""
        size, rest = fields["size"], [list(row) for row in fields["inverse"]]
        model = Ridge.empty(size, 1.0)
        model.weights, columns = fields["weights"], model.columns
        for j in reversed(range(size)):
            model.diagonal[j] = pivot = max(rest[j][j], 0.0)  # rounding may have left it below 0
            columns[j][:j] = [rest[i][j] / pivot if pivot else 0.0 for i in range(j)]
            for i in range(j):
                for k in range(j):
                    rest[i][k] -= columns[j][i] * pivot * columns[j][k]
        return attrs.asdict(model)
