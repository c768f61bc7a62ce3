"""Streams for plug-ins that draw from `random`, from `numpy.random` or from generators of their own."""

import hashlib
import sys
from importlib import import_module
from random import Random, SystemRandom
from typing import Any, Self

import attrs

from manyarms.engine import Loan, generators_in, global_generators, is_generator, reseed, walk


def is_built_in(plugin: object) -> bool:
    return type(plugin) is int or type(plugin).__module__.partition(".")[0] == "manyarms"


def _module_generators() -> list[Any]:
    if "numpy" in sys.modules:
        import_module("numpy.random")  # which NumPy itself leaves until it is first used
    return global_generators()


def seeded_modules(rng: Random) -> Loan:
    """The modules' generators for a single run, seeded from the state of `rng` without a draw."""
    state = None if isinstance(rng, SystemRandom) else Random.getstate(rng)[1]
    digest = hashlib.sha256(repr(state and state[:8] + state[-1:]).encode()).digest()
    python, *numpy = generators = _module_generators()
    loan = Loan([each for each in generators if each is not rng])
    with loan.in_use():
        if python is not rng:
            python.seed(digest[:16])
        for generator in numpy:
            generator.seed(list(digest[16:]))
    return loan


@attrs.define
class OwnStreams:
    """Gives each generator that plug-ins can reach a stream of its own in each replication.

    Attributes:
        outside: Those that copies of the plug-ins share: in modules, classes and closures.
        given: The run's own, which a plug-in may keep.
    """

    outside: list[Any]
    given: list[Random]
    _first: int = 0
    _second: int = 0
    _replication: int = 0
    _renewals: int = 0

    @classmethod
    def of(cls, plugins: tuple[object, ...], given: list[Random]) -> Self:
        outside, held = _module_generators(), generators_in(plugins)
        for plugin in plugins:
            for name, value in walk(plugin):
                if isinstance(value, SystemRandom):
                    raise ValueError(
                        f"{type(plugin).__name__} draws from {name}, which no seed can fix: "
                        "use the rng that it is given"
                    )
                if is_generator(value) and not any(value is each for each in outside + held):
                    outside.append(value)
        return cls(outside, given)

    def begin(self, key: tuple[int, int], replication: int) -> None:
        self._first, self._second, self._replication, self._renewals = (
            key[0],
            key[1],
            replication,
            0,
        )

    def renew(self, plugins: tuple[object, ...]) -> None:
        """Put each generator at the start of a new stream. The environment's come first."""
        self._renewals += 1
        for place, generator in enumerate(self.outside):
            self._reseed(generator, 2 * place)
        for place, generator in enumerate(generators_in(plugins)):
            if not any(generator is each for each in self.given):
                self._reseed(generator, 2 * place + 1)

    def _reseed(self, generator: Any, number: int) -> None:
        # Another first word is another key, so these streams are apart from the run's own.
        first = self._first ^ (number << 40) ^ (self._renewals << 36)
        reseed(generator, first, self._second, self._replication)
