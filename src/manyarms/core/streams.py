"""The generators that a run draws from."""

import hashlib
from numbers import Integral
from random import Random
from typing import TYPE_CHECKING, Self

import attrs

from manyarms.core.own_randomness import OwnStreams
from manyarms.engine import Loan, reseed

if TYPE_CHECKING:
    from manyarms.core.loop import Run

Seed = int | float | str | bytes | bytearray | None


def check_seed(seed: object) -> Seed:
    """A seed that `random.Random` takes.

    Args:
        seed: What the user gave.
    """
    if isinstance(seed, Integral):
        return int(seed)
    if seed is not None and not isinstance(seed, float | str | bytes | bytearray):
        raise TypeError(f"seed must be a number, a string or bytes, not {seed!r}")
    return seed


def stream_key(seed: Seed) -> tuple[int, int]:
    """126 bits that stand for a seed in `Streams.seed`.

    Args:
        seed: Any seed but None.
    """
    if check_seed(seed) is None:
        raise TypeError("replications need a seed to be repeatable, not None")
    digest = hashlib.sha256(repr(check_seed(seed)).encode()).digest()
    return int.from_bytes(digest[:8]) >> 1, int.from_bytes(digest[8:16]) >> 1


@attrs.define
class Streams:
    """One generator for each source of randomness, so that different policies meet the same draws.

    Attributes:
        policy: For the policy's choices.
        world: For the environment's `reset`, `advance` and `accepts`.
        rewards: For its `pull`.
        delays: For random delays.
        own: In replications of plug-ins, the streams for any generators of their own.
    """

    policy: Random
    world: Random
    rewards: Random
    delays: Random
    own: OwnStreams | None = None

    @classmethod
    def shared(cls, rng: Random) -> Self:
        return cls(rng, rng, rng, rng)

    @classmethod
    def separate(cls) -> Self:
        return cls(Random(0), Random(0), Random(0), Random(0))

    @classmethod
    def for_replications(cls, run: "Run") -> Self:
        """Separate streams for copies of a run that has not started."""
        streams = cls.separate()
        if not run.built_in:
            given = [streams.policy, streams.world, streams.rewards, streams.delays]
            streams.own = OwnStreams.of(run.plugins(), given)
        return streams

    def loan(self) -> Loan:
        """The generators from outside the run that `seed` takes over."""
        return Loan([] if self.own is None else self.own.outside)

    def seed(self, key: tuple[int, int], replication: int) -> None:
        """Put separate streams at the start of one replication."""
        reseed(self.policy, key[0], key[1], 4 * replication)
        reseed(self.world, key[0], key[1], 4 * replication + 1)
        reseed(self.rewards, key[0], key[1], 4 * replication + 2)
        reseed(self.delays, key[0], key[1], 4 * replication + 3)
        if self.own is not None:
            self.own.begin(key, replication)
