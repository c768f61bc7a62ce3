"""The generators that a run draws from."""

import hashlib
from importlib import import_module
from numbers import Integral
from random import Random, SystemRandom
from typing import TYPE_CHECKING, Any, Self

import attrs

from manyarms.core.randomness.own_streams import STEP, OwnStreams
from manyarms.core.randomness.survey import Survey, seeded_loan
from manyarms.engine import Loan, global_generators, reseed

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
        of_environment: The streams for other generators that the environment and the delay reach.
        of_policy: Those of the policy. Built-ins need neither.
    """

    policy: Random
    world: Random
    rewards: Random
    delays: Random
    of_environment: OwnStreams | None = None
    of_policy: OwnStreams | None = None

    @classmethod
    def shared(cls, rng: Random) -> Self:
        return cls(rng, rng, rng, rng)

    @classmethod
    def separate(cls) -> Self:
        return cls(Random(0), Random(0), Random(0), Random(0))

    @classmethod
    def for_single_run(cls, run: "Run", rng: Random) -> tuple[Self, Loan]:
        """One generator for a whole run, and the loan in which its state seeds the shared ones.

        A plug-in keeps the generators that it holds as they are, unless it builds one with no seed.
        """
        streams = cls.shared(rng)
        if not (run.own_environment or run.own_policy):
            return streams, Loan([])
        state = () if isinstance(rng, SystemRandom) else Random.getstate(rng)[1]
        seed = repr(state[:8] + state[-1:]).encode()  # which takes no draw
        surveys = _surveys(run)
        outside = [each for each in _outside(surveys) if each is not rng]
        for of_policy, survey in enumerate(surveys):
            if survey and survey.builds_unseeded and not survey.refusal:
                own = OwnStreams(bool(of_policy), [], [rng, *outside], list(run.kept_streams))
                own.begin(stream_key(seed), 0)
                setattr(streams, "of_policy" if of_policy else "of_environment", own)
        return streams, seeded_loan(outside, seed)

    @classmethod
    def for_replications(cls, run: "Run") -> Self:
        """Separate streams for copies of a run that has not started."""
        streams = cls.separate()
        if not (run.own_environment or run.own_policy):
            return streams
        import_module("numpy.random")  # so that its generator has its place in every process
        environment, _ = surveys = _surveys(run)
        outside, kept = _outside(surveys), list(run.kept_streams)
        not_held = [streams.policy, streams.world, streams.rewards, streams.delays, *outside]
        if environment:
            streams.of_environment = OwnStreams(False, environment.outside, not_held, kept)
        if run.own_policy:  # which may seed the modules' generators in its turn
            modules = [STEP * place for place in range(len(global_generators()))]
            kept = [number for number in kept if number not in modules]
            streams.of_policy = OwnStreams(True, outside, not_held, kept)
        return streams

    def loan(self) -> Loan:
        """The generators from outside the run that replications take over."""
        own = self.of_policy or self.of_environment
        return Loan([] if own is None else own.outside)

    def seed(self, key: tuple[int, int], replication: int) -> None:
        """Put separate streams at the start of one replication."""
        reseed(self.policy, key[0], key[1], 4 * replication)
        reseed(self.world, key[0], key[1], 4 * replication + 1)
        reseed(self.rewards, key[0], key[1], 4 * replication + 2)
        reseed(self.delays, key[0], key[1], 4 * replication + 3)
        if self.of_environment is not None:
            self.of_environment.begin(key, replication)
        if self.of_policy is not None:
            self.of_policy.begin(key, replication)


def _surveys(run: "Run") -> tuple[Survey | None, Survey | None]:
    return (
        Survey.of(*run.surroundings()) if run.own_environment else None,
        Survey.of(run.policy) if run.own_policy else None,
    )


def _outside(surveys: tuple[Survey | None, ...]) -> list[Any]:
    """Each shared generator once, with the environment's in the places that they have alone."""
    return list({id(each): each for one in surveys if one for each in one.outside}.values())
