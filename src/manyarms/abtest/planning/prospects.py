"""What each simulated design promises, and which one to recommend."""

import math
from typing import Self

import attrs
import numpy as np

from manyarms.abtest.advice import Advice, Z, wilson
from manyarms.abtest.planning.designs import Endings
from manyarms.abtest.planning.traffic import Setting
from manyarms.stats import RISK, Estimate, Floats, estimate, paired_difference
from manyarms.text import Table, plus_minus

_BAD_CASE = 0.05


@attrs.frozen
class Prospect:
    """One design. Each `Estimate` has a 95% interval for the error of the simulation."""

    name: str
    description: str
    conversions: Estimate
    gain: Estimate  # conversions beyond those of the even split
    bad_case: Estimate  # the 5th percentile of the gain
    ends_on_best: Estimate
    days_to_decision: Estimate  # a run that declares no winner decides when the results are all in
    declares_winner: Estimate
    false_winner: Estimate  # how often it declares one when the variants are equal
    gains: Floats = attrs.field(eq=False, repr=False)  # in each replication

    @classmethod
    def of(cls, name: str, description: str, endings: Endings, setting: Setting) -> Self:
        count = len(setting.rates) // 2
        rates, visitors = setting.rates[:count], endings.visitors[:count]
        # From true rates, not from drawn conversions, whose noise no design can help.
        gains = ((visitors - setting.visitors / rates.shape[1]) * rates).sum(axis=1)
        gain, even = estimate(gains), setting.visitors * float(setting.beliefs.means.mean())
        found = (endings.chosen[:count] * rates).sum(axis=1) == rates.max(axis=1)
        reach = Z * math.sqrt(_BAD_CASE * (1 - _BAD_CASE) / count)
        levels = [_BAD_CASE, max(_BAD_CASE - reach, 0), _BAD_CASE + reach]
        return cls(
            name,
            description,
            conversions=Estimate(even + gain.mean, even + gain.low, even + gain.high),
            gain=gain,
            bad_case=Estimate(*np.quantile(gains, levels).tolist()),
            ends_on_best=wilson(float(found.mean()), count),
            days_to_decision=estimate(endings.day[:count]),
            declares_winner=wilson(float(endings.declared[:count].mean()), count),
            false_winner=wilson(float(endings.declared[count:].mean()), count),
            gains=gains,
        )


@attrs.frozen(kw_only=True, repr=False)
class Plan(Advice):
    """The designs, the name of the one `recommended`, and the reason as `finding`."""

    recommended: str
    designs: list[Prospect]

    def __getitem__(self, name: str) -> Prospect:
        return {each.name: each for each in self.designs}[name]

    def tables(self) -> list[Table]:
        header = ["design", "gain", "bad case", "days", "ends on best", "declares", "if equal"]
        rows = [
            [
                each.name,
                *map(_whole, (each.gain, each.bad_case)),
                f"{each.days_to_decision.mean:.1f} ± {each.days_to_decision.margin:.1f}",
                *map(_percent, (each.ends_on_best, each.declares_winner, each.false_winner)),
            ]
            for each in self.designs
        ]
        return [Table(header, rows)]


def recommend(prospects: list[Prospect], setting: Setting, notes: list[str]) -> Plan:
    """The first, and so the simplest, design that is not clearly behind the one that gains most."""
    best = max(prospects, key=lambda each: each.gain.mean)
    choice = next(
        each
        for each in prospects
        if paired_difference(best.gains - each.gains, len(prospects)).low <= 0
    )
    said = [f"Recommended: {choice.name}. {choice.description[0].upper()}{choice.description[1:]}."]
    even = prospects[0]
    if choice is even:
        said += ["No other design gains enough to be told from the error of the simulation."]
    else:
        share = choice.gain.mean / even.conversions.mean
        said += [
            f"It gains {_whole(choice.gain)} conversions ({share:.1%}) over the even split",
            "and no design gains more." if choice is best else
            f"and {best.name}, at {_whole(best.gain)}, is not clearly better and is less simple.",
        ]  # fmt: skip
    said += [f"It ends on the best variant in {choice.ends_on_best.mean:.0%} of runs."]
    if choice.false_winner.low > RISK:
        said += [
            f"It proves nothing: among equal variants it still names a winner in "
            f"{choice.false_winner.mean:.0%} of runs."
        ]
    careful = [each for each in prospects if each.false_winner.low <= RISK]
    proof = max(careful, key=lambda each: each.declares_winner.mean, default=None)
    if proof is None or proof.declares_winner.mean < 0.5:
        said += ["With this traffic, no design is likely to prove a winner."]
    elif choice not in careful or proof.declares_winner.low > choice.declares_winner.high:
        # Of those as good at proving, the one that costs least.
        able = [each for each in careful if each.declares_winner.high >= proof.declares_winner.low]
        proof = max(able, key=lambda each: each.gain.mean)
        said += [
            f"If you need proof, choose {proof.name}: it declares a winner in "
            f"{proof.declares_winner.mean:.0%} of runs, and gains {_whole(proof.gain)}."
        ]
    return Plan(
        finding=" ".join(said),
        recommended=choice.name,
        designs=prospects,
        notes=[
            _worlds(setting, even),
            "Gain is conversions beyond the even split's, and one run in 20 falls below the bad "
            'case. Days are those to a decision. "Declares" is how often a winner is declared, and '
            '"if equal" how often that happens when there is none. ± is the error of the '
            "simulation (95%).",
            *(f"{each.name}: {each.description}." for each in prospects),
            *notes,
        ],
    )


def _worlds(setting: Setting, even: Prospect) -> str:
    beliefs, rate = setting.beliefs, setting.beliefs.means.mean()
    source = "drawn from what the past counts leave plausible, and designs start from those counts"
    if not beliefs.visitors.any():
        lift = beliefs.typical_gap / rate
        source = (
            f"drawn around {100 * rate:.3g}%, and two typically differ by {100 * lift:.3g}% of it"
        )
    late = f", with a {setting.delay}-day delay in conversions" * bool(setting.delay)
    return (
        f"{len(setting.rates) // 2:,} runs of {beliefs.n_arms} variants, for {setting.days:,} days "
        f"of {setting.visitors_per_day:,} visitors{late}. True rates are {source}. The even split "
        f"earns about {even.conversions.mean:,.0f} conversions."
    )


def _whole(found: Estimate) -> str:
    """Conversions, with no digits that only rounding errors could fill."""
    if found.margin < 0.05:
        return f"{found.mean:z,.1f}".removesuffix(".0")
    return plus_minus(found)


def _percent(found: Estimate) -> str:
    return f"{found.mean:.1%} ± {100 * found.margin:.1f}"
