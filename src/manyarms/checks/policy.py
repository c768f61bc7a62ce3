"""The contract for a policy, as a check."""

import math
import operator
from collections.abc import Callable
from copy import deepcopy
from random import Random
from typing import Any, cast

import attrs

from manyarms.checks.arena import FEATURES, arena
from manyarms.checks.probabilities import Poll, checked_probabilities
from manyarms.checks.repeatability import (
    Transcript,
    check_engines,
    check_repeatable,
    global_generators_untouched,
    play,
)
from manyarms.checks.rules import CheckFailed, Rule, blame
from manyarms.core import Environment, Policy, Runner, Step, instance_of
from manyarms.core.answers import invalid_arm
from manyarms.core.plugins import promises, provides

ROUNDS = 200
FEW_ROUNDS = 40
POLLED_ROUNDS = (0, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 120, 150, 180, 199)


def check_policy(policy: Policy, environment: Environment | None = None) -> None:
    """Return quietly if the policy keeps every `Rule`; otherwise raise `CheckFailed`.

    It is tried on small problems within its `needs`. Pass an `environment` for a policy that is
    made for one problem, such as a fixed number of features.
    """
    runner, rounds = trial(policy, environment)
    probabilities = provides(policy, "probabilities")
    with global_generators_untouched(policy):
        with blame(Rule.NO_ERROR, policy, "If it has limits, declare them in needs"):
            unasked = check_repeatable(policy, lambda seed: _watch(runner, rounds, seed))
            if probabilities:
                _check_probabilities(runner, rounds, unasked)
        _check_edges(runner, min(rounds, FEW_ROUNDS))
    check_engines(runner, policy, rounds, probabilities)


def trial(policy: Policy, environment: Environment | None = None) -> tuple[Runner, int]:
    """The runner that a policy is checked on, and for how many rounds."""
    needs = instance_of(Policy)("policy", policy).needs
    if environment is None:
        n_arms = min(max(3, needs.min_arms), needs.max_arms or math.inf)
        environment = arena(needs, int(n_arms), FEATURES if needs.context else 0)
    # A policy that limits its horizon does so because long ones cost it dearly.
    rounds = ROUNDS if needs.max_rounds is None else min(FEW_ROUNDS, needs.max_rounds)
    return Runner(environment, policy), rounds


def _check_probabilities(runner: Runner, rounds: int, unasked: Transcript) -> None:
    policy, poll = runner.policy, Poll()
    asked = _watch(runner, rounds, 0, ask=True)
    if [turn.arm for turn in asked.trace] != [turn.arm for turn in unasked.trace]:
        detail = f"{type(policy).__name__} chooses other arms once its probabilities are asked for"
        raise CheckFailed(Rule.ASKING_IS_FREE, detail)
    _watch(runner, rounds, 0, poll=poll)
    poll.conclude(policy)


def _check_edges(runner: Runner, rounds: int) -> None:
    policy, ask = runner.policy, provides(runner.policy, "probabilities")
    if policy.needs.min_arms <= 1:
        alone = Runner(arena(policy.needs, 1, runner.environment.n_features), policy)
        with blame(Rule.ONE_ARM, policy, "If it needs more, declare Needs(min_arms=...)"):
            _watch(alone, rounds, 0, ask=ask, arm_rule=Rule.ONE_ARM)
    with blame(Rule.NO_FEEDBACK, policy, "Under a delay, step.pulls stays 0 while step.t grows"):
        for batch, delay in ((1, rounds), (4, 7)):
            late = attrs.evolve(runner, batch=batch, delay=delay)
            _watch(late, rounds, 0, ask=ask, arm_rule=Rule.NO_FEEDBACK)


def _watch(
    runner: Runner,
    rounds: int,
    seed: int,
    *,
    ask: bool = False,
    poll: Poll | None = None,
    arm_rule: Rule = Rule.VALID_ARMS,
) -> Transcript:
    run = runner.set_up(rounds, record=True, probabilities=ask)
    policy, step = run.policy, run.step
    blank = Step.from_counts([0] * step.n_arms, [0.0] * step.n_arms, rounds, step.n_features)
    _check_untouched(policy, "prepare", blank, step)
    unstarted = deepcopy(policy) if poll and promises(policy, "counts_only") else None
    run.policy = cast(Policy, _Watched(policy, arm_rule, poll, unstarted))
    return play(run, policy, seed)


@attrs.define
class _Watched:
    """Stands in for a policy in the loop, and checks every call on its way through."""

    policy: Policy
    arm_rule: Rule
    poll: Poll | None
    unstarted: Policy | None  # given when the policy promises `counts_only`

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.policy, name)
        return (lambda *given: self._call(name, member, *given)) if callable(member) else member

    def probabilities(self, step: Step) -> Any:
        return self._call("probabilities", lambda _: checked_probabilities(self.policy, step), step)

    def select(self, step: Step, rng: Random) -> int:
        if self.poll and step.t in POLLED_ROUNDS:
            chances = self.probabilities(step)
            self.poll.take(self.policy, step, chances)
            self._check_counts_only(step, chances)
        try:
            choice = self._call("select", self.policy.select, step, rng)
        except ValueError:
            if provides(self.policy, "probabilities"):
                self.probabilities(step)  # the likely cause, if `select` draws from them
            raise
        return self._arm(choice, step)

    def recommend(self, step: Step, rng: Random) -> int:
        return self._arm(self._call("recommend", self.policy.recommend, step, rng), step)

    def _call(self, name: str, method: Callable[..., Any], step: Step, *others: Any) -> Any:
        before = attrs.evolve(
            step, pulls=step.pulls[:], totals=step.totals[:], pending=step.pending[:]
        )
        answer = method(step, *others)
        _check_untouched(self.policy, name, before, step)
        return answer

    def _arm(self, choice: Any, step: Step) -> int:
        if not (hasattr(choice, "__index__") and 0 <= operator.index(choice) < step.n_arms):
            raise CheckFailed(self.arm_rule, str(invalid_arm(self.policy, choice, step.n_arms)))
        return operator.index(choice)

    def _check_counts_only(self, step: Step, chances: list[float]) -> None:
        if self.unstarted is None:
            return
        fresh = deepcopy(self.unstarted)
        counts = Step.from_counts(step.pulls, step.totals, step.rounds, step.n_features)
        fresh.reset(counts)
        others = checked_probabilities(fresh, counts)
        if math.dist(chances, others) > 1e-6:
            detail = f"{type(fresh).__name__} sets counts_only, but gives {chances} after its run"
            raise CheckFailed(Rule.PROMISES, f"{detail} and {others} from the same counts")


def _check_untouched(policy: Policy, method: str, before: Step, after: Step) -> None:
    if before != after:
        old, new = attrs.asdict(before), attrs.asdict(after)
        field = next(field for field in old if old[field] != new[field])
        detail = f"{type(policy).__name__}.{method} changed step.{field}"
        raise CheckFailed(Rule.STEP_UNTOUCHED, f"{detail} from {old[field]} to {new[field]}")
