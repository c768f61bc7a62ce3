"""KL-UCB."""

import math

import attrs

from manyarms.core import Needs, Step
from manyarms.policies.divergence import kl_upper
from manyarms.policies.families import IndexPolicy


@attrs.define
class KLUCB(IndexPolicy):
    """The highest rate `q` that is still plausible: `pulls * kl(average, q) <= ln t`.

    >>> KLUCB().probabilities(Step.from_counts(pulls=[100, 2], totals=[60, 1]))
    [0.0, 1.0]

    Garivier and Cappé (2011), The KL-UCB algorithm for bounded stochastic bandits; with c = 0.
    """

    needs = Needs(rewards=(0, 1))
    counts_only = True

    def index(self, step: Step, arm: int) -> float:
        return kl_upper(step.mean(arm), math.log(step.t) / step.pulls[arm])
