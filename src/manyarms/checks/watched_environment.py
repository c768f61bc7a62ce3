"""A stand-in for an environment in the loop, which checks every answer on its way through."""

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, TypeVar

import attrs

from manyarms.checks.rules import Findings, Rule
from manyarms.checks.state import contents
from manyarms.core import Environment, checked_features, promises, provides

T = TypeVar("T")


@attrs.define
class WatchedEnvironment:
    """Notes each breach, and then mends it, so that the run goes on to show any others."""

    environment: Environment
    findings: Findings
    n_arm_features: int
    ask: bool  # for the means, and for everything else twice
    reward_range: tuple[float, float] | None
    means: list[float] = attrs.Factory(list)  # of each pull
    slate_means: list[float] = attrs.Factory(list)  # of each slate
    slate_rewards: list[float] = attrs.Factory(list)
    _promised: list[float] | None = None  # the means after `reset`, if they are said to stay
    _next_slate: float | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.environment, name)

    def reset(self, rng: Random) -> None:
        environment = self.environment
        environment.reset(rng)
        if self.ask and provides(environment, "mean") and promises(environment, "stationary"):
            self._promised = [self.mean(arm) for arm in range(environment.n_arms)]

    def available(self, arm: int) -> bool:
        answer = self._steady(self.environment.available, arm)
        if hasattr(answer, "__len__") or answer not in (False, True):
            self._note(Rule.VALID_ARMS, f".available({arm}) is {answer!r}, not True or False")
            return True
        return answer

    def arm_features(self, arm: int) -> Sequence[float]:
        features = self._steady(self.environment.arm_features, arm)
        try:
            return checked_features(f"arm_features({arm})", features, self.n_arm_features)
        except (TypeError, ValueError) as error:
            self._note(Rule.VALID_FEATURES, f" gave bad features: {error}")
            return [0.0] * self.n_arm_features

    def pull(self, arm: int, rng: Random) -> float:
        if self.ask and provides(self.environment, "mean"):
            self.means.append(mean := self.mean(arm))
            if self._promised and mean != self._promised[arm]:
                went = f"went from {self._promised[arm]} to {mean}"
                self._note(Rule.PROMISES, f" sets stationary, but the mean of arm {arm} {went}")
        reward = self._checked_reward(self.environment.pull(arm, rng))
        if self._next_slate is not None:
            self.slate_means.append(self._next_slate)
            self.slate_rewards.append(0.0)
            self._next_slate = None
        if self.slate_rewards:
            self.slate_rewards[-1] += reward
        return reward

    def observation(self) -> Any:
        return self._steady(self.environment.observation)

    def examines_next(self) -> bool:
        return self._steady(self.environment.examines_next)

    def mean(self, arm: int) -> float:
        mean = self.environment.mean(arm)
        if not _is_finite(mean):
            self._note(Rule.MEAN_AGREES, f".mean({arm}) is {mean!r}, not a finite number")
            return 0.0
        return float(mean)

    def slate_mean(self, means: Sequence[float]) -> float:
        """The loop asks last about the slate that it is about to pull."""
        self._next_slate = self.environment.slate_mean(means)
        return self._next_slate

    def _checked_reward(self, reward: Any) -> float:
        if not _is_finite(reward):
            self._note(Rule.VALID_REWARDS, f" paid {reward!r}, not a finite number")
            return 0.0
        if self.reward_range and not self.reward_range[0] <= reward <= self.reward_range[1]:
            detail = f" paid {reward}, outside its reward_range {self.reward_range}"
            self._note(Rule.VALID_REWARDS, detail)
        return float(reward)

    def _steady(self, method: Callable[..., T], *arguments: int) -> T:
        answer = method(*arguments)
        if self.ask and contents(answer) != contents(method(*arguments)):
            detail = f".{method.__name__} gives another answer when it is asked again"
            self._note(Rule.ASKING_IS_FREE, f"{detail}. Draw in advance or in pull, and keep it")
        return answer

    def _note(self, rule: Rule, detail: str) -> None:
        self.findings.note(rule, type(self.environment).__name__ + detail)


def _is_finite(value: Any) -> bool:
    try:
        return math.isfinite(value)
    except (TypeError, OverflowError):
        return False
