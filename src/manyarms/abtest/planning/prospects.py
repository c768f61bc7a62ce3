"""What each simulated design promises, and which one to recommend."""

import math
from collections.abc import Callable
from typing import Self

import attrs
import numpy as np

from manyarms.abtest.advice import Advice, Z, wilson
from manyarms.abtest.planning.designs import Endings
from manyarms.abtest.planning.setting import Setting
from manyarms.stats import Estimate, Floats, estimate
from manyarms.text import Table, plus_minus

_BAD_CASE = 0.05
_AS_GOOD = 0.02  # a design that gains within this share of the most is as good
_CLOSE = 2.0  # margins of error, within which other draws might give other advice


@attrs.frozen
class Design:
    """A way to run the test: in words, as a command, and as a simulation."""

    name: str
    description: str
    command: str
    play: Callable[[Setting], Endings]
    planned_visitors: int | None = None
    learner: str | None = None


@attrs.frozen(kw_only=True)
class Prospect:
    """What one design promises. Each `Estimate` has a 95% interval for the simulation's error.

    Gains are conversions, or the amount, beyond those of a split that stays even. Where lower is
    better, they are what is avoided.

    Attributes:
        name: Of the design.
        description: How to run it.
        command: The `analyze` command that follows it, and whose rule was simulated.
        learner: For a bandit, the `Learner` that serves its split.
        planned_visitors: The size of the whole test, if it is fixed in advance.
        conversions: In all, over the days of the test.
        gain: Over those days.
        total_gain: Over the horizon, with the final choice served after the test.
        bad_case: The total gain that one run in 20 falls below.
        ends_on_best: How often the final choice is the best variant.
        days_to_decision: A run that the rule never ends decides when all results are in.
        declares_winner: How often it calls its choice a winner.
        false_winner: How often it does so when the variants are equal.
        gains: The total gain in each run.
    """

    name: str
    description: str
    command: str
    learner: str | None
    planned_visitors: int | None
    conversions: Estimate
    gain: Estimate
    total_gain: Estimate
    bad_case: Estimate
    ends_on_best: Estimate
    days_to_decision: Estimate
    declares_winner: Estimate
    false_winner: Estimate
    gains: Floats = attrs.field(eq=False, repr=False)

    @classmethod
    def of(cls, design: Design, setting: Setting, count: int) -> Self:
        """Simulate a design, and sum up how it did.

        Args:
            design: How the test is run.
            setting: The traffic, and the true rates of each simulated test.
            count: How many of those tests have drawn rates. The rest have equal ones.
        """
        beliefs, endings = setting.beliefs, design.play(setting)
        rates, chosen, day = (
            setting.rates[:, :count],
            endings.chosen[:, :count],
            endings.day[:count],
        )
        # From true rates, not from drawn conversions, whose noise no design can help.
        above = beliefs.step * (rates - rates.mean(axis=0))
        moved = (endings.visitors[:, :count] - setting.visitors / len(rates)).round(3)
        during = (moved * above).sum(axis=0)
        later = np.maximum(setting.horizon - np.maximum(day, setting.days), 0)
        gains = during + later * setting.visitors_per_day * (chosen * above).sum(axis=0)
        reach = Z * math.sqrt(_BAD_CASE * (1 - _BAD_CASE) / count)
        levels = [_BAD_CASE, max(_BAD_CASE - reach, 0), _BAD_CASE + reach]
        found, twins = (chosen * (rates == rates.max(axis=0))).sum(axis=0), endings.declared[count:]
        return cls(
            name=design.name,
            description=design.description,
            command=design.command,
            learner=design.learner,
            planned_visitors=design.planned_visitors,
            conversions=estimate(setting.visitors * beliefs.baseline + beliefs.sign * during),
            gain=estimate(during),
            total_gain=estimate(gains),
            bad_case=Estimate(*np.quantile(gains, levels).tolist()),
            ends_on_best=wilson(float(found.mean()), count),
            days_to_decision=estimate(day),
            declares_winner=wilson(float(endings.declared[:count].mean()), count),
            false_winner=wilson(float(twins.mean()), len(twins)),
            gains=gains,
        )


@attrs.frozen(kw_only=True, repr=False)
class Plan(Advice):
    """Which design to run. `plan[name]` is one design's `Prospect`.

    Attributes:
        finding: The advice, and the reason for it.
        notes: What was simulated, and how to follow each design.
        recommended: The name of the design to run.
        command: The `analyze` command that follows it.
        horizon: The days over which designs were valued.
        unit: What gains are counted in.
        designs: From the simplest to the most involved.
    """

    recommended: str
    command: str
    horizon: int
    unit: str
    designs: list[Prospect]

    def __getitem__(self, name: str) -> Prospect:
        return {each.name: each for each in self.designs}[name]

    def tables(self) -> list[Table]:
        """One row for each design."""
        gains = ["gain in test", f"in {self.horizon:,} days", "bad case"]
        rows = [
            [
                each.name,
                *map(_whole, (each.gain, each.total_gain)),
                f"{each.bad_case.mean:z,.{0 if each.bad_case.margin > 1 else 1}f}",
                f"{each.days_to_decision.mean:.1f}",
                *map(_percent, (each.ends_on_best, each.declares_winner, each.false_winner)),
            ]
            for each in self.designs
        ]
        return [Table(["design", *gains, "days", "ends on best", "declares", "if equal"], rows)]


