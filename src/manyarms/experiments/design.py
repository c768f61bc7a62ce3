"""How long and how often to play, and how that work divides into blocks."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from random import Random
from typing import Any

import attrs

from manyarms.core import (
    MAX_ARMS,
    Delay,
    Environment,
    Policy,
    Runner,
    Seed,
    check_delay,
    check_seed,
    parameter,
    stream_key,
    whole,
)
from manyarms.experiments.entries import Grid, describe, grid
from manyarms.text import counted

Checkpoints = int | str | Iterable[int] | None

MAX_REPLICATIONS = 10_000_000
MAX_CHECKPOINTS = 10_000
SWEEPABLE = ("rounds", "batch", "delay", "slate")  # a study takes a list for any of these

# The work in a block, in rounds. Stored results and the last bits of every curve depend on these.
_SMALLEST, _LARGEST = 100_000, 4_000_000
REPLICATION_COST = 100  # of starting one
_USUAL_CHECKPOINTS = 100


def _repeatable_seed(name: str, seed: Any) -> Seed:
    stream_key(seed)
    return check_seed(seed)


def _checkpoints(name: str, given: Any) -> int | str | tuple[int, ...] | None:
    if isinstance(given, str):
        if given.lower() != "log":
            raise ValueError(f"{name} must be a count, a list of rounds or 'log', not {given!r}")
        return "log"
    if isinstance(given, Iterable) and not isinstance(given, Mapping):
        listed = list(islice(given, MAX_CHECKPOINTS + 1))
        if not 1 <= len(listed) <= MAX_CHECKPOINTS:
            raise ValueError(f"{name} must list from 1 to {MAX_CHECKPOINTS:,} rounds")
        # NumPy's geomspace and linspace give floats.
        rounds = (round(one) if isinstance(one, float) and one < 1e18 else one for one in listed)
        return tuple(sorted({whole()("a checkpoint", one) for one in rounds}))
    return None if given is None else whole(1, MAX_CHECKPOINTS)(name, given)


@attrs.frozen
class StoredDelay:
    """A random delay in loaded results, of which only the description is left."""

    description: str

    def __call__(self, rng: Random) -> int:
        raise ValueError(f"only the name of {self.description} was stored")


@attrs.frozen
class Design:
    """The settings that all policies of a comparison share.

    Attributes:
        rounds: The horizon of a run.
        replications: The runs of each policy.
        seed: Fixes all random draws. Each replication gets its own streams from it.
        batch: Rewards reach the policy only after every `batch` rounds.
        delay: Rounds until a reward arrives, or a function that draws them.
        checkpoints: Where curves are measured: a count, "log", the rounds, or None for the default.
        slate: The arms chosen in each round.
    """

    rounds: int = parameter(whole())
    replications: int = parameter(whole(1, MAX_REPLICATIONS))
    seed: Seed = parameter(_repeatable_seed, 0)
    batch: int = parameter(whole(1), 1)
    delay: Delay = parameter(check_delay, 0)
    checkpoints: int | str | tuple[int, ...] | None = parameter(_checkpoints, None)
    slate: int = parameter(whole(1, MAX_ARMS), 1)

    def checkpoint_rounds(self) -> list[int]:
        """The rounds after which curves are measured. They rise, and end with the last round."""
        if isinstance(self.checkpoints, tuple):
            return [*(one for one in self.checkpoints if one < self.rounds), self.rounds]
        if isinstance(self.checkpoints, str):
            powers = (step / _USUAL_CHECKPOINTS for step in range(_USUAL_CHECKPOINTS))
            early = {round(self.rounds**power) for power in powers} if self.rounds else set()
            return sorted(early | {self.rounds})
        wanted = self.checkpoints or min(_USUAL_CHECKPOINTS, max(20, self.rounds // 10))
        count = max(1, min(self.rounds, wanted))
        return [self.rounds * (index + 1) // count for index in range(count)]

    def blocks(self, n_arms: int) -> Iterator[range]:
        """The replications of each block. Asking for more replications moves no boundary.

        Blocks start small, so that a small study fills several cores, and grow, so that a large one
        spends its time playing.

        Args:
            n_arms: The arms of the environment, which add to the cost of starting a run.
        """
        cost = self.rounds + REPLICATION_COST + 10 * n_arms
        first = 0
        while first < self.replications:
            size = max(1, _SMALLEST // cost, min(first // 4, _LARGEST // cost))
            yield range(first, min(first + size, self.replications))
            first += size

    def runner(self, environment: Environment, policy: Policy) -> Runner:
        """A runner with these settings.

        Args:
            environment: What to play.
            policy: Who plays it.
        """
        return Runner(environment, policy, self.batch, self.delay, self.slate)

    def to_dict(self) -> dict[str, Any]:
        """The settings, ready for JSON."""
        return {
            "rounds": self.rounds,
            "replications": self.replications,
            "seed": self.seed if isinstance(self.seed, int | str) else repr(self.seed),
            "batch": self.batch,
            "delay": self._delay_in_words(),
            "slate": self.slate,
            "checkpoints": len(self.checkpoint_rounds()),
        }

    def __str__(self) -> str:
        parts = [counted(self.rounds, "round"), counted(self.replications, "replication")]
        if self.slate > 1:
            parts.append(f"slates of {self.slate:,}")
        if self.batch > 1:
            parts.append(f"batches of {self.batch:,}")
        if self.delay != 0:
            parts.append(f"delay {self._delay_in_words()}")
        return ", ".join([*parts, f"seed {self.seed!r}"])

    def _delay_in_words(self) -> str | int:
        if isinstance(self.delay, StoredDelay):
            return self.delay.description
        return describe(self.delay) if callable(self.delay) else self.delay


def sweep_settings(
    replications: int, seed: Seed, checkpoints: Checkpoints, **settings: Any
) -> list[tuple[dict[str, Any], Design]]:
    """A design for each combination of the settings that are lists, with their values in it."""
    swept = {
        name: [made for _, made in given.points] if isinstance(given, Grid) else given
        for name, given in settings.items()
        if isinstance(given, Iterable | Grid) and not isinstance(given, str)
    }
    listed = _checkpoints("checkpoints", checkpoints)
    make = partial(Design, replications=replications, seed=seed, checkpoints=listed, **settings)
    points = grid(make, **swept).points if swept else [({}, make())]
    if len({describe(list(point.values())) for point, _ in points}) < len(points):
        raise ValueError(f"a value of {' or '.join(swept)} is given twice")
    last = max(design.rounds for _, design in points)
    if isinstance(listed, tuple) and listed[-1] > last:
        raise ValueError(f"checkpoint {listed[-1]:,} comes after the last round, {last:,}")
    return points
