"""The rules that policies and environments share: a seed, and nothing else, decides a run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any

import attrs

from manyarms.checks.rules import CheckFailed, Rule, blame
from manyarms.checks.state import contents, reachable, snapshot
from manyarms.core import Round, Run, Runner, Streams, Unseedable
from manyarms.engine import NotCompilable


@attrs.frozen
class Transcript:
    """What a watched run did."""

    trace: list[Round]
    recommended: int | None
    observations: list[object]


def play(run: Run, seed: int, **stand_ins: object) -> Transcript:
    """Interpret a recorded run, with stand-ins for its `policy` or its `environment`.

    Rejected rounds count, so it always ends.
    """
    streams = Streams.for_replications(run)
    streams.seed((0, 0), seed)
    for number, rng in enumerate((streams.policy, streams.world, streams.rewards, streams.delays)):
        rng.seed(f"{seed} {number}")
    for name, stand_in in stand_ins.items():
        setattr(run, name, stand_in)
    with streams.loan().in_use():
        run.start(streams)
        run.play(streams, run.rounds)
        run.finish(streams)
    trace = run.trace.rounds() if run.trace else []
    return Transcript(trace, run.recommended, _observations(trace))


@contextmanager
def seedable() -> Iterator[None]:
    """Count a refusal of the plug-in's randomness as a breach of its own rule."""
    try:
        yield
    except Unseedable as refusal:
        raise CheckFailed(Rule.ONLY_RNG, str(refusal)) from None


def check_repeatable(plugin: object, played: Callable[[int], Transcript]) -> Transcript:
    """Hold `played(seed)`, a run on a copy of the plug-in, to the rules. Return that of seed 0."""
    name = type(plugin).__name__
    before = {where: snapshot(value) for where, value in reachable(plugin).items()}
    first = played(0)

    def repeat() -> None:
        try:
            again = played(0)
            if again == first:
                return
            symptom = f"two runs on one seed {difference(first.trace, again.trace)}"
        except Exception as error:
            symptom = f"only the first of two runs on one seed worked ({error})"
        for where, value in reachable(plugin).items():
            if before.get(where) != snapshot(value):
                detail = f"{name} changes {where}, which outlives a run, and {symptom}"
                raise CheckFailed(Rule.NO_LEAK, f"{detail}. Build state on self, in reset")
        advice = "Look for a clock, a file, or a library that draws with no seed"
        raise CheckFailed(Rule.SAME_SEED, f"with {name}, {symptom}. {advice}")

    repeat()
    played(1)
    repeat()
    return first


def check_engines(runner: Runner, plugin: object, rounds: int, probabilities: bool = False) -> bool:
    """Compare the engines on one run, and say whether it compiled."""
    options: dict[str, Any] = {"replication": 0, "record": True, "probabilities": probabilities}
    with blame(Rule.ENGINES_AGREE, plugin):
        try:
            compiled = runner.run(rounds, engine="compiled", **options)
        except NotCompilable:
            return probabilities and check_engines(runner, plugin, rounds)
        interpreted = runner.run(rounds, engine="python", **options)
    seen = [_observations(result.trace or []) for result in (compiled, interpreted)]
    if compiled != interpreted or seen[0] != seen[1]:
        how = difference(interpreted.trace or [], compiled.trace or [])
        detail = f"with {type(plugin).__name__}, the interpreted and the compiled run {how}"
        raise CheckFailed(Rule.ENGINES_AGREE, detail)
    return True


def _observations(trace: list[Round]) -> list[object]:
    return [contents(turn.observation) for turn in trace if turn.observation is not None]


def difference(first: list[Round], second: list[Round]) -> str:
    for t, (one, other) in enumerate(zip_longest(first, second)):
        if not (one and one == other and _observations([one]) == _observations([other])):
            return f"part at round {t}: {one} and {other}"
    return "end with different results"
