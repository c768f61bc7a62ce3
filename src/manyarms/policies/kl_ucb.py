"""KL-UCB."""

import attrs

from manyarms.core import Needs
from manyarms.policies.divergence import kl_upper
from manyarms.policies.upper_bound import UpperBoundPolicy


@attrs.define
class KLUCB(UpperBoundPolicy):
    """The highest rate `q` that is still plausible: `pulls * kl(average, q) <= ln t`.

    >>> from manyarms import Step
    >>> KLUCB().probabilities(Step.from_counts(pulls=[100, 2], totals=[60, 1]))
    [0.0, 1.0]

    Garivier and Cappé (2011), The KL-UCB algorithm for bounded stochastic bandits; with c = 0.
    """

    needs = Needs(rewards=(0, 1))
    counts_only = has_ceilings = True

    def bound(self, mean: float, pulls: int, level: float) -> float:
        return kl_upper(mean, level / pulls)

    def clears(self, mean: float, pulls: int, level: float, bar: float) -> bool:
        # kl(p, q) is at most (q - p)^2 over twice the least variance of a rate between them.
        gap, variance = max(bar - mean, 0.0), min(mean * (1.0 - mean), bar * (1.0 - bar))
        return pulls * gap * gap < 2.0 * level * variance or mean > bar
