"""`analyze`: read a test's results, check their health, and say whether to stop."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import attrs
import numpy as np
from scipy import special

from manyarms.abtest import reading
from manyarms.abtest.analysis import health, periods, roles, wording
from manyarms.abtest.analysis.adjusted import AdjustedCounts
from manyarms.abtest.analysis.decision import Decision, check_guardrail, decide, visitors_left
from manyarms.abtest.analysis.evidence import Evidence, by_variant, ratio
from manyarms.abtest.analysis.results import Analysis, Difference, Guardrail, History, Variant
from manyarms.abtest.analysis.split import splits_from_counts, tomorrow
from manyarms.abtest.analysis.stopping import Look, StoppingRule
from manyarms.abtest.reading import Columns, Counts
from manyarms.core import Policy, instance_of, number, one_of, optional, whole
from manyarms.experiments import describe
from manyarms.live import BURN_IN, Guards
from manyarms.stats import Estimate, Floats

MAX_GUARDRAILS = 20


def analyze(
    table: Any,
    *,
    control: Any = None,
    split: Mapping[Any, float] | str | None = None,
    planned_visitors: int | None = None,
    detect: float | None = None,
    lower_is_better: bool | None = None,
    guardrails: Sequence[str] | Mapping[str, str] = (),
    exclude: Sequence[str] = (),
    delay: int = 0,
    confidence: float = 0.95,
    policy: Policy | None = None,
    floor: float | None = None,
    burn_in: int = BURN_IN,
    cumulative: bool | None = None,
    **columns: Unpack[Columns],
) -> Analysis:
    """Say whether a test can stop, and how to split tomorrow's traffic if not.

    Look as often as you like: among equal variants, at most 5% of tests ever name a winner.

    Args:
        table: A path, a data frame or a store's URL; a list of them, or `{variant: table}`, if each
            variant has its own; or totals, as `{name: (visitors, conversions)}` or
            `{name: (visitors, mean, standard deviation)}`.
        control: The variant that lifts are measured from. By default the one called "control",
            "original", "A" or the like, or else the first by name.
        split: Each variant's intended share of the traffic, or "even", if that never changes. A
            test whose traffic is off it gets no verdict.
        planned_visitors: The size of the whole test, if it was fixed in advance. The test then ends
            there, or earlier on strong evidence, and needs far fewer visitors.
        detect: The smallest relative lift worth finding. The test ends once no larger one is left.
            By default 10%, less at rates above 6%, and none in a planned test.
        lower_is_better: Whether less of the reward is better. By default only for names such as
            "unsubscribed" or "churn".
        guardrails: Columns that a roll-out must not harm. A rise is harm, except for names such as
            "revenue" or "retention". To say which way is better, give `{column: "higher"}` or
            `{column: "lower"}`.
        exclude: Variants to leave out.
        delay: The days that conversions take to come in. So many last days are set aside.
        confidence: The level of the verdict and of every interval.
        policy: What splits tomorrow's traffic. By default top-two Thompson sampling, unless the
            split is declared or the table has only totals.
        floor: The least share that the policy gives a variant; by default a fifth of an even one.
        burn_in: A variant keeps an even share until it has had so many visitors.
        cumulative: Whether a daily summary holds running totals, if it looks as if it might.
        **columns: The names of the columns `arm`, `reward`, `visitors`, `time`, `probability`,
            `user` and `sd`, where they are not usual ones; and the `experiment` to read, if there
            are several.

    >>> found = analyze({"control": (4000, 120), "short form": (4000, 200)})
    >>> found.verdict, found.winner
    ('stop', 'short form')
    """
    if "constant_split" in columns:
        raise TypeError(
            'declare the split itself in place of constant_split: split={"A": 0.9, ...}'
        )
    if policy is not None and not splits_from_counts(instance_of(Policy)("policy", policy)):
        raise ValueError(f"{describe(policy)} cannot give a split from counts alone; Thompson can")
    risk = 1 - number(0.5, 0.999999)("confidence", confidence)
    planned = optional(whole(1, 10**15))("planned_visitors", planned_visitors)
    detect = optional(number(0, 1e3, strict=True))("detect", detect)
    lower = one_of(None, False, True)("lower_is_better", lower_is_better)
    delay = whole(0, 10_000)("delay, in days,", delay)
    signs = roles.guardrail_signs(guardrails)
    whole(0, MAX_GUARDRAILS)("the number of guardrails", len(signs))
    exclude = [exclude] if isinstance(exclude, str) else list(exclude)

    counts = reading.read_counts(
        table, cumulative, guardrails=list(signs), exclude=exclude, **columns
    )
    counts = periods.as_planned(periods.complete(counts, delay), planned)
    names, assumed = counts.names, []
    place = roles.find_control(names, control)
    if place is None:
        assumed.append(f"{names[0]} is taken as the control. Name another with --control.")
    if lower is None and (lower := roles.sounds_bad(counts.reward.name)):
        assumed.append(
            f"Lower is taken to be better for {counts.reward.name}. If it is not, say so with "
            "--higher-is-better (in Python, lower_is_better=False)."
        )
    rule = StoppingRule(
        control=place or 0,
        challengers=len(names) - 1,
        risk=risk,
        planned=planned,
        detect=detect,
        sign=-1 if lower else 1,
    )
    test = _Test(counts, rule, roles.declared_split(names, split, exclude), list(signs.values()))
    if rule.overran(test.look):
        assumed.append(
            "These totals are far past the planned size, so a winner needs as much evidence as in "
            "a test with no plan. Counts by day would be judged as of the planned end."
        )
    return test.analysis(policy, Guards.checked(len(names), floor, burn_in), assumed)


class _Test:
    """One look at one test: its evidence, its health, and the variants that are still in it."""

    def __init__(
        self, counts: Counts, rule: StoppingRule, split: Floats | None, signs: list[int]
    ) -> None:
        self.counts, self.rule, self.split = counts, rule, split
        self.names, self.control = counts.names, rule.control or 0
        self.look = periods.look_at(counts)
        self.visitors, self.reward, guarded = periods.comparable(counts)
        self.evidence = Evidence.of_table(self.visitors, self.reward)
        self.radius = rule.radius(self.evidence, self.look)
        totals = self.visitors.sum(axis=0), self.reward.sums.sum(axis=0)
        self.adjusted = AdjustedCounts.of(self.evidence, *totals, rule.sign)

        self.traffic = health.check_traffic(counts, split)
        self.guardrails: list[Guardrail] = []
        for metric, sign in zip(guarded, signs, strict=False):
            harm = attrs.evolve(rule, sign=sign)
            self.guardrails += check_guardrail(harm, self.look, self.visitors, metric, self.names)
        self.paused = np.flatnonzero(periods.paused(counts.visitors)).tolist()
        self.running = [arm for arm in range(len(self.names)) if arm not in self.paused]
        harmful = self._with_guardrail("harmed")
        self.allowed = [arm for arm in self.running if arm not in harmful]
        self.chances = self._of_all(self.adjusted.among(self.running).chances(), self.running)

    def _with_guardrail(self, status: str) -> set[int]:
        found = {each.variant for each in self.guardrails if each.status == status}
        return {arm for arm, name in enumerate(self.names) if name in found}

    def _of_all(self, values: Any, arms: list[int]) -> list[float]:
        """The `values` of some `arms`, and 0 for the rest."""
        filled = np.zeros(len(self.names))
        filled[arms] = values
        return [float(value) for value in filled]

    def decision(self) -> Decision:
        contest = self.allowed if len(self.allowed) > 1 else self.running
        found = decide(self.rule, self.evidence, self.look, contest, self.chances)
        if self.traffic.status == "failed":
            return Decision(None, "traffic", found.leader)
        if not self.evidence.has_spread and len(self.visitors) == 1 and not self.look.periods:
            return Decision(None, "no spread", found.leader)
        if contest != self.allowed and not (
            found.verdict == "stop" and found.leader in self.allowed
        ):
            return Decision(None, "guardrail", found.leader)
        doubted = self._with_guardrail("in doubt")
        if found.verdict == "stop" and found.leader in doubted:
            return Decision("go on", "guardrail in doubt", found.leader)
        return attrs.evolve(found, as_good=[arm for arm in found.as_good if arm not in doubted])

    def analysis(self, policy: Policy | None, guards: Guards, assumed: list[str]) -> Analysis:
        counts, names, control, decision = self.counts, self.names, self.control, self.decision()
        leader = decision.leader
        rivals = self.allowed if leader in self.allowed and self.allowed[1:] else self.running
        challenger = max(
            (arm for arm in rivals if arm != control),
            key=lambda arm: (arm == leader, self.rule.sign * self.adjusted.means[arm]),
        )
        served = self.allowed or [control]
        broken = self.traffic.status == "failed"
        shares, why = tomorrow(
            counts,
            self.adjusted,
            served,
            policy=policy,
            split=self.split,
            guards=guards,
            broken=broken,
        )
        gaps = self.evidence.gaps(self.radius)
        leads = gaps[:, leader] if self.rule.sign > 0 else gaps[:, :, leader]
        pace = periods.visitors_per_day(counts)
        left = self._visitors_left() if decision.reason == "unproven" else None
        found = Analysis(
            finding="",
            notes=[],
            verdict=decision.verdict,
            reason=decision.reason,
            winner=names[leader] if decision.verdict == "stop" else None,
            as_good=[names[arm] for arm in decision.as_good],
            leader=names[leader],
            control=names[control],
            challenger=names[challenger],
            arms=self._variants(gaps, self._of_all(shares, served)),
            differences=[
                Difference(names[arm], _estimate(leads[:, arm])) for arm in rivals if arm != leader
            ],
            guardrails=self.guardrails,
            checks=[
                self.traffic,
                health.check_periods(counts, self.evidence),
                *health.check_variants(counts, self.paused),
                *health.check_users(counts),
            ],
            worth=_estimate(gaps[:, challenger, control] * (30 * pace if pace else 10_000)),
            worth_over="30 days" if pace else "10,000 visitors",
            days_left=math.ceil(left / pace) if left and pace else None,
            visitors_left=int(left) if left else None,
            detect=float(self.rule.negligible(self.evidence)[leader][rivals].max()),
            confidence=round(1 - self.rule.risk, 12),
            metric=counts.reward.name,
            binary=counts.reward.binary,
            lower_is_better=self.rule.sign < 0,
            dates=[counts.periods[0], counts.periods[-1]] if counts.periods else None,
            history=self._history(challenger) if counts.periods else None,
        )
        wins_one_look = self.rule.suggests(self.evidence)[leader, rivals].sum() == len(rivals) - 1
        notes = [
            *assumed,
            *(
                each.detail
                for each in found.checks
                if each.status == "noted" and each.name != "Users"
            ),
            *wording.notes(found, self.rule.planned is not None, bool(wins_one_look)),
            *([why] if why and decision.verdict == "go on" else []),
            *counts.notes,
        ]
        return attrs.evolve(found, finding=wording.finding(found), notes=notes)

    def _variants(self, gaps: Floats, shares: list[float]) -> list[Variant]:
        counts, evidence, control = self.counts, self.evidence, self.control
        visitors, totals = counts.visitors.sum(axis=0), counts.reward.sums.sum(axis=0)
        lifts = evidence.lifts(self.radius)
        z = ratio(abs(evidence.lead), np.sqrt(evidence.variance))[:, control]
        tested = (evidence.weight * evidence.variance)[:, control] > 0
        losses = self._of_all(self.adjusted.among(self.running).expected_losses(), self.running)
        status = dict.fromkeys(self.paused, "paused") | dict.fromkeys(self.allowed, "running")
        return [
            Variant(
                name=name,
                status=status.get(arm, "harmful"),
                visitors=int(visitors[arm]),
                conversions=int(totals[arm]) if evidence.binary else float(totals[arm]),
                rate=float(totals[arm] / visitors[arm]) if visitors[arm] else None,
                adjusted_rate=float(self.adjusted.means[arm]) if visitors[arm] else None,
                lift=None if arm == control else _estimate(lifts[:, arm, control]),
                absolute_lift=None if arm == control else _estimate(gaps[:, arm, control]),
                p_value=float(2 * special.ndtr(-z[arm]))
                if tested[arm] and arm != control
                else None,
                p_best=self.chances[arm],
                expected_loss=losses[arm],
                share=shares[arm],
            )
            for arm, name in enumerate(self.names)
        ]

    def _visitors_left(self) -> float | None:
        rows, arms = slice(-periods.RECENT, None), self.allowed
        each = Evidence.of_each(self.visitors[rows, arms].T, by_variant(self.reward, rows, arms))
        return visitors_left(
            self.rule.among(arms),
            self.evidence.among(arms),
            self.look,
            recent=each.with_sums(each.sums.sum(axis=-1)),
            recent_visitors=float(self.counts.visitors[rows].sum()),
        )

    def _history(self, challenger: int) -> History:
        counts, pair = self.counts, [challenger, self.control]
        each = Evidence.of_each(
            self.visitors[:, pair].T, by_variant(self.reward, slice(None), pair)
        )
        so_far = each.with_sums(each.sums.cumsum(axis=-1))
        looks = Look(counts.visitors.sum(axis=1).cumsum(), np.arange(len(counts.periods)) + 1)
        lifts = so_far.lifts(self.rule.among(pair).radius(so_far, looks))[:, 0, 1]
        rates = np.where(counts.visitors > 0, ratio(counts.reward.sums, counts.visitors), np.nan)
        return History(list(counts.periods), list(counts.starts), rates, lifts)


def _estimate(ends: Floats) -> Estimate:
    return Estimate(*ends.tolist())
