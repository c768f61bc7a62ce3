"""Which design to run: each is simulated, side by side, in the worlds that could be true."""

from collections.abc import Callable
from functools import partial
from typing import Any, Unpack

import attrs
import numpy as np

from manyarms.abtest.analysis.split import splits_from_counts
from manyarms.abtest.planning import designs, luck
from manyarms.abtest.planning.beliefs import Beliefs
from manyarms.abtest.planning.prospects import Plan, Prospect, recommend
from manyarms.abtest.planning.traffic import Setting, by_cohort, by_visitor
from manyarms.abtest.reading import read_counts
from manyarms.abtest.reading.layout import Columns
from manyarms.core import Policy, Runner, Seed
from manyarms.core.streams import stream_key
from manyarms.core.validation import number, one_of, whole
from manyarms.engine import ENGINES
from manyarms.environments import Bernoulli
from manyarms.experiments import Entry, Policies, enter
from manyarms.live import BURN_IN, Guards
from manyarms.policies import EpsilonGreedy, Thompson, TopTwoThompson

MAX_VARIANTS = 50
MAX_DAYS = 1_000
MAX_SPLITS = 10_000_000  # replications x days x variants
MAX_PAIRS = 2_500_000  # replications x variants x variants
MAX_VISITS = 2_000_000_000  # replications x visitors, for a policy played visitor by visitor
MAX_WAITING = 10_000_000  # its visitors whose feedback is not yet due

# What a design is, in words that tell the user how to run it, and how to play it.
_Design = tuple[str, Callable[[Setting], designs.Endings]]


