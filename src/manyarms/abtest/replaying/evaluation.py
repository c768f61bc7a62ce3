"""What other policies would have earned on a log."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

import attrs
import numpy as np
from scipy import special

from manyarms.abtest.advice import Advice, Z
from manyarms.abtest.analysis.roles import sounds_bad
from manyarms.abtest.reading.layout import Columns
from manyarms.abtest.reading.log import Log, read_log
from manyarms.abtest.replaying.estimators import (
    MIN_AMOUNTS,
    MIN_CONVERSIONS,
    MIN_SAMPLE,
    FixedValue,
    Sums,
)
from manyarms.abtest.replaying.replayed_log import ContextualLog, ReplayedLog
from manyarms.core import Delay, Policy, Seed, one_of, probability, whole
from manyarms.experiments import Outcome, Policies, compare
from manyarms.policies import UCB1, EpsilonGreedy, GaussianThompson, LinUCB, Thompson
from manyarms.stats import RISK, Estimate, Floats
from manyarms.text import Table

MAX_OFFERS = 2_000_000_000  # rows x replications
_STRETCHES = 10  # of the bootstrap


@attrs.frozen
class LearnedValue:
    """The reward per visitor of a learning policy, over the rounds that its replay kept.

    Attributes:
        name: Of the policy.
        value: With a 95% interval.
        effective_sample_size: The rounds that were kept, on average.
        too_thin: Whether they are too few for the value to be trusted.
    """

    name: str
    value: Estimate
    effective_sample_size: float
    too_thin: bool


@attrs.frozen(kw_only=True, repr=False)
class Replay(Advice):
    """What each policy would have earned. `replay[name]` is one of `learning` or of `fixed`.

    Attributes:
        finding: The result, in plain words.
        notes: How to read the tables, and how the log was read.
        rows: The decisions in the log.
        logged: The reward per visitor in the log itself.
        binary: Whether every reward is 0 or 1.
        learning: The value of each policy that was replayed.
        fixed: The value of the even split, of each given split, and of each single variant.
    """

    rows: int
    logged: Estimate
    binary: bool
    learning: list[LearnedValue]
    fixed: list[FixedValue]

    def __getitem__(self, name: str) -> Any:
        values: list[Any] = [*self.learning, *self.fixed]
        return {each.name: each for each in values}[name]

    def tables(self) -> list[Table]:
        def row(each: LearnedValue | FixedValue, *values: Estimate) -> list[str]:
            size = f"{each.effective_sample_size:,.0f}"
            shown = [_with_interval(value, self.binary) for value in values]
            return [each.name, *shown, f"{size} (too thin)" if each.too_thin else size]

        learning = [row(each, each.value) for each in self.learning]
        fixed = [row(each, each.ips, each.snips, each.doubly_robust) for each in self.fixed]
        return [
            Table(["learning policy", "replay", "effective sample"], learning),
            Table(["fixed policy", "IPS", "SNIPS", "doubly robust", "effective sample"], fixed),
        ]


def replay(
    log: Any,
    policies: Policies | None = None,
    *,
    splits: Mapping[str, Mapping[Any, float]] | None = None,
    context: Sequence[str] = (),
    constant_split: bool = False,
    lower_is_better: bool | None = None,
    batch: int = 1,
    delay: Delay = 0,
    replications: int = 30,
    seed: Seed = 0,
    workers: int | None = None,
    engine: str = "auto",
    progress: Callable[[int, int], None] | None = None,
    **columns: Unpack[Columns],
) -> Replay:
    """Estimate from a log what other policies would have earned.

    Args:
        log: A path, a data frame, a store's URL or a list of tables, with a row for each visitor.
        policies: Those that learn as they are replayed. By default, a few that suit the log.
        splits: Fixed splits to value, such as `{"mostly new": {"old": 0.1, "new": 0.9}}`. The even
            split and each single variant always are.
        context: Columns of numbers for the policies to see. A last feature of 1 is added, so that
            a linear model has an intercept, unless one of them is a constant already.
        constant_split: Declares that an uneven split never changed, in a log without probabilities.
        lower_is_better: As in `analyze`. The reward is then 1 less the column if that is 0 or 1,
            and otherwise its negative.
        batch: Feedback arrives after each so many kept rounds.
        delay: The kept rounds until a reward is known, as for `Runner`.
        replications: Replays of each learning policy.
        seed: Fixes the replays.
        workers: The processes to use, as for `compare`.
        engine: "auto", "compiled" or "python".
        progress: Is called with the work that is done, and the work in all.
        **columns: The names of columns: `arm`, `reward`, `time`, `probability` and `user`; and
            `experiment`, if the log has several.
    """
    read = read_log(
        log, columns, [context] if isinstance(context, str) else context, constant_split
    )
    read, turned = _higher_is_better(read, lower_is_better)
    rows, sums = len(read.arms), Sums.of(read)
    whole(10, MAX_OFFERS // rows)(f"replications of {rows:,} rows", replications)
    fixed = [sums.value(name, split) for name, split in _splits(read.names, splits or {}).items()]

    in_order = (ContextualLog if context else ReplayedLog).of(read)
    resampled = attrs.evolve(in_order, stretch=max(-(-rows // _STRETCHES), min(rows, 100)))
    field = _usual_policies(read) if policies is None else policies
    rounds = max(1, round(rows * in_order.rarest))  # as many as a replay can expect to keep

    def play(world: ReplayedLog, before: int) -> Mapping[str, Outcome]:
        told = progress and (lambda done, total: progress(before * total + done, 2 * total))
        settings: dict[str, Any] = {"batch": batch, "delay": delay, "progress": told}
        return compare(world, field, rounds, replications, seed, workers, engine, **settings)

    runs, others = play(in_order, 0), play(resampled, 1)
    learning = [_learned(name, runs[name], others[name], sums) for name in runs]
    earned = read.rewards.mean(axis=1)
    logged = sums.interval(earned.mean(), earned.std() / math.sqrt(rows), rows)
    return Replay(
        finding=turned + _finding(read, logged, learning, fixed, sums.binary),
        notes=[*_notes(read, rounds, learning, fixed), *read.notes],
        rows=rows,
        logged=logged,
        binary=sums.binary,
        learning=learning,
        fixed=fixed,
    )


def _higher_is_better(log: Log, lower_is_better: bool | None) -> tuple[Log, str]:
    """The log with rewards that policies should seek, and a sentence if they had to be turned."""
    lower = one_of(None, False, True)("lower_is_better", lower_is_better)
    if not (sounds_bad(log.reward_name) if lower is None else lower):
        return log, ""
    binary = np.isin(log.rewards, (0, 1)).all()
    reward = "a visitor without it" if binary else "its negative"
    said = f"Lower is better for {log.reward_name or 'the columns'}, so the reward is {reward}. "
    return attrs.evolve(log, rewards=float(binary) - log.rewards), said


def _usual_policies(log: Log) -> dict[str, Policy]:
    usual: dict[str, Policy] = {"epsilon-greedy": EpsilonGreedy(epsilon=0.1)}
    if log.rewards.min() >= 0 and log.rewards.max() <= 1:
        usual |= {"UCB1": UCB1(), "Thompson": Thompson()}
    else:
        usual |= {"Gaussian Thompson": GaussianThompson()}
    return usual | ({"LinUCB": LinUCB()} if log.contexts.shape[1] else {})


def _splits(names: list[str], given: Mapping[str, Mapping[Any, float]]) -> dict[str, Floats]:
    splits = {"even split": np.full(len(names), 1 / len(names))}
    for label, shares in given.items():
        if not isinstance(shares, Mapping):
            raise TypeError(f"the split {label!r} must map variants to shares, not {shares!r}")
        split = np.zeros(len(names))
        for name, share in shares.items():
            if str(name) not in names:
                known = ", ".join(map(repr, names[:20]))
                raise ValueError(f"the log never shows {name!r}; its variants include {known}")
            split[names.index(str(name))] = probability(f"the share of {name!r}", share)
        if abs(split.sum() - 1) > 1e-6:
            raise ValueError(f"the shares of {label!r} must add up to 1, not {split.sum():g}")
        splits[str(label)] = split
    for name, split in zip(names, np.eye(len(names)), strict=True):
        splits.setdefault(f"always {name}", split)
    return splits


def _learned(name: str, in_order: Outcome, resampled: Outcome, sums: Sums) -> LearnedValue:
    """The replays of the log give the value; those of resampled logs, how far it could be off."""
    size, played = float(in_order.rounds.mean()), resampled.rounds > 0
    if not size or played.sum() < 2:
        return LearnedValue(name, Estimate(math.nan, math.nan, math.nan), size, too_thin=True)
    spread = (resampled.total_reward[played] / resampled.rounds[played]).std(ddof=1)
    error = -special.stdtrit(played.sum() - 1, RISK / 2) / Z * spread
    value = sums.interval(in_order.total_reward.mean() / size, error, size)
    return LearnedValue(name, value, size, sums.too_thin(size))


def _with_interval(found: Estimate, percent: bool) -> str:
    if math.isnan(found.mean):
        return "-"
    mean, low, high = (100 * end if percent else end for end in attrs.astuple(found))
    places = min(max(0, 1 - math.floor(math.log10((high - low) / 2))), 9) if high > low else 2
    return f"{mean:z,.{places}f}{'%' * percent} ({low:z,.{places}f} to {high:z,.{places}f})"


def _finding(
    log: Log, logged: Estimate, learning: list[LearnedValue], fixed: list[FixedValue], binary: bool
) -> str:
    who = "An even split earns" if log.complete else "The log earned"
    said = f"{who} {_with_interval(logged, binary)}{' a visitor' * (not binary)}."
    values = [(each.name, each.value) for each in learning if not each.too_thin]
    values += [(each.name, each.snips) for each in fixed if not each.too_thin]
    if not values:
        return f"{said} It is too thin to tell what any other policy would have earned."
    # The best is picked from the same data, so the bar rises with the number of candidates.
    stricter = -special.ndtri(RISK / 2 / len(values)) / Z

    def clearly_better(value: Estimate) -> bool:
        doubt = math.hypot(value.mean - value.low, logged.high - logged.mean)
        return bool(value.mean - logged.mean > stricter * doubt)

    name, value = max(values, key=lambda each: (clearly_better(each[1]), each[1].mean))
    earned = _with_interval(value, binary)
    if clearly_better(value):
        return f"{said} The policy '{name}' would have earned clearly more: {earned}."
    thin = len(learning) + len(fixed) - len(values)
    if thin:
        return f"{said} It is too thin to tell for {thin} policies, and no other is clearly better."
    return f"{said} No policy is clearly better; the highest is '{name}', at {earned}."


def _notes(
    log: Log, rounds: int, learning: list[LearnedValue], fixed: list[FixedValue]
) -> list[str]:
    notes = ["Values are rewards per visitor, with 95% intervals."]
    if not log.complete:
        notes.append(
            f"A replay keeps about {rounds:,} of the {len(log.arms):,} rows, because the rarest "
            f"logged choice had a probability of {log.probabilities.min():.3g}. It values a run of "
            "that length; with all the traffic, a policy would have had longer to learn."
        )
    if any(each.too_thin for each in learning) or any(each.too_thin for each in fixed):
        notes.append(
            f"Too thin to tell: the effective sample is under {MIN_SAMPLE} rows, or would hold "
            f"under {MIN_CONVERSIONS} conversions or {MIN_AMOUNTS} amounts, or the log lacks some "
            "of the policy's choices. Trust neither those values nor their intervals."
        )
    return notes
