"""What a test's results say: stop or go on, and how to split tomorrow's traffic."""

import math
from collections.abc import Sequence
from typing import Any, Unpack

import attrs
import numpy as np
from scipy import special

from manyarms.abtest.advice import Advice, chance
from manyarms.abtest.analysis.evidence import Evidence, clearly_uneven, weigh
from manyarms.abtest.analysis.split import made_ready, splits_from_counts
from manyarms.abtest.reading import Counts, read_counts
from manyarms.abtest.reading.layout import Columns
from manyarms.core import Policy, Step, instance_of
from manyarms.experiments import describe
from manyarms.live import BURN_IN, Guards
from manyarms.policies import Thompson
from manyarms.policies.maths import beta_p_best
from manyarms.stats import Estimate, Floats
from manyarms.text import Table


@attrs.frozen
class Variant:
    name: str
    visitors: int
    conversions: int
    rate: float | None  # None without visitors
    p_best: float  # from the totals, under Beta(1, 1) priors
    expected_loss: float  # conversions per visitor lost to the best variant, if this one is chosen
    share: float  # of tomorrow's traffic


@attrs.frozen
class Difference:
    """The leader's rate less the rate of the variant called `name`."""

    name: str
    lead: Estimate


@attrs.frozen(kw_only=True, repr=False)
class Analysis(Advice):
    """`verdict` is "stop", "go on", or None when the table cannot support one."""

    verdict: str | None
    winner: str | None
    leader: str
    arms: list[Variant]  # in order of name
    differences: list[Difference]

    def tables(self) -> list[Table]:
        places = _places(self.arms)
        variants = [
            [
                arm.name,
                f"{arm.visitors:,}",
                f"{arm.conversions:,}",
                "-" if arm.rate is None else f"{arm.rate:.{places}%}",
                chance(arm.p_best),
                f"{100 * arm.expected_loss:.{places + 1}f}",
                f"{arm.share:.1%}",
            ]
            for arm in self.arms
        ]
        leads = [
            [each.name, *(_points(end, places) for end in attrs.astuple(each.lead))]
            for each in self.differences
        ]
        counted = ["variant", "visitors", "conversions", "rate"]
        return [
            Table([*counted, "chance best", "expected loss", "tomorrow"], variants),
            Table([f"lead of {self.leader} over", "points", "at least", "at most"], leads),
        ]


def analyze(
    table: Any,
    *,
    constant_split: bool = False,
    policy: Policy | None = None,
    floor: float | None = None,
    burn_in: int = BURN_IN,
    cumulative: bool | None = None,
    **columns: Unpack[Columns],
) -> Analysis:
    """Judge a test from a path, a data frame or `{name: (visitors, conversions)}`.

    Look as often as you like: the chance of ever being told to stop for a variant that is not the
    best is at most 5%. `constant_split` vouches that an uneven split never changed. Tomorrow's
    split comes from `policy` (Thompson sampling by default), with at least `floor` for each
    variant, and is even until each has `burn_in` visitors. It never evens out uneven totals.
    `arm`, `reward`, `visitors`, `time` and `probability` name columns.

    >>> found = analyze({"control": (4000, 120), "short form": (4000, 200)})
    >>> found.verdict, found.winner
    ('stop', 'short form')
    """
    if policy is not None and not splits_from_counts(instance_of(Policy)("policy", policy)):
        raise ValueError(f"{describe(policy)} cannot give a split from counts alone; Thompson can")
    counts = read_counts(table, cumulative, **columns)
    names, guards = counts.names, Guards.checked(len(counts.names), floor, burn_in)
    visitors, conversions = counts.visitors.sum(axis=0), counts.reward.sums.sum(axis=0)
    compared = counts.weighted or counts
    evidence = weigh(compared.visitors, compared.reward.sums)

    alphas, betas = 1 + conversions, 1 + visitors - conversions
    p_best, losses = beta_p_best(alphas.tolist(), betas.tolist()), _expected_losses(alphas, betas)
    pooled = len(counts.visitors) == 1 and counts.weighted is None
    confounded = pooled and not constant_split and clearly_uneven(visitors)
    shares, why = _tomorrow(counts, evidence, guards, policy, confounded)
    arms = [
        Variant(name, int(n), int(won), float(won / n) if n else None, best, float(loss), share)
        for name, n, won, best, loss, share in zip(
            names, visitors, conversions, p_best, losses, shares, strict=True
        )
    ]

    standing = evidence.standing()
    leader = max(range(len(names)), key=lambda arm: (standing[arm], visitors[arm] > 0, p_best[arm]))
    differences = [
        Difference(name, _lead(evidence, leader, arm))
        for arm, name in enumerate(names)
        if arm != leader
    ]
    verdict = None if confounded else "stop" if standing[leader] > 1 else "go on"
    wins_once = bool(evidence.wins_one_look()[leader])
    return Analysis(
        finding=_finding(verdict, arms, arms[leader], differences),
        notes=[*_notes(counts, verdict, arms, leader, wins_once), why, *counts.notes],
        verdict=verdict,
        winner=names[leader] if verdict == "stop" else None,
        leader=names[leader],
        arms=arms,
        differences=differences,
    )


