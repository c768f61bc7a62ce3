"""The rules that policies and environments share: a seed, and nothing else, decides a run."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from random import Random
from typing import Any

import attrs
import numpy as np

from manyarms.checks.rules import CheckFailed, Rule, blame
from manyarms.checks.state import GENERATORS, contents, reachable, snapshot
from manyarms.core import Policy, Round, Run, Runner, Streams
from manyarms.engine import NotCompilable


@attrs.frozen
class Transcript:
    """What a watched run did."""

    trace: list[Round]
    recommended: int | None
    observations: list[object]
    # For each generator of the plug-in's own, its state just after its first use.
    first_draws: dict[str, object] = attrs.field(eq=False)


def play(run: Run, plugin: object, seed: int) -> Transcript:
    """Interpret a recorded run that holds `plugin`. Rejected rounds count, so it always ends."""
    lent = [Random(f"{seed} {stream}") for stream in range(4)]
    streams = Streams(*lent)
    run.start(streams)
    unused = {
        name: (value, snapshot(value))
        for name, value in reachable(plugin).items()
        if isinstance(value, GENERATORS) and value not in lent
    }
    first_draws = {}
    for _ in range(run.rounds):
        if not run.ended:
            run.play(streams, 1)
        for name, (generator, start) in unused.items():
            if name not in first_draws and snapshot(generator) != start:
                first_draws[name] = snapshot(generator)
    run.finish(streams)
    trace = run.trace.rounds() if run.trace else []
    return Transcript(trace, run.recommended, _observations(trace), first_draws)


@contextmanager
def global_generators_untouched(plugin: object) -> Iterator[None]:
    def states() -> dict[str, object]:
        numpy: Any = np.random.get_state()
        return {"random": random.getstate(), "numpy.random": (numpy[1].tobytes(), numpy[2:])}

    before = states()
    try:
        yield
    finally:  # this is also the cause of whatever else went wrong
        for module, state in states().items():
            if state != before[module]:
                raise _other_randomness(plugin, f"the global generator of {module}")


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
                if isinstance(value, GENERATORS):
                    raise _other_randomness(plugin, where)
                detail = f"{name} changes {where}, which outlives a run, and {symptom}"
                raise CheckFailed(Rule.NO_LEAK, f"{detail}. Build state on self, in reset")
        advice = "Look for a clock, an unseeded generator or a file"
        raise CheckFailed(Rule.SAME_SEED, f"with {name}, {symptom}. {advice}")

    repeat()
    other = played(1)
    repeat()
    for where, state in first.first_draws.items():
        # A generator that was seeded from `rng` is fine, and differs between seeds.
        if other.first_draws.get(where) == state:
            raise _other_randomness(plugin, where)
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


def _other_randomness(plugin: object, source: str) -> CheckFailed:
    receiver = "select" if isinstance(plugin, Policy) else "each method"
    detail = f"{type(plugin).__name__} draws from {source}. Use the rng that {receiver} is given"
    return CheckFailed(Rule.ONLY_RNG, detail)