def simplest_good(prospects: list[Prospect]) -> tuple[str, bool]:
    """The first, and so the simplest, design that gains about the most; and whether it is close."""
    best, close = max(prospects, key=lambda each: each.total_gain.mean), False
    # What is a negligible part of all conversions is no reason for a more involved design.
    slack = 1e-4 * abs(best.conversions.mean)
    for each in prospects:
        spare = estimate(each.gains - (1 - _AS_GOOD) * best.gains + slack)
        close |= abs(spare.mean) < _CLOSE * spare.margin
        if spare.mean >= 0:
            return each.name, close
    return best.name, True


def recommend(
    prospects: list[Prospect], name: str, setting: Setting, risk: float, notes: list[str]
) -> Plan:
    """The plan that advises the design called `name`. `risk` is that of a false winner."""
    choice = next(each for each in prospects if each.name == name)
    best, beliefs = max(prospects, key=lambda each: each.total_gain.mean), setting.beliefs
    unit = ("conversions" if beliefs.binary else "in total") + (", avoided" * (beliefs.sign < 0))
    gained = f"{'gains' if beliefs.sign > 0 else 'avoids'} {_whole(choice.total_gain)}"
    share = choice.total_gain.mean / max(abs(beliefs.baseline), 1e-12)
    share /= setting.horizon * setting.visitors_per_day
    said = [
        f"Recommended: {choice.name}. {choice.description[0].upper()}{choice.description[1:]}.",
        f"Over {setting.horizon:,} days, test and roll-out together, it {gained} "
        f"{unit.partition(',')[0]} ({share:.1%}) against a split that stays even.",
    ]
    if choice is not best:
        said += [f"No design does clearly better: the most is {_whole(best.total_gain)}."]
    said += [f"It ends on the best variant in {choice.ends_on_best.mean:.0%} of runs."]
    said += _on_proof(prospects, choice, risk)
    follow = f"Follow it with: {choice.command}"
    if choice.learner:
        follow += f" (or serve it with {choice.learner})"
    return Plan(
        finding=" ".join(said),
        recommended=choice.name,
        command=choice.command,
        horizon=setting.horizon,
        unit=unit,
        designs=prospects,
        notes=[
            follow,
            _simulated(setting, len(choice.gains)),
            "Gains are against a split that stays even, and one run in 20 falls below the bad "
            'case. Days are those to a decision. "Declares" is how often a winner is declared, and '
            '"if equal" how often that happens when there is none. ± is the error of the '
            "simulation (95%).",
            *(f"{each.name}: {each.description}. Run: {each.command}" for each in prospects),
            *notes,
        ],
    )


def _on_proof(prospects: list[Prospect], choice: Prospect, risk: float) -> list[str]:
    said = []
    careful = [each for each in prospects if each.false_winner.mean <= 2 * risk + 0.1]
    if choice not in careful:
        said += [
            f"It proves nothing: among equal variants it still names a winner in "
            f"{choice.false_winner.mean:.0%} of runs."
        ]
    most = max(each.declares_winner.mean for each in careful)
    if most < 0.5:
        return [*said, "With this traffic, no design is likely to prove a winner."]
    able = [each for each in careful if each.declares_winner.mean >= 0.9 * most]
    if choice in able:
        return said
    proof = max(able, key=lambda each: each.total_gain.mean)
    return [
        *said,
        f"If you need proof, choose {proof.name}: it declares a winner in "
        f"{proof.declares_winner.mean:.0%} of runs, and gains {_whole(proof.total_gain)}.",
    ]


def _simulated(setting: Setting, count: int) -> str:
    beliefs = setting.beliefs
    source = "drawn from what the past counts leave plausible, and designs start from those counts"
    if not beliefs.visitors.any():
        around = f"{100 * beliefs.baseline:.3g}%" if beliefs.binary else f"{beliefs.baseline:,.4g}"
        lift = 100 * beliefs.typical_lift
        source = f"drawn around {around}, and two typically differ by {lift:.3g}% of it"
    late = f", with a {setting.delay}-day delay in conversions" if setting.delay else ""
    return (
        f"{count:,} runs of {beliefs.n_arms} variants, for up to {setting.days:,} days of "
        f"{setting.visitors_per_day:,} visitors{late}. The choice is then served until day "
        f"{setting.horizon:,}. True rates are {source}. An even split comes to about "
        f"{setting.visitors * beliefs.baseline:,.0f} in the days of the test."
    )


def _whole(found: Estimate) -> str:
    """Conversions, with no digits that only rounding errors could fill."""
    if found.margin < 0.05:
        return f"{found.mean:z,.1f}".removesuffix(".0")
    return plus_minus(found)


def _percent(found: Estimate) -> str:
    return f"{found.mean:.0%} ± {100 * found.margin:.0f}"
