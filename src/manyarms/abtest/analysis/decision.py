"""From the stopping rule, the guardrails and the traffic check to one verdict."""

import math

import attrs
import numpy as np

from manyarms.abtest.analysis.evidence import Evidence, ratio
from manyarms.abtest.analysis.results import Guardrail
from manyarms.abtest.analysis.stopping import Look, StoppingRule
from manyarms.abtest.reading.counts import Metric
from manyarms.stats import Estimate, Floats

_FURTHEST = 10_000  # times the visitors so far, beyond which no end is in sight


@attrs.frozen
class Decision:
    """A verdict and its reason, as in `Analysis`, with variants given by their places."""

    verdict: str | None
    reason: str
    leader: int
    as_good: list[int] = attrs.Factory(list)


def decide(
    rule: StoppingRule, evidence: Evidence, look: Look, arms: list[int], chances: list[float]
) -> Decision:
    """The verdict among `arms`, on the reward alone. `chances` of being best break ties."""
    local = rule.among(arms)
    ruling = local.judge(evidence.among(arms), look)
    places = range(len(arms))
    first = max(places, key=lambda i: (ruling.winner[i], ruling.ahead[i], chances[arms[i]]))
    unbeaten = [i for i in places if i != first and not ruling.beats[first, i]]
    if ruling.winner[first]:
        if not unbeaten or local.control is None:
            return Decision("stop", "clear winner", arms[first])
        also = [arms[i] for i in unbeaten if ruling.beats[i, local.control]]
        return Decision("stop", "beats the control", arms[first], also)
    if not ruling.no_difference:
        return Decision("go on", "unproven", arms[first])
    if rule.is_last(look):
        level = [arms[i] for i in places if not ruling.beats[:, i].any()]
        return Decision("no difference", "planned size", arms[first], level)
    level = [arms[i] for i in places if ruling.good_enough[i]]
    return Decision("no difference", "too small", arms[first], level)


def check_guardrail(
    rule: StoppingRule, look: Look, visitors: Floats, metric: Metric, names: list[str]
) -> list[Guardrail]:
    """What each variant does to the metric, which is better the way that `rule.sign` says."""
    evidence, control = Evidence.of_table(visitors, metric), rule.control
    assert control is not None
    if not evidence.has_spread and not look.periods:
        raise ValueError(
            f"the guardrail {metric.name!r} is an amount, and its totals do not show its noise: "
            "give it by day, or for each visitor"
        )
    radius = rule.radius(evidence, look)
    doubted = rule.suggests(evidence)[control]
    # A planned test has no more days in which to clear a doubt.
    harmed = rule.beats(evidence, radius)[control] | (doubted & rule.is_last(look))
    changes = evidence.gaps(radius)[:, :, control]
    return [
        Guardrail(
            metric=metric.name,
            variant=name,
            binary=metric.binary,
            lower_is_better=rule.sign < 0,
            change=Estimate(*changes[:, arm].tolist()),
            status="harmed" if harmed[arm] else "in doubt" if doubted[arm] else "passed",
        )
        for arm, name in enumerate(names)
        if arm != control
    ]


def visitors_left(
    rule: StoppingRule, evidence: Evidence, look: Look, recent: Evidence, recent_visitors: float
) -> float | None:
    """The visitors until the rule ends the test, if every lead and the `recent` split stay put."""
    if not recent_visitors:
        return None
    growth = ratio(recent.weight / recent_visitors, evidence.weight)

    def ends_after(more: float) -> bool:
        later = Look(look.visitors + more, look.periods * (1 + more / look.visitors))
        return bool(
            rule.judge(evidence.with_sums(evidence.sums * (1 + more * growth)), later).ended
        )

    low, high = look.visitors / 1000, look.visitors * _FURTHEST
    if rule.planned is not None:
        high = max(rule.planned - look.visitors, 0) + 3 * look.visitors
    if not ends_after(high):
        return None
    while high > 1.01 * low:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if ends_after(middle) else (middle, high)
    if rule.planned is not None and rule.is_last(Look(rule.planned, look.periods)):
        high = min(high, rule.planned - look.visitors)
    return float(np.ceil(high))
