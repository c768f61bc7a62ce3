"""A labelled data set as a bandit."""

from random import Random
from typing import TYPE_CHECKING, Any

import attrs

from manyarms.core import Environment, one_of, parameter, state
from manyarms.engine import constant
from manyarms.environments.parameters import matrix

if TYPE_CHECKING:
    from numpy.typing import NDArray


def _arms_of(name: str, labels: Any) -> "NDArray[Any]":
    """Each label's position among the distinct labels, sorted."""
    import numpy as np
    import pandas as pd

    column = np.asarray(labels, dtype=object)
    if column.ndim != 1:
        raise ValueError(f"{name} must be one value per row, not of the shape {column.shape}")
    arms, _ = pd.factorize(column, sort=True)
    if (arms < 0).any():
        raise ValueError(f"{name}[{arms.argmin()}] is missing")
    return constant(arms, int)


@attrs.define(eq=False)
class Classification(Environment):
    """Shows one row of `features` each round, and pays 1 for choosing its label.

    The arms are the distinct `labels` in sorted order, and regret is the number of mistakes. A run
    meets each row once, in a random order, and then ends. With `replace`, rows are drawn for ever.

    >>> Classification([[0.1, 1], [0.9, 1], [0.2, 1]], labels=["cat", "dog", "cat"]).n_arms
    2

    Attributes:
        features: One row of numbers for each example: nested lists, an array or a data frame.
        labels: Each row's class.
        replace: Draw rows with replacement, so that a run can have any length.
    """

    features: "NDArray[Any]" = parameter(matrix)
    labels: "NDArray[Any]" = parameter(_arms_of)
    replace: bool = parameter(one_of(False, True), False)
    n_arms: int = state(0)
    _unseen: list[int] = state(list)
    _row: int = state(0)

    def __attrs_post_init__(self) -> None:
        if len(self.labels) != len(self.features):
            rows, labels = len(self.features), len(self.labels)
            raise ValueError(f"there are {rows} rows of features, but {labels} labels")
        self.n_arms = int(self.labels.max()) + 1

    @property
    def n_features(self) -> int:
        return len(self.features[0])

    @property
    def reward_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    def reset(self, rng: Random) -> None:
        self._unseen = list(range(0 if self.replace else len(self.labels)))

    def exhausted(self) -> bool:
        return not self.replace and len(self._unseen) == 0

    def advance(self, t: int, rng: Random) -> None:
        if self.replace:
            self._row = rng.randrange(len(self.labels))
            return
        unseen = self._unseen
        position = rng.randrange(len(unseen))
        self._row, unseen[position] = unseen[position], unseen[-1]
        unseen.pop()

    def context(self) -> list[float]:
        return [float(feature) for feature in self.features[self._row]]

    def pull(self, arm: int, rng: Random) -> float:
        return self.mean(arm)

    def mean(self, arm: int) -> float:
        return 1.0 if self.labels[self._row] == arm else 0.0
