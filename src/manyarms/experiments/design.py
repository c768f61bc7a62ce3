"""How long and how often to play, and how that work divides into blocks."""

from collections.abc import Iterator
from random import Random
from typing import Any

import attrs

from manyarms.core import Delay, Seed
from manyarms.core.delays import check_delay
from manyarms.core.streams import check_seed, stream_key
from manyarms.core.validation import optional, parameter, whole
from manyarms.experiments.entries import describe

MAX_REPLICATIONS = 10_000_000
MAX_CHECKPOINTS = 10_000

# The work in a block, in rounds. Stored results and the last bits of every curve depend on these.
_SMALLEST, _LARGEST = 100_000, 4_000_000
REPLICATION_COST = 100  # of starting one


def _repeatable_seed(name: str, seed: Any) -> Seed:
    stream_key(seed)
    return check_seed(seed)


@attrs.frozen
class StoredDelay:
    """A random delay in loaded results, of which only the description is left."""

    description: str

    def __call__(self, rng: Random) -> int:
        raise ValueError(f"only the name of {self.description} was stored")


@attrs.frozen
class Design:
    """The settings that every environment and policy of a study share."""

    rounds: int = parameter(whole())
    replications: int = parameter(whole(1, MAX_REPLICATIONS))
    seed: Seed = parameter(_repeatable_seed, 0)
    batch: int = parameter(whole(1), 1)
    delay: Delay = parameter(check_delay, 0)
    checkpoints: int | None = parameter(optional(whole(1, MAX_CHECKPOINTS)), None)

    def checkpoint_rounds(self) -> list[int]:
        """The rounds after which curves are measured: evenly spaced, and ending with the last."""
        wanted = self.checkpoints or min(100, max(20, self.rounds // 10))
        count = max(1, min(self.rounds, wanted))
        return [self.rounds * (index + 1) // count for index in range(count)]

    def blocks(self, n_arms: int) -> Iterator[range]:
        """The replications of each block. Asking for more replications moves no boundary.

        Blocks start small, so that a small study fills several cores, and grow, so that a large one
        spends its time playing.
        """
        cost = self.rounds + REPLICATION_COST + 10 * n_arms
        first = 0
        while first < self.replications:
            size = max(1, _SMALLEST // cost, min(first // 4, _LARGEST // cost))
            yield range(first, min(first + size, self.replications))
            first += size

    def to_dict(self) -> dict[str, Any]:
        return {
            "rounds": self.rounds,
            "replications": self.replications,
            "seed": self.seed if isinstance(self.seed, int | str) else repr(self.seed),
            "batch": self.batch,
            "delay": self._delay_in_words(),
            "checkpoints": len(self.checkpoint_rounds()),
        }

    def __str__(self) -> str:
        parts = [f"{self.rounds:,} round{'s' * (self.rounds != 1)}"]
        parts += [f"{self.replications:,} replication{'s' * (self.replications != 1)}"]
        parts += [f"batches of {self.batch:,}"] * (self.batch > 1)
        parts += [f"delay {self._delay_in_words()}"] * (self.delay != 0)
        return ", ".join([*parts, f"seed {self.seed!r}"])

    def _delay_in_words(self) -> str | int:
        if isinstance(self.delay, StoredDelay):
            return self.delay.description
        return describe(self.delay) if callable(self.delay) else self.delay
