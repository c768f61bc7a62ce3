"""A stand-in for a policy in the loop, which checks every call on its way through."""

import math
from collections.abc import Callable
from copy import copy, deepcopy
from random import Random
from typing import Any

import attrs

from manyarms.checks.probabilities import Poll, checked_probabilities
from manyarms.checks.rules import Findings, Rule
from manyarms.core import Policy, Step, among_available, checked_arm, provides
from manyarms.engine import replica


@attrs.define
class WatchedPolicy:
    """Notes each breach, and then mends it, so that the run goes on to show any others."""

    policy: Policy
    findings: Findings
    arm_rule: Rule  # the rule that an arm out of range breaks
    poll: Poll | None
    unstarted: Policy | None  # given when the policy promises `counts_only`

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.policy, name)
        return (lambda *given: self._call(name, member, *given)) if callable(member) else member

    def probabilities(self, step: Step) -> list[float]:
        with self.findings.noting():
            return self._chances(step)
        return among_available([1.0] * step.n_arms, step)

    def select(self, step: Step, rng: Random) -> int:
        if self.poll and step.t in self.poll.rounds:
            with self.findings.noting():
                chances = self._chances(step)
                self._check_counts_only(step, chances)
                self.poll.take(self.policy, step, chances)
        try:
            choice = self._call("select", self.policy.select, step, rng)
        except ValueError:
            if provides(self.policy, "probabilities"):
                with self.findings.noting():
                    self._chances(step)  # the likely cause, if `select` draws from them
            if not self.findings.any_of(Rule.SUM_TO_ONE):
                raise
            choice = step.random_arm(rng)
        return self._arm(choice, step)

    def recommend(self, step: Step, rng: Random) -> int | None:
        choice = self._call("recommend", self.policy.recommend, step, rng)
        return None if choice is None else self._arm(choice, step)

    def _call(self, name: str, method: Callable[..., Any], step: Step, *others: Any) -> Any:
        before = fields_of(step)
        answer = method(step, *others)
        check_untouched(self.policy, name, before, step, self.findings)
        return answer

    def _chances(self, step: Step) -> list[float]:
        given = self._call("probabilities", self.policy.probabilities, step)
        return checked_probabilities(self.policy, given, step)

    def _arm(self, choice: Any, step: Step) -> int:
        try:
            return checked_arm(self.policy, choice, step)
        except (TypeError, ValueError) as error:
            exists = isinstance(error, ValueError) and choice in range(step.n_arms)
            self.findings.note(Rule.AVAILABLE_ARMS if exists else self.arm_rule, str(error))
            return step.available_arms()[0]

    def _check_counts_only(self, step: Step, chances: list[float]) -> None:
        if self.unstarted is None:
            return
        fresh, counts = replica(self.unstarted), deepcopy(step)
        fresh.reset(counts)
        others = checked_probabilities(fresh, fresh.probabilities(counts), counts)
        if math.dist(chances, others) > 1e-6:
            detail = f"{type(fresh).__name__} sets counts_only, but gives {chances} after its run"
            self.findings.note(Rule.PROMISES, f"{detail} and {others} from the same counts")


def fields_of(step: Step) -> dict[str, Any]:
    return {name: copy(value) for name, value in attrs.asdict(step, recurse=False).items()}


def check_untouched(
    policy: Policy, method: str, before: dict[str, Any], step: Step, findings: Findings
) -> None:
    """Note any field of the step that a method changed, and put it back."""
    for name, old in before.items():
        if (new := getattr(step, name)) != old:
            detail = f"{type(policy).__name__}.{method} changed step.{name}"
            findings.note(Rule.STEP_UNTOUCHED, f"{detail} from {old} to {new}")
            setattr(step, name, old)
