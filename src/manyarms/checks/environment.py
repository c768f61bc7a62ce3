"""The contract for an environment, as a check."""

import math
from random import Random
from typing import Any, cast

import attrs
import numpy as np

from manyarms.checks.means import check_means
from manyarms.checks.repeatability import (
    Transcript,
    check_engines,
    check_repeatable,
    difference,
    global_generators_untouched,
    play,
)
from manyarms.checks.rules import CheckFailed, Rule, blame
from manyarms.core import Environment, Runner, instance_of
from manyarms.core.plugins import promises, provides
from manyarms.core.validation import MAX_ARMS, whole
from manyarms.policies import Uniform

FEW_ROUNDS = 200


def check_environment(environment: Environment, rounds: int = 12_000) -> None:
    """Return quietly if the environment keeps every `Rule`; otherwise raise `CheckFailed`.

    Its arms are pulled at random for `rounds` rounds. More rounds find smaller errors in `mean`.
    """
    runner = Runner(instance_of(Environment)("environment", environment), Uniform())
    rounds = whole(1)("rounds", rounds)
    few = min(rounds, FEW_ROUNDS)
    with blame(Rule.VALID_ARMS, environment):
        whole(1, MAX_ARMS)("n_arms", environment.n_arms)
    with global_generators_untouched(environment), blame(Rule.NO_ERROR, environment):
        unasked = check_repeatable(environment, lambda seed: _watch(runner, few, seed)[0])
        knows_means = provides(environment, "mean")
        asked, means = _watch(runner, rounds, 0, ask=knows_means)
        if not asked.trace:
            detail = f"{type(environment).__name__} ends at once, or rejects every round"
            raise CheckFailed(Rule.NO_ERROR, detail)
        if knows_means:
            if (start := asked.trace[: len(unasked.trace)]) != unasked.trace:
                detail = f"runs with and without calls of {type(environment).__name__}.mean"
                how = difference(start, unasked.trace)
                raise CheckFailed(Rule.ASKING_IS_FREE, f"{detail} {how}")
            arms, rewards = np.array([(turn.arm, turn.reward) for turn in asked.trace]).T
            check_means(environment, arms, rewards, np.array(means))
    check_engines(runner, environment, min(few, len(asked.trace)))


def _watch(
    runner: Runner, rounds: int, seed: int, ask: bool = False
) -> tuple[Transcript, list[float]]:
    """A run, and if asked, the mean of each pull."""
    run = runner.set_up(rounds, record=True)
    watched = _Watched(run.environment, ask, run.environment.reward_range)
    run.environment, run.regret = cast(Environment, watched), None
    return play(run, watched.environment, seed), watched.means


@attrs.define
class _Watched:
    """Stands in for an environment in the loop, and checks every reward on its way through."""

    environment: Environment
    ask: bool
    reward_range: tuple[float, float] | None
    means: list[float] = attrs.Factory(list)
    promised: list[float] | None = None  # the means after `reset`, if they are said to stay

    def __getattr__(self, name: str) -> Any:
        return getattr(self.environment, name)

    def reset(self, rng: Random) -> None:
        self.environment.reset(rng)
        if self.ask and promises(self.environment, "stationary"):
            self.promised = [self._mean(arm) for arm in range(self.environment.n_arms)]

    def pull(self, arm: int, rng: Random) -> float:
        name = type(self.environment).__name__
        if self.ask:
            self.means.append(mean := self._mean(arm))
            if self.promised and mean != self.promised[arm]:
                detail = f"{name} sets stationary, but the mean of arm {arm} went"
                raise CheckFailed(Rule.PROMISES, f"{detail} from {self.promised[arm]} to {mean}")
        reward = self.environment.pull(arm, rng)
        if not _is_finite(reward):
            raise CheckFailed(Rule.VALID_REWARDS, f"{name} paid {reward!r}, not a finite number")
        if self.reward_range and not self.reward_range[0] <= reward <= self.reward_range[1]:
            detail = f"{name} paid {reward}, outside its reward_range {self.reward_range}"
            raise CheckFailed(Rule.VALID_REWARDS, detail)
        return reward

    def _mean(self, arm: int) -> float:
        mean = self.environment.mean(arm)
        if not _is_finite(mean):
            detail = f"{type(self.environment).__name__}.mean({arm}) is {mean!r}"
            raise CheckFailed(Rule.MEAN_AGREES, f"{detail}, not a finite number")
        return float(mean)


def _is_finite(value: Any) -> bool:
    try:
        return math.isfinite(value)
    except (TypeError, OverflowError):
        return False
