"""Ridge regression, one observation at a time, and the base of the policies built on it."""

from collections.abc import Sequence
from typing import Self

import attrs

from manyarms.core import Feedback, Needs, Policy, Step
from manyarms.core.arithmetic import dot
from manyarms.core.validation import parameter, positive, state


@attrs.define
class Ridge:
    """One arm's linear model of the reward.

    >>> model = Ridge.empty(n_features=2, ridge=1.0)
    >>> model.update([1.0, 0.0], 3.0)
    >>> model.mean([1.0, 0.0]), model.variance([1.0, 0.0])
    (1.5, 0.5)
    """

    size: int
    weights: list[float]
    inverse: list[list[float]]  # of ridge * I + the sum of x x'

    @classmethod
    def empty(cls, n_features: int, ridge: float) -> Self:
        size = range(n_features)
        inverse = [[float(i == j) / ridge for j in size] for i in size]
        return cls(n_features, [0.0] * n_features, inverse)

    def mean(self, x: Sequence[float]) -> float:
        return dot(self.weights, x, self.size)

    def variance(self, x: Sequence[float]) -> float:
        """The variance of `mean(x)`, in units of the noise's."""
        return max(dot(self._gain(x), x, self.size), 0.0)

    def update(self, x: Sequence[float], reward: float) -> None:
        self.correct(x, reward - self.mean(x), 1.0)

    def correct(self, x: Sequence[float], slope: float, curvature: float) -> None:
        """A Newton step on a log-likelihood of `mean(x)`, by the Sherman-Morrison formula."""
        gain = self._gain(x)
        damping = 1.0 / (1.0 + curvature * max(dot(gain, x, self.size), 0.0))
        for i in range(self.size):
            self.weights[i] += gain[i] * (damping * slope)
        for i in range(self.size):
            row = self.inverse[i]
            for j in range(self.size):
                # In this order, the matrix stays exactly symmetric.
                row[j] -= gain[i] * gain[j] * (curvature * damping)

    def _gain(self, x: Sequence[float]) -> list[float]:
        """`inverse` times x, a row at a time: being symmetric, it needs no sum across a row."""
        gain = [0.0] * self.size
        for i in range(self.size):
            row, share = self.inverse[i], x[i]
            for j in range(self.size):
                gain[j] += row[j] * share
        return gain


@attrs.define(kw_only=True)
class RidgePolicy(Policy):
    """Fits a separate `Ridge` to each arm. An intercept takes a constant feature."""

    needs = Needs(context=True)
    starts_from_counts = False

    ridge: float = parameter(positive, 1.0)
    models: list[Ridge] = state(list)

    def reset(self, step: Step) -> None:
        self.models = [Ridge.empty(step.n_features, self.ridge) for _ in range(step.n_arms)]

    def update(self, step: Step, feedback: Feedback) -> None:
        assert feedback.context is not None
        self.models[feedback.arm].update(feedback.context, feedback.reward)

    def predictions(self, step: Step) -> list[float]:
        """Every arm's estimated reward in the current context."""
        assert step.context is not None
        return [model.mean(step.context) for model in self.models]
