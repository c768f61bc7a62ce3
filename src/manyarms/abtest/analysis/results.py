"""What `analyze` returns, and its tables."""

import math
from collections.abc import Callable

import attrs

from manyarms.abtest.advice import Advice, chance
from manyarms.abtest.analysis.health import HealthCheck
from manyarms.stats import Estimate, Floats
from manyarms.text import Table


@attrs.frozen(kw_only=True)
class Variant:
    """One variant's results.

    Attributes:
        name: As in the table.
        status: "running", "paused", or "harmful" if it fails a guardrail.
        visitors: In the periods that count.
        conversions: Or the total, for an amount such as revenue.
        rate: `conversions` for each visitor; None without visitors.
        adjusted_rate: The rate if all variants had had their traffic on the same days.
        lift: Its rate less the control's, as a share of the control's. None for the control.
        absolute_lift: Its rate less the control's.
        p_value: The two-sided z-test of that difference, which allows only a single look.
        p_best: Its chance of being the best of those that are not paused.
        expected_loss: What choosing it now gives up for each visitor, on average.
        share: Its part of tomorrow's traffic, if the test goes on.
    """

    name: str
    status: str
    visitors: int
    conversions: float
    rate: float | None
    adjusted_rate: float | None
    lift: Estimate | None
    absolute_lift: Estimate | None
    p_value: float | None
    p_best: float
    expected_loss: float
    share: float


@attrs.frozen
class Difference:
    """How the leader compares with another variant.

    Attributes:
        name: The other variant.
        lead: By how much the leader's rate is better.
    """

    name: str
    lead: Estimate


@attrs.frozen(kw_only=True)
class Guardrail:
    """What one variant does to one guardrail.

    Attributes:
        metric: The guardrail's column.
        variant: The variant's name.
        binary: Whether the guardrail is 0 or 1.
        lower_is_better: Whether a rise is harm.
        change: The variant's rate less the control's.
        status: "harmed", if that is proven; "in doubt", if a single look would say so; or "passed".
    """

    metric: str
    variant: str
    binary: bool
    lower_is_better: bool
    change: Estimate
    status: str


@attrs.frozen(eq=False)
class History:
    """The test over time.

    Attributes:
        periods: Their labels.
        starts: Their days from the first.
        rates: Each period's own rates, as period x variant. NaN where there were no visitors.
        lifts: The challenger's lift after each period: its value, low end and high end.
    """

    periods: list[str]
    starts: list[float]
    rates: Floats
    lifts: Floats


