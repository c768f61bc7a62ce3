"""The contract for an environment."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import Any, ClassVar

import attrs

from manyarms.core.arithmetic import total
from manyarms.core.copying import KeepsAttributes


@attrs.define(slots=False, eq=False, repr=False)
class Environment(KeepsAttributes, ABC):
    """Pays rewards. Only `n_arms` and `pull` are required.

    Methods that may draw are given `rng`, a `random.Random`. Those that answer a question, such as
    `mean` and `available`, must change nothing.

    Attributes:
        stationary: True if no mean changes after `reset`, which spares a scan of the arms each
            round. If a subclass overrides a method, write `stationary = True` in it again.
    """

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

    @property
    def max_rejections(self) -> int:
        """How often in a row `accepts` may reject a round. Past that, the run is an error."""
        return max(250_000, 50 * self.n_arms)

    def reset(self, rng: Random) -> None:
        """Draw a problem instance for a new run.

        Args:
            rng: The environment's generator, which the seed fixes.
        """

    def exhausted(self) -> bool:
        """Asked before each round: return true to end the run."""
        return False

    def advance(self, t: int, rng: Random) -> None:
        """Move to round `t`: drift, or draw the next context.

        Args:
            t: The round, from 0.
            rng: The environment's generator, which the seed fixes.
        """

    def context(self) -> Sequence[float]:
        """The features that the policy sees in this round."""
        raise NotImplementedError(f"{type(self).__name__} has no context")

    def available(self, arm: int) -> bool:
        """Whether `arm` may be chosen in this round. A round with no such arm passes unplayed.

        Args:
            arm: From 0 to `n_arms - 1`.
        """
        return True

    def arm_features(self, arm: int) -> Sequence[float]:
        """The features of `arm` in this round, equally many for all arms and rounds.

        Args:
            arm: An available arm.
        """
        raise NotImplementedError(f"{type(self).__name__} has no features for its arms")

    def accepts(self, arm: int, rng: Random) -> bool:
        """Return false to reject the round: nothing is counted, and round `t` starts again.

        Args:
            arm: The arm that the policy chose.
            rng: The environment's generator, which the seed fixes.
        """
        return True

    @abstractmethod
    def pull(self, arm: int, rng: Random) -> float:
        """The reward for pulling an arm.

        Args:
            arm: The arm that the policy chose.
            rng: The generator for rewards, which the seed fixes.
        """

    def observation(self) -> Any:
        """What the last pull showed besides its reward, such as its cost."""
        return None

    def examines_next(self) -> bool:
        """Asked after each pull of a slate: return false, and the later arms are not pulled."""
        return True

    def mean(self, arm: int) -> float:
        """The arm's expected reward now. It is used for regret, and the policy never sees it.

        Args:
            arm: From 0 to `n_arms - 1`.
        """
        raise NotImplementedError(f"{type(self).__name__} does not know its means")

    def slate_mean(self, means: Sequence[float]) -> float:
        """The expected reward of a slate whose arms have these `means`, first place first.

        It is used for regret. The best slate is taken to be the highest means, in falling order.

        Args:
            means: The mean of each arm in the slate.
        """
        return total(means)
