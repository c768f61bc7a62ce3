"""The contract for an environment."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import ClassVar

import attrs

from manyarms.core.copying import KeepsAttributes


@attrs.define(slots=False, eq=False, repr=False)
class Environment(KeepsAttributes, ABC):
    """Pays rewards. Only `n_arms` and `pull` are required; `rng` is the only randomness."""

    # A promise that no mean changes after `reset`, which spares a scan of the arms each round.
    stationary: ClassVar[bool] = False

    @property
    @abstractmethod
    def n_arms(self) -> int:
        """How many arms there are."""

    @property
    def n_features(self) -> int:
        """The length of `context()`; 0 without one."""
        return 0

    @property
    def reward_range(self) -> tuple[float, float] | None:
        """The lowest and highest reward, if known: policies that do not fit are refused early."""
        return None

    def reset(self, rng: Random) -> None:
        """Draw a problem instance for a new run."""

    def exhausted(self) -> bool:
        """Asked before each round: return true to end the run."""
        return False

    def advance(self, t: int, rng: Random) -> None:
        """Move to round `t`: drift, or draw the next context."""

    def context(self) -> Sequence[float]:
        """The features that the policy sees in this round."""
        raise NotImplementedError(f"{type(self).__name__} has no context")

    def accepts(self, arm: int, rng: Random) -> bool:
        """Return false to reject the round: nothing is counted, and round `t` starts again."""
        return True

    @abstractmethod
    def pull(self, arm: int, rng: Random) -> float:
        """The reward for pulling an arm."""

    def mean(self, arm: int) -> float:
        """The arm's expected reward now. It serves regret, and the policy never sees it."""
        raise NotImplementedError(f"{type(self).__name__} does not know its means")
