"""The contract for an environment, as a check."""

from collections.abc import Iterator
from contextlib import contextmanager

import attrs
import numpy as np

from manyarms.checks.means import check_means, check_slate_means
from manyarms.checks.repeatability import (
    Transcript,
    check_engines,
    check_repeatable,
    difference,
    play,
    seedable,
)
from manyarms.checks.rules import Findings, Rule, blame
from manyarms.checks.watched_environment import WatchedEnvironment
from manyarms.core import (
    MAX_ARMS,
    MAX_NUMBERS,
    Environment,
    Runner,
    first_step,
    instance_of,
    provides,
    whole,
)
from manyarms.policies import Uniform

FEW_ROUNDS = 200
MAX_CHECKED = 1_000_000  # rounds, all recorded and interpreted
SLATE = 3


def check_environment(environment: Environment, rounds: int = 12_000) -> None:
    """Return quietly if the environment keeps every `Rule`.

    Args:
        environment: Its arms are pulled at random, and it is left as it was.
        rounds: How long to pull them. More rounds find smaller errors in `mean`.

    Raises:
        CheckFailed: With every rule that the environment was seen to break.
    """
    runner = Runner(instance_of(Environment)("environment", environment), Uniform())
    rounds = whole(1, MAX_CHECKED)("rounds", rounds)
    few, findings, unasked = min(rounds, FEW_ROUNDS), Findings(), None
    with blame(Rule.VALID_ARMS, environment):
        whole(1, MAX_ARMS)("n_arms", environment.n_arms)
    with _stage(environment, findings):
        unasked = check_repeatable(environment, lambda seed: _watch(runner, findings, few, seed)[0])
    if not findings.any_of(Rule.NO_ERROR):  # or every other run would fail in the same way
        with _stage(environment, findings):
            few = min(few, _check_pulls(runner, findings, rounds, unasked))
        with _stage(environment, findings):
            _check_slates(runner, findings, rounds)
    if not findings.broken:
        with findings.noting():
            check_engines(runner, environment, few)
    findings.conclude()


@contextmanager
def _stage(environment: Environment, findings: Findings) -> Iterator[None]:
    with findings.noting(), blame(Rule.NO_ERROR, environment), seedable():
        yield


def _check_pulls(
    runner: Runner, findings: Findings, rounds: int, unasked: Transcript | None
) -> int:
    """Hold a long run against the means and against a run that asked less. Return its pulls."""
    environment, name = runner.environment, type(runner.environment).__name__
    asked, watched = _watch(runner, findings, rounds, ask=True)
    if not asked.trace:
        detail = f"{name} ends at once, or rejects every round, or never has an available arm"
        findings.note(Rule.NO_ERROR, detail)
        return 0
    if unasked and (start := asked.trace[: len(unasked.trace)]) != unasked.trace:
        detail = f"runs with more and fewer questions to {name}, such as for its mean,"
        findings.note(Rule.ASKING_IS_FREE, f"{detail} {difference(start, unasked.trace)}")
    elif watched.means and not findings.any_of(Rule.VALID_REWARDS):
        arms, rewards = np.array([(turn.arm, turn.reward) for turn in asked.trace]).T
        with findings.noting():
            check_means(environment, arms, rewards, np.array(watched.means))
    return len(asked.trace)


def _check_slates(runner: Runner, findings: Findings, rounds: int) -> None:
    """Play slates, if the environment has its own idea of them."""
    environment = runner.environment
    if provides(environment, "examines_next") or provides(environment, "slate_mean"):
        slates = attrs.evolve(runner, slate=min(SLATE, environment.n_arms))
        _, watched = _watch(slates, findings, rounds, ask=True)
        if watched.slate_means and not findings.any_of(Rule.VALID_REWARDS):
            rewards, means = np.array(watched.slate_rewards), np.array(watched.slate_means)
            check_slate_means(environment, slates.slate, rewards, means)


def _watch(
    runner: Runner, findings: Findings, rounds: int, seed: int = 0, ask: bool = False
) -> tuple[Transcript, WatchedEnvironment]:
    step = first_step(runner.environment, rounds, runner.slate)
    features = runner.slate * (step.n_features + step.n_arm_features)  # a trace keeps them all
    run = runner.set_up(min(rounds, 1 + MAX_NUMBERS // max(features, 1)), record=True)
    environment, size = run.environment, run.step.n_arm_features
    watched = WatchedEnvironment(environment, findings, size, ask, environment.reward_range)
    if runner.slate == 1:  # the stand-in asks for the one mean that matters, or for none
        run.regret = None
    return play(run, seed, environment=watched), watched
