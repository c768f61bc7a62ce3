"""A stream for each generator that a plug-in can reach, renewed around its `reset`."""

from typing import Any

import attrs

from manyarms.engine import generators_in, reseed

# A stream's number is a multiple of STEP, for a generator's place, plus those of these that apply.
STEP, _HELD, _OF_POLICY, _FOR_RESET = 8, 4, 2, 1


@attrs.define
class OwnStreams:
    """The streams of one side of a run: the environment with the delay, or the policy.

    Attributes:
        of_policy: Which side. The environment's streams are the same whatever the policy.
        outside: The generators to renew that copies of the plug-in share.
        not_held: Those that are not its own even if it keeps them: the run's, and all shared ones.
        kept: The numbers of the streams to leave, as `Environment.reset` seeds them from `rng`.
    """

    of_policy: bool
    outside: list[Any]
    not_held: list[Any]
    kept: list[int]
    _first: int = 0
    _second: int = 0
    _replication: int = 0

    def begin(self, key: tuple[int, int], replication: int) -> None:
        self._first, self._second, self._replication = key[0], key[1], replication

    def before_reset(self, plugins: tuple[object, ...]) -> None:
        """Start the streams that `reset` draws from."""
        for number, generator in self.numbered(plugins):
            if number & _HELD or number not in self.kept or not self.of_policy:
                self._renew(generator, number | _FOR_RESET | _OF_POLICY * self.of_policy)

    def after_reset(self, plugins: tuple[object, ...]) -> None:
        """Start those of the rounds, since `reset` may have built a generator or seeded one."""
        for number, generator in self.numbered(plugins):
            if number not in self.kept:
                self._renew(generator, number)

    def numbered(self, plugins: tuple[object, ...]) -> list[tuple[int, Any]]:
        """Each generator, with its stream's number. A shared one has the same on both sides."""
        found = [(STEP * place, generator) for place, generator in enumerate(self.outside)]
        number = _HELD + _OF_POLICY * self.of_policy
        for generator in generators_in(plugins):
            if not any(generator is other for other in self.not_held):
                found.append((number, generator))
                number += STEP
        return found

    def _renew(self, generator: Any, number: int) -> None:
        # Another first word is another key, so these streams are apart from the run's own.
        reseed(generator, self._first ^ ((number + 1) << 32), self._second, self._replication)