@attrs.frozen(kw_only=True, repr=False)
class Analysis(Advice):
    """What a test says so far.

    Attributes:
        finding: The verdict, in plain words.
        notes: How to read the tables, and how the input was read.
        verdict: "stop", "no difference", "go on", or None when none is safe.
        reason: For "stop": "clear winner" or "beats the control". For "no difference": "too small"
            or "planned size". For "go on": "unproven" or "guardrail in doubt". For None: "traffic",
            "guardrail" or "no spread".
        winner: The variant to roll out, after "stop".
        as_good: Others that would do as well as the winner or, after "no difference", each other.
        leader: The variant that is ahead, proven or not.
        control: The variant that lifts are measured from.
        challenger: The leader or, if that is the control, the best of the rest.
        arms: Each variant's results, in order of name.
        differences: The leader's lead over each other variant that is in the running.
        guardrails: What each variant does to each guardrail.
        checks: The health checks.
        worth: What the challenger adds to the control's total, over `worth_over`.
        worth_over: "30 days" at the recent traffic or, for totals, "10,000 visitors".
        days_left: About how long until a verdict, if the leads and the traffic stay as they are.
        visitors_left: Likewise, in visitors. Both are None if no end is in sight.
        detect: The relative lift that counts as too small to wait for.
        confidence: The level of every interval.
        metric: The name of the reward.
        binary: Whether it is 0 or 1.
        lower_is_better: Whether less of it is better.
        dates: The first and last period that count, or None for totals.
        history: The rates and the evidence over time, or None for totals. `to_dict` leaves it out.
    """

    verdict: str | None
    reason: str
    winner: str | None
    as_good: list[str]
    leader: str
    control: str
    challenger: str
    arms: list[Variant]
    differences: list[Difference]
    guardrails: list[Guardrail]
    checks: list[HealthCheck]
    worth: Estimate
    worth_over: str
    days_left: int | None
    visitors_left: int | None
    detect: float
    confidence: float
    metric: str
    binary: bool
    lower_is_better: bool
    dates: list[str] | None
    history: History | None = attrs.field(eq=False)

    def __getitem__(self, name: str) -> Variant:
        return {arm.name: arm for arm in self.arms}[name]

    @property
    def units(self) -> "Units":
        return Units.of(self.binary, max(abs(arm.rate or 0.0) for arm in self.arms))

    def tables(self) -> list[Table]:
        """The variants and their lifts; then the leads and the guardrails, if they say more."""
        tables = [self.variants_table(), self.lifts_table()]
        if len(self.differences) > 1 and self.leader != self.control:
            rows = [[each.name, self.units.ranged(each.lead)] for each in self.differences]
            header = [f"lead of {self.leader} over", self.units.gap_name]
            tables.append(Table(header, rows))
        return [*tables, self.guardrails_table()] if self.guardrails else tables

    def variants_table(self) -> Table:
        units, arms = self.units, self.arms
        total, mean = ("conversions", "rate") if self.binary else ("total", "per visitor")
        columns = {
            "variant": [_labelled(arm) for arm in arms],
            "visitors": [f"{arm.visitors:,}" for arm in arms],
            total: [f"{arm.conversions:,.0f}" for arm in arms],
            mean: [units.rate(arm.rate) for arm in arms],
        }
        if self.drifted:
            columns["like for like"] = [units.rate(arm.adjusted_rate) for arm in arms]
        if self.reason not in ("traffic", "no spread"):  # they would be a verdict by another name
            live = [arm.status != "paused" for arm in arms]
            chances = [chance(arm.p_best) for arm in arms]
            losses = [units.gap(arm.expected_loss, more=1).lstrip("+") for arm in arms]
            for heading, cells in ("chance best", chances), ("expected loss", losses):
                columns[heading] = [x if on else "-" for x, on in zip(cells, live, strict=True)]
        if self.verdict == "go on":
            columns["tomorrow"] = [f"{arm.share:.1%}" for arm in arms]
        return Table(list(columns), list(zip(*columns.values(), strict=True)))

    def lifts_table(self) -> Table:
        rows = [
            [arm.name, ranged(arm.lift, percent), self.units.ranged(arm.absolute_lift)]
            for arm in self.arms
            if arm.lift and arm.absolute_lift
        ]
        return Table([f"lift over {self.control}", "relative", self.units.gap_name], rows)

    def guardrails_table(self) -> Table:
        rows = []
        for each in self.guardrails:
            units = Units.of(each.binary, min(10 * each.change.margin, 1e15))
            better = "lower" if each.lower_is_better else "higher"
            change = f"{units.ranged(each.change)} {units.gap_name}"
            rows.append([f"{each.metric}: {each.variant}", each.status, change, better])
        return Table(["guardrail", "result", f"against {self.control}", "better if"], rows)

    @property
    def drifted(self) -> bool:
        """Whether some variant's plain rate is 2% off its adjusted one, and so could mislead."""
        pairs = [(arm.rate or 0.0, arm.adjusted_rate or 0.0) for arm in self.arms]
        return any(abs(plain - adjusted) > 0.02 * abs(plain) for plain, adjusted in pairs)


def _labelled(arm: Variant) -> str:
    return arm.name if arm.status == "running" else f"{arm.name} ({arm.status})"


@attrs.frozen
class Units:
    """How a metric is written: a rate as a percentage, and its gaps in points."""

    binary: bool
    places: int

    @classmethod
    def of(cls, binary: bool, size: float) -> "Units":
        """With decimals enough for three digits of `size`."""
        digits = math.floor(math.log10(size * (100 if binary else 1))) if size > 0 else 0
        return cls(binary, min(max(2, 2 - digits), 12))

    @property
    def gap_name(self) -> str:
        return "points" if self.binary else "per visitor"

    def rate(self, value: float | None) -> str:
        return "-" if value is None else f"{value:z,.{self.places}{'%' if self.binary else 'f'}}"

    def gap(self, value: float, more: int = 0) -> str:
        shown = 100 * value if self.binary else value
        return f"{shown:+z,.{self.places + more}f}" if math.isfinite(value) else "-"

    def ranged(self, found: Estimate) -> str:
        return ranged(found, self.gap)


def ranged(found: Estimate, write: Callable[[float], str]) -> str:
    """An estimate with those ends of its interval that say anything.

    >>> ranged(Estimate(0.2, -0.05, 0.5), percent), ranged(Estimate(3, 0.5, math.inf), percent)
    ('+20.0% (-5.0% to +50.0%)', '+300.0% (at least +50.0%)')
    """
    mean, low, high = map(write, attrs.astuple(found))
    if math.isnan(found.mean):
        return mean
    if math.isfinite(found.high):
        return f"{mean} ({low} to {high})"
    return (
        f"{mean} (at least {low})" if low != "-" and found.low != -1 else f"{mean} (no bound yet)"
    )


def percent(lift: float) -> str:
    return f"{lift:+z,.1%}" if math.isfinite(lift) else "-"
