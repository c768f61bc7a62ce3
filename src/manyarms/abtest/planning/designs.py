"""Ways to run an experiment, each played in many simulated worlds."""

import math
from collections.abc import Iterator

import attrs
import numpy as np
from scipy import special

from manyarms.abtest.analysis.evidence import Evidence, critical_z, weigh
from manyarms.abtest.planning.beliefs import Beliefs
from manyarms.abtest.planning.traffic import Day, Setting
from manyarms.stats import Floats

POWER = 0.8


@attrs.frozen(eq=False)
class Endings:
    """How each simulated experiment went."""

    visitors: Floats  # experiment x variant, over all days
    chosen: Floats  # experiment x variant: 1 for the one that it ends on
    declared: Floats  # 1 if it calls that variant a winner
    day: Floats  # of the choice


def roll_out_after(size: float, needs_proof: bool, setting: Setting) -> Endings:
    """Test `size` visitors on each variant, then give the rest to the favourite.

    With `needs_proof`, that is called a winner only if a z-test puts it above all the others.
    """
    rates, rng, n_arms = setting.rates, setting.generator(), setting.beliefs.n_arms
    size = min(size, setting.visitors / n_arms)
    tested = np.full(rates.shape, math.floor(size), dtype=float)
    conversions = rng.binomial(math.floor(size), rates).astype(float)
    chosen, declared = setting.beliefs.favourite(tested, conversions, rng), np.ones(len(rates))
    if needs_proof:
        proven = weigh(tested[None], conversions[None]).wins_one_look()
        declared = proven.any(axis=1).astype(float)
        chosen = np.where(declared[:, None], proven, chosen)
    # The split stays even while the last conversions come in.
    until = n_arms * size + (setting.delay * setting.visitors_per_day if size else 0)
    even = min(until, setting.visitors)
    setting.progress(1.0)
    return Endings(
        visitors=even / n_arms + (setting.visitors - even) * chosen,
        chosen=chosen,
        declared=declared,
        day=np.full(len(rates), float(math.ceil(round(until / setting.visitors_per_day, 9)))),
    )


def look_daily(days: Iterator[Day], setting: Setting) -> Endings:
    """Follow a design until the rule of `analyze` says stop, then roll out the winner."""
    shape, evidence = setting.rates.shape, Evidence.empty(setting.rates.shape)
    served, visitors, conversions, chosen = np.zeros((4, *shape))
    decided = np.full(shape[0], math.inf)
    for number, day in enumerate(days, start=1):
        served += np.where(
            (decided < number)[:, None], setting.visitors_per_day * chosen, day.visitors
        )
        visitors += day.visitors
        conversions += day.conversions
        evidence.add_day(day.visitors, day.conversions)
        for winner, known in (day.named, number), (evidence.standing() > 1, number + setting.delay):
            first = winner.any(axis=1) & (known < decided)
            chosen[first], decided[first] = winner[first], known
    declared = decided < math.inf
    favourite = setting.beliefs.favourite(visitors, conversions, setting.generator())
    return Endings(
        visitors=served,
        chosen=np.where(declared[:, None], chosen, favourite),
        declared=declared.astype(float),
        day=np.minimum(decided, setting.days + setting.delay),
    )


def powered_size(rate: float, gap: float, n_arms: int) -> int:
    """Visitors per variant for a z-test to find this gap between two rates four times in five.

    >>> powered_size(0.68, 0.02 * 0.68, n_arms=2)
    18468
    """
    z = critical_z(n_arms) + special.ndtri(POWER)
    return max(1, round(float(2 * rate * (1 - rate) * (z / gap) ** 2)))


def most_profitable_size(beliefs: Beliefs, visitors: int, waiting: int) -> int:
    """The visitors per variant that earn most over test and roll-out together.

    This is Feit and Berman's (2019) Test & Roll, solved numerically so that it takes any number of
    variants, unequal beliefs, and `waiting` visitors who come while results are due.

    >>> most_profitable_size(Beliefs.from_lift(0.68, 0.03 * 2**0.5 / 0.68, 2), 100_000, 0)
    2284
    """
    means, variances = beliefs.means - beliefs.means.mean(), beliefs.variances
    noise = beliefs.means * (1 - beliefs.means)

    def gain(size: int) -> float:
        if size == 0:
            return float(visitors * means.max())
        # After the test, each variant's posterior mean is about normal.
        spreads = variances / np.sqrt(variances + noise / size)
        points = np.linspace((means - 7 * spreads).max(), (means + 7 * spreads).max(), 1001)
        below = special.ndtr((points[:, None] - means) / spreads).prod(axis=1)
        best = points[0] + np.trapezoid(1 - below, points)
        return float(max(visitors - waiting - beliefs.n_arms * size, 0) * best)

    sizes = [0, *np.geomspace(1, max(1, visitors // beliefs.n_arms), 40).astype(int).tolist()]
    while True:  # zoom in around the best so far
        sizes = sorted(set(sizes))
        best = int(np.argmax([gain(size) for size in sizes]))
        low, high = sizes[max(best - 1, 0)], sizes[min(best + 1, len(sizes) - 1)]
        if high - low <= 2:
            return int(sizes[best])
        sizes = [sizes[best], *np.linspace(low, high, 9).astype(int).tolist()]
