"""Simulated sign-up tests, as an analyst would meet them, looked at through `analyze`.

Each setting takes a generator, and yields the analysis of each look at one test of equal variants.
"""

from functools import partial

import numpy as np
import pandas as pd

from manyarms.abtest import analyze
from manyarms.abtest.analysis.evidence import Evidence, by_variant
from manyarms.abtest.analysis.stopping import Look, StoppingRule
from manyarms.abtest.reading import Counts, Metric
from manyarms.policies import Thompson

NAMES = list("ABCDEFGHIJ")


def daily(visitors, sums, squares=None, step=1, **more):
    """A table of day x variant, as it is after reading. With `squares`, the sums are amounts."""
    visitors, sums = np.array(visitors, float), np.array(sums, float)
    reward = Metric.of_conversions(sums)
    if squares is not None:
        reward = Metric("revenue", False, sums, np.array(squares, float))
    starts = [step * day for day in range(len(visitors))]
    labels = [f"day {start + 1}" for start in starts]
    return Counts(NAMES[: visitors.shape[1]], visitors, reward, (), labels, starts, **more)


def totals(visitors, conversions):
    return {name: pair for name, *pair in zip(NAMES, visitors, conversions, strict=False)}


def watched(visitors, sums, squares=None, as_totals=False, **options):
    """Look every day, but skip the days on which even a laxer rule has no winner in sight."""
    table, days = daily(visitors, sums, squares), np.arange(len(visitors)) + 1
    if as_totals:
        sofar = Metric.of_conversions(np.cumsum(sums, axis=0).T * 1.0)
        evidence = Evidence.of_each(table.visitors.cumsum(axis=0).T, sofar)
    else:
        evidence = Evidence.of_each(table.visitors.T, by_variant(table.reward, slice(None)))
        evidence = evidence.with_sums(evidence.sums.cumsum(axis=-1))
    planned, rivals = options.get("planned_visitors"), len(table.names) - 1
    lax = StoppingRule(control=0, challengers=rivals, risk=0.06, planned=planned)
    look = Look(table.visitors.sum(axis=1).cumsum(), days * (not as_totals))
    beats, absent = lax.beats(evidence, lax.radius(evidence, look)), table.visitors.T == 0
    # Among all variants or, if some are absent, among those that are left.
    in_sight = lax.judge(evidence, look).winner.any(axis=0)
    in_sight |= absent.any(axis=0) & beats.any(axis=(0, 1))
    for day in days[in_sight]:
        if as_totals:
            yield analyze(totals(visitors[:day].sum(0), sums[:day].sum(0)), **options)
        else:
            seen = None if squares is None else squares[:day]
            yield analyze(daily(visitors[:day], sums[:day], seen), **options)


def even(rng, n_arms, per_day, days):
    return rng.multinomial(per_day, np.full(n_arms, 1 / n_arms), days)


def steady(rng, n_arms=2, per_day=1000, days=365, rate=0.05, **options):
    visitors = even(rng, n_arms, per_day, days)
    return watched(visitors, rng.binomial(visitors, rate), **options)


def noisy_days(rng, swing, per_day, n_arms=2, days=90, traffic=(1,), **options):
    """Each variant's rate swings from day to day, on its own, by about the share `swing`."""
    sizes = (per_day * np.resize(traffic, days)).astype(int)
    visitors = rng.multinomial(sizes, np.full(n_arms, 1 / n_arms))
    rates = 0.05 * rng.lognormal(0, swing, visitors.shape)
    return watched(visitors, rng.binomial(visitors, rates), **options)


def broken_split(rng, lost=0.14, since=0, days=14):
    """The tracker loses some of B's visitors who do not convert."""
    visitors = even(rng, 2, 6000, days)
    conversions = rng.binomial(visitors, 0.05)
    visitors[since:, 1] -= rng.binomial((visitors - conversions)[since:, 1], lost)
    return watched(visitors, conversions)


def weekly(rng):
    """The split and the rates both change from week to week."""
    visitors = np.resize([[9000, 1000], [1000, 9000]], (26, 2))
    return watched(visitors, rng.binomial(visitors, np.resize([0.03, 0.06], 26)[:, None]))


def changing_variants(rng):
    """C is paused after a day, and D is added after two weeks, when all rates have risen."""
    visitors = even(rng, 4, 4000, 90)
    visitors[1:, 2] = visitors[:14, 3] = 0
    rates = np.where(np.arange(90) < 14, 0.04, 0.06)[:, None]
    return watched(visitors, rng.binomial(visitors, rates))


def thin_variant(rng):
    visitors = rng.multinomial(2000, [0.99, 0.01], 180)
    return watched(visitors, rng.binomial(visitors, 0.005), split={"A": 99, "B": 1})


def spending(rng, visitors, rate=0.05, sigma=1.5, spend=1.0):
    """The sums, and sums of squares, of log-normal purchases."""
    buyers = rng.binomial(visitors, rate)
    cells = np.repeat(np.arange(buyers.size), buyers.ravel())
    amounts = rng.lognormal(0, sigma, len(cells))
    sums = [np.bincount(cells, amounts**k, buyers.size).reshape(buyers.shape) for k in (1, 2)]
    return sums[0] * spend, sums[1] * np.square(spend)


def revenue(rng, shares=(0.5, 0.5), sigma=1.5):
    visitors = rng.multinomial(2000, shares, 90)
    split = dict(zip(NAMES, shares, strict=False))
    return watched(visitors, *spending(rng, visitors, sigma=sigma), split=split)