def _tomorrow(
    counts: Counts, evidence: Evidence, guards: Guards, policy: Policy | None, confounded: bool
) -> tuple[Sequence[float], str]:
    """Tomorrow's split, and the reason for it."""
    visitors, conversions = counts.visitors.sum(axis=0), counts.reward.sums.sum(axis=0)
    even = [1 / len(visitors)] * len(visitors)
    if visitors.min() < guards.burn_in:
        return even, (
            f"Tomorrow's split is even until each variant has {guards.burn_in:,} visitors: "
            f"{counts.names[visitors.argmin()]} has {visitors.min():,.0f}."
        )
    aside = " --policy top-two-thompson earns less, and proves sooner." * (policy is None)
    policy = Thompson() if policy is None else policy
    adjusted = visitors * evidence.adjusted_rates(visitors, conversions)
    step = Step.from_counts(visitors.tolist(), adjusted.tolist())
    shares = guards.split(made_ready(policy, step), step)
    if confounded and shares[visitors.argmax()] < max(shares):
        # Totals that became level again would hide the days on which they were not.
        return guards.floored((visitors / visitors.sum()).tolist()), (
            "Tomorrow's split stays much as it was: evening out uneven totals could crown a false "
            "winner. To move traffic to the leader, give the counts by day."
        )
    if not counts.periods and counts.weighted is None:
        aside = " If you follow it, keep the counts by day: uneven totals get no verdict."
    return shares, (
        f"Tomorrow's split, if the test goes on, is from {describe(policy)}, with at least "
        f"{100 * guards.floor:.3g}% for each variant.{aside}"
    )


def _expected_losses(alphas: Floats, betas: Floats) -> Floats:
    """The mean of the best rate less each variant's: the area between their distributions."""
    low = special.betaincinv(alphas, betas, 1e-12).max()
    high = special.betainccinv(alphas, betas, 1e-12).max()
    # However narrow a contender is, it lies within a few of its own widths of `low`.
    points = low + (high - low) * np.linspace(0, 1, 2001) ** 4
    below = special.betainc(alphas[:, None], betas[:, None], points)
    before = low * below[:, 0] - alphas / (alphas + betas) * special.betainc(alphas + 1, betas, low)
    return np.asarray(np.maximum(before, 0) + np.trapezoid(below - below.prod(axis=0), points))


def _lead(evidence: Evidence, leader: int, other: int) -> Estimate:
    weight, lead = evidence.weight[leader, other], evidence.lead[leader, other]
    if not weight:
        return Estimate(math.nan, -1.0, 1.0)
    radius = evidence.radius()[leader, other]
    return Estimate(*np.clip((lead + radius * np.array([0, -1, 1])) / weight, -1, 1).tolist())


def _places(arms: list[Variant]) -> int:
    """Decimals of a percentage, enough for three digits of the highest rate."""
    highest = max(arm.rate or 0.0 for arm in arms)
    return max(2, -math.floor(math.log10(highest))) if highest else 2


def _points(value: float, places: int) -> str:
    return "-" if math.isnan(value) else f"{100 * value:+z.{places}f}"


def _finding(
    verdict: str | None, arms: list[Variant], leader: Variant, differences: list[Difference]
) -> str:
    if verdict is None:
        return (
            "No verdict: the variants had clearly unequal traffic, and totals cannot tell a better "
            "variant from one that got its traffic on better days. Give the counts by day, or log "
            "each visitor's probability. If the split never changed, say so with --constant-split "
            "(in Python, constant_split=True)."
        )
    closest = min(differences, key=lambda each: each.lead.low)
    lead, low, high = (f"{100 * end:z.{_places(arms)}f}" for end in attrs.astuple(closest.lead))
    if verdict == "stop":
        others = " and is also clear of every other variant" * (len(arms) > 2)
        return (
            f"Stop, and roll out {leader.name}. It beats {closest.name} by {lead} percentage "
            f"points (between {low} and {high}){others}."
        )
    if math.isnan(closest.lead.mean):
        return f"Go on. {leader.name} and {closest.name} have not yet had visitors side by side."
    if not any(each.lead.mean > 0 for each in differences):
        return "Go on. No variant is ahead."
    return (
        f"Go on. {leader.name} is ahead, but that could be luck: its lead over {closest.name} is "
        f"between {low} and {high} percentage points."
    )


def _notes(
    counts: Counts, verdict: str | None, arms: list[Variant], leader: int, wins_once: bool
) -> list[str]:
    days, weighted = len(counts.visitors), counts.weighted is not None
    hold = "would hold if the split was constant" if verdict is None else "hold"
    notes = [
        f"Leads are in percentage points. Their 95% intervals {hold}, all at once and however "
        "often you look. Expected loss is the points you would give up, on average, by choosing "
        "that variant now."
    ]
    if verdict == "go on" and wins_once:
        notes.append(
            "If you fixed the size of this test in advance and this is your only look, you may "
            f"stop: {arms[leader].name} wins the ordinary z-test at 95%. If you have been "
            "watching, that is no proof, since equal variants often pass it on some day."
        )
    elif verdict == "go on" and arms[leader].p_best > 0.95:
        notes.append(
            f"If you must choose today, choose {arms[leader].name}. Its high chance of being best "
            "is not yet proof: watched every day, equal variants often show one too."
        )
    if days > 1 or weighted:
        ways = [f"within each of {days:,} days"] * (days > 1)
        ways += ["with visitors weighted by their logged probability"] * weighted
        notes.append(f"Variants were compared {', '.join(ways)}.")
        if max(arm.p_best for arm in arms) > arms[leader].p_best + 0.05:
            notes.append(
                "Rate, chance best and expected loss use plain totals, which favour a variant that "
                "had more traffic on good days. Here they disagree with the leads: trust the leads."
            )
    return notes
