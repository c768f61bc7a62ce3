"""The two ways that a test can run, each played in many simulated tests."""

import math
from collections import deque

import attrs
import numpy as np

from manyarms.abtest.analysis.evidence import ratio
from manyarms.abtest.analysis.stopping import Look, StoppingRule
from manyarms.abtest.planning.setting import Known, Setting
from manyarms.abtest.planning.traffic import Serve
from manyarms.stats import Floats


@attrs.frozen(eq=False)
class Endings:
    """How each simulated test went."""

    visitors: Floats  # variant x test, over all days of the setting
    chosen: Floats  # variant x test: 1 for the one that it ends on
    declared: Floats  # 1 if it calls that variant a winner
    day: Floats  # of the choice


def look_once(size: float, rule: StoppingRule | None, setting: Setting) -> Endings:
    """Test `size` visitors on each variant, then give the rest to the favourite.

    That is called a winner if the `rule` says so from the totals, or if there is no rule.
    """
    beliefs, rates, rng = setting.beliefs, setting.rates, setting.generator()
    size = min(size, setting.visitors / beliefs.n_arms)
    tested = np.full(rates.shape, math.floor(size), dtype=float)
    wins = rng.binomial(math.floor(size), rates).astype(float)
    chosen, declared = beliefs.favourite(tested, wins), np.ones(rates.shape[1])
    if rule is not None:
        evidence = Known.of_day(tested, wins, beliefs).evidence
        winner = rule.judge(evidence, Look(rule.planned, 0)).winner
        declared = winner.any(axis=0).astype(float)
        chosen = np.where(declared, ratio(winner, winner.sum(axis=0)), chosen)
    # The split stays even while the last conversions come in.
    until = beliefs.n_arms * size + (setting.delay * setting.visitors_per_day if size else 0)
    even = min(until, setting.visitors)
    setting.progress(1.0)
    return Endings(
        visitors=even / beliefs.n_arms + (setting.visitors - even) * chosen,
        chosen=chosen,
        declared=declared,
        day=np.full(len(declared), float(math.ceil(round(until / setting.visitors_per_day, 9)))),
    )


def look_daily(serve: Serve, rule: StoppingRule, setting: Setting, first_look: int = 1) -> Endings:
    """Apply the rule of `analyze` as each day's results come in, and roll out when it ends a test.

    A test that ends with no winner, or runs out of days, takes its favourite.
    """
    beliefs, count = setting.beliefs, setting.rates.shape[1]
    none = np.zeros(setting.rates.shape)
    endings = Endings(none.copy(), none.copy(), np.zeros(count), np.zeros(count))
    tests = np.arange(count)  # those that are still running
    known = Known.of_day(none, none, beliefs)
    waiting: deque[Floats] = deque()
    last_day = setting.days + setting.delay
    for day in range(1, last_day + 1):
        winner, ended = np.zeros(known.wins.shape, bool), np.full(len(tests), day == last_day)
        if day <= setting.days:
            served = serve(day - 1, known, tests)
            endings.visitors[:, tests] += served.due
            waiting.append(np.zeros((2, *setting.rates.shape)))
            waiting[-1][..., tests] = served.visitors, served.wins
            if served.named is not None:
                winner = served.named > 0
        if (complete := day - setting.delay) > 0:
            visitors, wins = waiting.popleft().take(tests, axis=-1)
            known += Known.of_day(visitors, wins, beliefs)
        if complete >= first_look:
            ruling = rule.judge(known.evidence, Look(complete * setting.visitors_per_day, complete))
            winner, ended = (
                np.where(winner.any(axis=0), winner, ruling.winner),
                ended | ruling.ended,
            )
        declared = np.asarray(winner.any(axis=0))
        ended |= declared
        setting.progress(1 / last_day)
        if not ended.any():
            continue

        favourite = beliefs.favourite(known.visitors[:, ended], known.wins[:, ended])
        chosen = np.where(declared[ended], ratio(winner, winner.sum(axis=0))[:, ended], favourite)
        done, tests, known = tests[ended], tests[~ended], known.only(~ended)
        endings.chosen[:, done], endings.declared[done] = chosen, declared[ended]
        endings.visitors[:, done] += chosen * setting.visitors_per_day * max(setting.days - day, 0)
        endings.day[done] = day
        if not len(tests):
            setting.progress(1 - day / last_day)
            break
    return endings
