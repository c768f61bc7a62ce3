"""Spares a store the cost of Thompson sampling's probabilities at every visit."""

from collections.abc import Sequence

from manyarms.core import Policy, Step, promises
from manyarms.policies import GaussianThompson, Thompson, TopTwoGaussianThompson, TopTwoThompson

_SAMPLERS = (Thompson, GaussianThompson, TopTwoThompson, TopTwoGaussianThompson)
_GROWTH = 0.05


class HeldSplit:
    """A split of traffic that serves until some arm's rewards have grown in number by 5%.

    Arms are drawn from the split itself, so each recorded probability is exact.

    Attributes:
        shares: Each arm's share.
    """

    def __init__(self, shares: Sequence[float], step: Step) -> None:
        self.shares, self._pulls = shares, step.pulls.copy()
        self._available = step.available.copy()

    def fits(self, step: Step) -> bool:
        return step.available == self._available and all(
            0 <= now - then <= _GROWTH * then
            for now, then in zip(step.pulls, self._pulls, strict=True)
        )


def has_costly_split(policy: Policy) -> bool:
    """Whether the `policy` has probabilities that take an integral, and follow from the counts."""
    return isinstance(policy, _SAMPLERS) and promises(policy, "counts_only")
