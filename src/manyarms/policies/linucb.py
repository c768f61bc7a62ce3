"""LinUCB."""

import math

import attrs

from manyarms.core import Step
from manyarms.core.validation import number, parameter
from manyarms.policies.families import IndexPolicy
from manyarms.policies.ridge import RidgePolicy


@attrs.define
class LinUCB(RidgePolicy, IndexPolicy):
    """The highest linear prediction for the context, plus `alpha` standard errors.

    >>> policy, step = LinUCB(), Step.from_counts([0, 0], [0, 0], n_features=2)
    >>> policy.reset(step)
    >>> step.context = (3.0, 4.0)
    >>> policy.indices(step)
    [5.0, 5.0]

    Li, Chu, Langford and Schapire (2010), A contextual-bandit approach to personalized news article
    recommendation; with disjoint models.
    """

    alpha: float = parameter(number(0), 1.0)

    def index(self, step: Step, arm: int) -> float:
        model, x = self.models[arm], step.context
        assert x is not None
        return model.mean(x) + self.alpha * math.sqrt(model.variance(x))

    def indices(self, step: Step) -> list[float]:
        return [self.index(step, arm) for arm in range(step.n_arms)]
