"""Dumps and restores the state of one learner's policy."""

import sys
from random import Random
from typing import Any

from manyarms.core import Feedback, Policy, Step, attributes
from manyarms.live.state.decoding import Decoder
from manyarms.live.state.encoding import Encoder
from manyarms.live.state.upgrading import UpgradingDecoder, complete


class StateKeeper:
    """Knows which classes and functions a stored state may name, and refuses all others.

    They are those that the policy holds after `reset`, the classes of its own source file, and a
    few of Python's.

    Args:
        policy: A policy that has just been reset. One that cannot be saved is refused.
        step: The learner's step.
        rng: The learner's generator.
    """

    def __init__(self, policy: Policy, step: Step, rng: Random) -> None:
        self._rng = rng
        encoder = Encoder(policy, _shared(step), rng)
        encoder.encode(policy)
        modules = {kind.__module__ for kind in type(policy).__mro__} & sys.modules.keys()
        beside = {
            member.__name__: member
            for module in modules - {"builtins"}
            for member in list(vars(sys.modules[module]).values())
            if isinstance(member, type) and member.__module__ == module
        }
        usual = {kind.__name__: kind for kind in (Feedback, Step, int, float, list, dict, set)}
        self._named: dict[str, Any] = {**usual, **beside, **encoder.named}

    def dump(self, policy: Policy, step: Step) -> Any:
        encoder = Encoder(policy, _shared(step), self._rng, self._named)
        dumped = encoder.encode(policy)
        for name in encoder.named.keys() - self._named.keys():
            raise encoder.refusal(f"a {name}, but held none after reset")
        return dumped

    def restore(self, dumped: Any, step: Step) -> Policy:
        """The policy that this release has `dumped`."""
        return _policy(Decoder(self._named, _shared(step), self._rng).decode(dumped))

    def upgrade(self, dumped: Any, step: Step, fresh: Policy) -> Policy:
        """The policy that any release has `dumped`, if its class still fits.

        Args:
            dumped: The stored state.
            step: The learner's step, with the stored counts.
            fresh: A copy of the policy that was just reset.
        """
        restored = UpgradingDecoder(self._named, _shared(step), self._rng).decode(dumped)
        complete(restored, fresh, set())
        policy = _policy(restored)
        missing = [name for name in attributes(fresh) if not hasattr(policy, name)]
        if missing or type(policy) is not type(fresh):
            raise KeyError(min(missing, default=type(policy).__name__))
        return policy


def _shared(step: Step) -> list[Any]:
    return [step, step.pulls, step.totals, step.pending]


def _policy(decoded: Any) -> Policy:
    if not isinstance(decoded, Policy):
        raise TypeError(f"the state is a {type(decoded).__name__}, not a policy")
    return decoded