def plan(
    past: Any = None,
    *,
    visitors_per_day: int,
    days: int,
    baseline: float | None = None,
    lift: float | None = None,
    variants: int | None = None,
    delay: int = 0,
    detect: float | None = None,
    policies: Policies | None = None,
    floor: float | None = None,
    burn_in: int = BURN_IN,
    replications: int = 1_000,
    seed: Seed = 0,
    engine: str = "auto",
    progress: Callable[[int, int], None] | None = None,
    cumulative: bool | None = None,
    **columns: Unpack[Columns],
) -> Plan:
    """Simulate the usual designs and any other `policies`, and recommend one.

    Give `past` counts, as `analyze` takes them, or else a `baseline` rate, the `lift` by which two
    variants typically differ (0.1 is a tenth of the baseline) and the number of `variants` (2).
    Conversions are known `delay` days late. The fixed test is sized to `detect` a lift, by default
    the typical one. `floor` and `burn_in` apply to the two Thompson designs, as in `analyze`.
    """
    notes: list[str] = []
    if past is not None:
        if (baseline, lift, variants) != (None, None, None):
            raise ValueError("give past counts, or a baseline and a lift, but not both")
        counts = read_counts(past, cumulative, **columns)
        whole(2, MAX_VARIANTS)("the number of variants", len(counts.names))
        beliefs, notes = Beliefs.from_counts(counts), list(counts.notes)
    elif baseline is None or lift is None:
        raise ValueError("give past counts, or both a baseline rate and a plausible lift")
    elif cumulative is not None or any(name is not None for name in columns.values()):
        raise TypeError(f"without past counts, {', '.join(columns) or 'cumulative'} has no use")
    else:
        n_arms = whole(2, MAX_VARIANTS)("variants", 2 if variants is None else variants)
        beliefs = Beliefs.from_lift(baseline, lift, n_arms)

    days = whole(1, MAX_DAYS)("days", days)
    most = min(MAX_SPLITS // (days * beliefs.n_arms), MAX_PAIRS // beliefs.n_arms**2)
    name = f"replications of {days:,} days and {beliefs.n_arms} variants"
    replications = whole(20, most)(name, replications)
    key = stream_key(seed)
    rates = luck.generator(*key).beta(beliefs.alphas, beliefs.betas, (replications, beliefs.n_arms))
    setting = Setting(
        beliefs,
        # Each world has a twin in which the variants are equal, to count false winners.
        np.vstack([rates, rates.mean(axis=1, keepdims=True).repeat(beliefs.n_arms, axis=1)]),
        whole(1, 10**9)("visitors_per_day", visitors_per_day),
        days,
        whole(0, MAX_DAYS)("delay, in days,", delay),
        key,
        one_of(*ENGINES)("engine", engine),
    )
    guards = Guards.checked(beliefs.n_arms, floor, burn_in)
    field = _usual_designs(setting, detect, guards)
    for entry in [] if policies is None else enter(policies, Policy, "policies"):
        label = entry.label + " (as given)" * (entry.label in field)
        field[label] = _plug_in(entry, setting)

    if progress:
        setting = attrs.evolve(setting, progress=_Meter(progress, len(field)).add)
    prospects = [
        Prospect.of(name, how, play(setting), setting) for name, (how, play) in field.items()
    ]
    return recommend(prospects, setting, notes)


def _usual_designs(setting: Setting, detect: float | None, guards: Guards) -> dict[str, _Design]:
    """From the simplest to the most involved, which is the order of preference in a tie."""
    beliefs, rate = setting.beliefs, float(setting.beliefs.means.mean())
    lift = beliefs.typical_gap / rate if detect is None else number(1e-9, 1e9)("detect", detect)
    powered = designs.powered_size(rate, lift * rate, beliefs.n_arms)
    needed = -(-powered * beliefs.n_arms // setting.visitors_per_day)
    fixed = f"test {powered:,} visitors per variant (80% power for a lift of {100 * lift:.3g}%)"
    if needed > setting.days:
        fixed += f", which would take {needed:,} days, so it is cut short"
    waiting = setting.delay * setting.visitors_per_day
    size = designs.most_profitable_size(beliefs, setting.visitors, waiting)
    short = f"test {size:,} visitors per variant, then roll out the leader, proven or not"
    until = "until analyze says stop"
    guarded = f"with at least {100 * guards.floor:.3g}% for each variant, {until}"

    def daily(policy: Policy, guards: Guards = Guards()) -> Any:  # noqa: B008
        return lambda setting: designs.look_daily(by_cohort(policy, guards, setting), setting)

    return {
        "even split": (
            "split evenly on every day, and judge once at the end",
            partial(designs.roll_out_after, setting.visitors, True),
        ),
        "fixed test": (
            f"{fixed}, then roll out the leader",
            partial(designs.roll_out_after, powered, True),
        ),
        "even split, stop early": (f"split evenly {until}", daily(EpsilonGreedy(1.0))),
        "Test & Roll": (
            short if size else "run no test, and roll out the leader now",
            partial(designs.roll_out_after, size, False),
        ),
        "epsilon-greedy": (
            f"each day, give the leader 90% and split the rest evenly, {until}",
            daily(EpsilonGreedy(0.1)),
        ),
        "Thompson": (
            f"each day, split by the chance of being best, {guarded}",
            daily(Thompson(), guards),
        ),
        "top-two Thompson": (
            f"each day, split between the likely best and its closest rival, {guarded}",
            daily(TopTwoThompson(), guards),
        ),
    }


def _plug_in(entry: Entry, setting: Setting) -> _Design:
    """A policy as it is, with no floor. One that does not fit is refused before any work."""
    policy, how = entry.plugin, f"run {entry.description} with daily updates and no floor"
    Runner(Bernoulli(setting.rates[0]), policy).set_up(setting.visitors)
    if splits_from_counts(policy):
        return how, lambda setting: designs.look_daily(
            by_cohort(policy, Guards(), setting), setting
        )
    waiting = setting.visitors_per_day * min(setting.delay + 1, setting.days)
    if len(setting.rates) // 2 * setting.visitors > MAX_VISITS or waiting > MAX_WAITING:
        raise ValueError(
            f"{entry.label} is played visitor by visitor, which allows {MAX_VISITS:,} visitors "
            f"over all replications and {MAX_WAITING:,} awaiting feedback: lower them, or give "
            "the policy `probabilities` and `counts_only = True`"
        )
    if setting.beliefs.visitors.any() and not policy.starts_from_counts:
        how += "; it cannot use the past counts"
    return how, lambda setting: designs.look_daily(by_visitor(policy, setting), setting)


@attrs.define
class _Meter:
    """Adds up shares of designs, and reports them in thousandths."""

    report: Callable[[int, int], None]
    designs: int
    done: float = 0.0

    def add(self, share: float) -> None:
        self.done += share
        self.report(min(round(1000 * self.done), 1000 * self.designs), 1000 * self.designs)
