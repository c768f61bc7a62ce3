"""Whether an environment's rewards average what its `mean` says."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manyarms.checks.rules import CheckFailed, Rule
from manyarms.core import Environment

Floats = NDArray[np.float64]

STANDARD_ERRORS = 7.0
# A reward that should have come this often may still, once in 10^11 samples, never have come.
UNSEEN = 25.0


def check_means(environment: Environment, arms: Floats, rewards: Floats, means: Floats) -> None:
    """Hold each pull's reward against what `mean` said of its arm."""
    groups = {f"arm {arm:.0f}": arms == arm for arm in np.unique(arms)[:1000]}
    _check(environment, groups | _halves("pulls", means), rewards, means, "mean", 1)


def check_slate_means(environment: Environment, slate: int, rewards: Floats, means: Floats) -> None:
    """Hold each slate's whole reward against what `slate_mean` said of it."""
    groups = {f"slates of {slate}": np.isfinite(means)} | _halves("slates", means)
    _check(environment, groups, rewards, means, "slate_mean", slate)


def _halves(things: str, means: Floats) -> dict[str, Any]:
    """Where means move, errors in opposite directions would cancel within any other group."""
    return {
        f"the {things} with the higher means": means > np.median(means),
        f"the {things} with the lower means": means <= np.median(means),
    }


def _check(
    environment: Environment,
    groups: dict[str, Any],
    rewards: Floats,
    means: Floats,
    method: str,
    slate: int,
) -> None:
    """Test each group by a Bernstein bound, which also allows for rare rewards."""
    declared = environment.reward_range
    # Without a finite range, assume that unseen rewards lie no further out than those seen.
    width = slate * (declared[1] - declared[0]) if declared else math.inf
    width = width if math.isfinite(width) else float(np.ptp(rewards)) or 1.0

    for label, chosen in groups.items():
        errors = rewards[chosen] - means[chosen]
        if not errors.size:
            continue
        excess, squares = errors.sum(), (errors - errors.mean()) ** 2
        allowed = STANDARD_ERRORS * math.sqrt(squares.sum()) + UNSEEN * width
        if abs(excess) <= allowed + 1e-9 * np.abs(means[chosen]).sum():
            continue
        # A declared endless tail, of which the sample shows a glimpse at most, explains anything.
        endless = declared is not None and math.isinf(declared[int(excess < 0)])
        if endless and (not rewards[chosen].any() or squares.max() > 0.05 * squares.sum()):
            continue
        detail = (
            f"{type(environment).__name__} paid {rewards[chosen].mean():.4g} on average for {label}"
            f" ({errors.size} rounds), where {method} says {means[chosen].mean():.4g}"
        )
        advice = "" if declared else ". If very rare rewards explain it, declare reward_range"
        raise CheckFailed(Rule.MEAN_AGREES, detail + advice)
