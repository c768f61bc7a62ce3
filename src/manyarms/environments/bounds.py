"""How little regret any good policy can have."""

import math

from manyarms.core import Environment, kl, of_arm
from manyarms.environments.bernoulli import Bernoulli
from manyarms.environments.gaussian import Gaussian


def lai_robbins(environment: Environment) -> float | None:
    """The `c` of the line `c * ln(t)`, for `Bernoulli` and `Gaussian` arms; otherwise None.

    A policy that does well on every problem has at least that much regret as `t` grows without
    end. At any finite horizon it may have less.

    >>> round(lai_robbins(Bernoulli([0.1, 0.5, 0.9])), 3)
    1.238

    Lai and Robbins (1985), Asymptotically efficient adaptive allocation rules.

    Args:
        environment: The problem, played one arm a round.
    """
    # A subclass may draw or move its means, and then has no one constant.
    if type(environment) is Bernoulli:
        best = max(environment.rates)
        worse = [rate for rate in environment.rates if rate < best]
        return math.fsum((best - rate) / _divergence(rate, best) for rate in worse)
    if type(environment) is Gaussian:
        best = max(environment.means)
        # An arm's divergence is from the same arm with its mean raised to the best.
        return math.fsum(
            2.0 * of_arm(environment.std, arm) ** 2 / (best - mean)
            for arm, mean in enumerate(environment.means)
            if mean < best
        )
    return None


def _divergence(rate: float, best: float) -> float:
    # Pinsker's inequality keeps it positive when the rates differ by a rounding error.
    return max(kl(rate, best), 2.0 * (best - rate) ** 2, math.ulp(0.0))