def followed(rng, rates, n_arms=2, per_day=2000, late=(1.0,), as_totals=False, **options):
    """Each day's traffic is as advised. The share `late[k]` of conversions is booked k days on."""
    visitors, booked = np.zeros((2, len(rates) + len(late), n_arms), int)
    shares = np.full(n_arms, 1 / n_arms)
    for day, rate in enumerate(rates):
        visitors[day] = rng.multinomial(per_day, shares)
        booked[day : day + len(late)] += rng.multinomial(rng.binomial(visitors[day], rate), late).T
        seen = visitors[: day + 1], np.minimum(booked, visitors)[: day + 1]
        table = totals(seen[0].sum(0), seen[1].sum(0)) if as_totals else daily(*seen)
        yield (found := analyze(table, **options))
        shares = np.array([arm.share for arm in found.arms])
        shares /= shares.sum()


def repeat_visitors(rng, users=1500):
    """Users come back, and some are far keener than others."""
    user = np.repeat(np.arange(users), rng.geometric(0.15, users))
    rows = pd.DataFrame(
        {
            "user_id": user,
            "day": rng.integers(1, 15, len(user)),
            "variant": rng.choice(["A", "B"], users)[user],
            "converted": rng.random(len(user)) < rng.beta(0.15, 1.5, users)[user],
        }
    )
    return (analyze(rows[rows["day"] <= day]) for day in (7, 14))


def running_totals(rng):
    """After a busy first day. The analyst answers the question that `analyze` asks."""
    visitors = np.repeat(1000 + 1500 * 0.6 ** np.arange(21), 2).astype(int)
    rows = pd.DataFrame({"day": np.repeat(np.arange(21) + 1, 2), "variant": ["A", "B"] * 21})
    counts = pd.DataFrame({"visitors": visitors, "conversions": rng.binomial(visitors, 0.05)})
    rows = rows.join(counts.groupby(rows["variant"]).cumsum())
    for day in 7, 21:
        try:
            yield analyze(rows[rows["day"] <= day])
        except ValueError as question:
            assert "cumulative" in str(question)
            yield analyze(rows[rows["day"] <= day], cumulative=True)


LATE = {"rates": [0.05] * 14, "per_day": 10_000, "late": (0.3, 0.4, 0.2, 0.1)}
DRIFT = [0.03] * 7 + [0.06] * 7
JUMP = {"rates": [0.02] * 5 + [0.2] * 3, "as_totals": True}
SETTINGS = {
    "Steady, 2 variants, for a year": steady,
    "Steady, 4 variants, for a year": partial(steady, n_arms=4, per_day=2000),
    "Steady, 10 variants, for a year": partial(steady, n_arms=10, per_day=5000),
    "Steady, given as totals, for a year": partial(steady, as_totals=True),
    "Daily noise of 10%, 10,000 a day": partial(noisy_days, swing=0.1, per_day=10_000),
    "Daily noise of 30%, 10,000 a day": partial(noisy_days, swing=0.3, per_day=10_000),
    "Daily noise of 20%, 1,000 a day": partial(noisy_days, swing=0.2, per_day=1000),
    "Daily noise of 30%, 1,000 a day": partial(noisy_days, swing=0.3, per_day=1000),
    "Daily noise of 30%, 4 variants": partial(noisy_days, swing=0.3, per_day=10_000, n_arms=4),
    "Daily noise of 20%, quiet weekends": partial(
        noisy_days, swing=0.2, per_day=10_000, traffic=[1] * 5 + [0.3] * 2
    ),
    "A tracker loses 14% of B": broken_split,
    "A tracker loses 3% of B": partial(broken_split, lost=0.03),
    "A tracker loses 40% of B from day 8": partial(broken_split, lost=0.4, since=7),
    "Split and rates change by the week": weekly,
    "One variant paused, one added": changing_variants,
    "A variant with 1% of the traffic": thin_variant,
    "Log-normal revenue": revenue,
    "Log-normal revenue, split 90 to 10": partial(revenue, shares=(0.9, 0.1)),
    "Repeat visitors": repeat_visitors,
    "Running totals": running_totals,
    "Totals as all rates jump, split followed": partial(followed, **JUMP),
    "Rates double, 3 variants, split followed": partial(followed, rates=DRIFT, n_arms=3),
    "Late conversions, split followed": partial(followed, **LATE),
    "Late conversions, 4 variants, split followed": partial(followed, **LATE, n_arms=4),
    "Late conversions, Thompson's split followed": partial(followed, **LATE, policy=Thompson()),
}


def false_winners(setting, tests, seed=0):
    """The share of tests that ever name a winner."""
    rng = np.random.default_rng(seed)
    return np.mean([any(found.winner for found in setting(rng)) for _ in range(tests)])


def visitors_needed(n_arms, per_day, tests, best=1, planned=None):
    """For each test, the visitors until it names the one variant at 6% among others at 5%."""
    rng, needed = np.random.default_rng(0), np.full(tests, np.inf)
    rates, days = 0.05 + 0.01 * (np.arange(n_arms) == best), (planned or 45_000 * n_arms) // per_day
    for test in range(tests):
        visitors = even(rng, n_arms, per_day, days)
        looks = watched(visitors, rng.binomial(visitors, rates), planned_visitors=planned)
        found = next((each for each in looks if each.verdict in ("stop", "no difference")), None)
        if found and found.winner == NAMES[best]:
            needed[test] = sum(arm.visitors for arm in found.arms)
    return needed
