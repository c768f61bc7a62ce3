"""A policy that serves real traffic."""

import math
import operator
import os
import secrets
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from copy import deepcopy
from pathlib import Path
from random import Random
from threading import Lock
from typing import Any, Self

import attrs

from manyarms.core import Feedback, Policy, Seed, Step, instance_of
from manyarms.core.answers import invalid_arm
from manyarms.core.plugins import provides
from manyarms.core.streams import check_seed
from manyarms.core.validation import number, optional, per_arm, whole
from manyarms.live.decision_log import DecisionLog
from manyarms.live.policy_state import PolicyState, describe, identity
from manyarms.live.saving import OpenDecision, Saved

File = str | os.PathLike[str]
_PLAIN = (float, int, bool)  # rewards of other types take the slow, full check


@attrs.define
class Decision:
    """The arm to show. Keep `id`, to record the reward with."""

    id: str
    arm: str
    probability: float | None  # computed only for a log, or for a policy that needs it


class Learner:
    """Chooses among named arms now, and learns from rewards that arrive later, in any order.

    `past` maps an arm to its earlier `(pulls, total reward)`. `n_features` is the length of the
    context, and `rounds` the horizon, past pulls included, for a policy that needs one. `log` is a
    CSV file that gains a row with each reward. Any thread may call any method.

    >>> from manyarms.policies import Thompson
    >>> learner = Learner(Thompson(), ["old", "new"], past={"old": (900, 9), "new": (900, 90)})
    >>> decision = learner.choose()
    >>> learner.record(decision.id, 1)
    >>> learner.counts()
    {'old': (900, 9.0), 'new': (901, 91.0)}
    """

    def __init__(
        self,
        policy: Policy,
        arms: Iterable[str],
        *,
        past: Mapping[str, tuple[int, float]] | None = None,
        n_features: int = 0,
        rounds: int | None = None,
        seed: Seed = None,
        log: File | None = None,
    ) -> None:
        name, needs = type(instance_of(Policy)("policy", policy)).__name__, policy.needs
        self.arms = _names(arms)
        pulls, totals = _counts(policy, self.arms, {} if past is None else past)
        rounds = optional(whole(sum(pulls)))("rounds", rounds)
        self._step = Step.from_counts(pulls, totals, rounds, whole()("n_features", n_features))
        needs.check_setting(name, self._step)
        self._weighs = needs.probability or log is not None
        if self._weighs and not provides(policy, "probabilities"):
            raise ValueError(f"{name} does not give the probabilities that a log needs")

        self._identity = identity(policy)
        self._policy = deepcopy(policy)
        self._policy.prepare(self._step)
        self._policy.reset(self._step)
        self._state = PolicyState(self._policy, self._step)
        self._rng = Random(check_seed(seed))
        self._ends = rounds is not None or provides(policy, "finished")
        self._updates = provides(policy, "update")
        self._rewards = (*needs.finite_range(), needs.binary)
        self._winner: int | None = None
        self._open: dict[str, OpenDecision] = {}
        # Part of each id, so that one from a process that died unsaved matches nothing here.
        self._tag = secrets.token_hex(4)
        self._lock, self._save_lock = Lock(), Lock()
        self._log = None if log is None else DecisionLog(Path(log).absolute(), n_features)

    def choose(self, context: Iterable[float] | None = None) -> Decision:
        """Pick an arm. Once a policy has finished, this is always the arm that it recommends."""
        step, policy = self._step, self._policy
        features = self._features(context) if step.n_features or context is not None else None
        with self._lock:
            step.context = features
            if self._ends and (winner := self._recommended()) is not None:
                arm, chance = winner, 1.0 if self._weighs else None
            else:
                chances = policy.probabilities(step) if self._weighs else None
                arm = policy.select(step, self._rng)
                if type(arm) is not int or not 0 <= arm < step.n_arms:
                    arm = self._arm(arm)
                chance = None if chances is None else float(chances[arm])
            key = f"{self._tag}-{step.t}"
            self._open[key] = OpenDecision(arm, step.t, features, chance, time.time())
            step.pending[arm] += 1
            step.t += 1
        return Decision(key, self.arms[arm], chance)

    def record(self, id: str, reward: float) -> None:
        """Close a decision with its reward. A repeated or invalid reward changes nothing."""
        with self._lock:
            self._close(id, reward, self._log)

    def expire(self, seconds: float, reward: float = 0.0) -> int:
        """Close with `reward` every decision at least `seconds` old, and return how many.

        Call it regularly where only successes are reported: a visitor who never came back is a 0.
        """
        cutoff = time.time() - number(0)("seconds", seconds)
        self._policy.needs.check_reward(type(self._policy).__name__, reward)
        with self._lock:
            overdue = [key for key, decision in self._open.items() if decision.time <= cutoff]
        closed = 0
        for key in overdue:
            with self._lock:  # taken anew each time, so that a long backlog stalls no visitor
                if key in self._open:
                    self._close(key, reward, self._log)
                    closed += 1
        return closed

    def counts(self) -> dict[str, tuple[int, float]]:
        """Each arm's closed decisions and their total reward, in the form that `past` takes."""
        step = self._step
        with self._lock:
            return {name: (step.pulls[a], step.totals[a]) for a, name in enumerate(self.arms)}

    @property
    def pending(self) -> int:
        """How many decisions await a reward."""
        return len(self._open)

    def save(self, path: File) -> None:
        """Write all that `load` needs as JSON. The file is replaced whole, or not at all."""
        step = self._step
        with self._save_lock:
            with self._lock:
                saved = Saved(
                    policy=self._identity,
                    arms=list(self.arms),
                    pulls=list(step.pulls),
                    totals=list(step.totals),
                    last_arm=step.last_arm,
                    n_features=step.n_features,
                    rounds=step.rounds,
                    winner=self._winner,
                    open=dict(self._open),
                    generator=self._rng.getstate(),
                    state=self._state.dump(),
                    logged=self._log is not None,
                )
            saved.write(Path(path))

    @classmethod
    def load(cls, path: File, policy: Policy, *, log: File | None = None) -> Self:
        """Carry on from a saved file, given the same policy that the learner was built with.

        A decision that `log` shows was closed after the save is closed again, but logged once.
        """
        saved = Saved.read(Path(path))
        if saved.policy != (given := identity(instance_of(Policy)("policy", policy))):
            raise ValueError(
                f"{path} was saved with {describe(saved.policy)}, not {describe(given)}"
            )
        if saved.logged and log is None:
            raise ValueError(f"the learner in {path} kept a log: pass it as `log`")
        if log is not None and any(each.probability is None for each in saved.open.values()):
            raise ValueError(f"{path} has open decisions without the probability that a log needs")
        learner = cls(policy, saved.arms, n_features=saved.n_features, rounds=saved.rounds, log=log)
        try:
            learner._resume(saved)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise ValueError(f"{path} is damaged, or its policy was edited: {error!r}") from error
        if learner._log is not None and saved.open:
            for key, reward in learner._log.rewards(saved.open).items():
                learner._close(key, reward, log=None)
        return learner

    def _resume(self, saved: Saved) -> None:
        step = self._step
        step.pulls[:], step.totals[:], step.last_arm = saved.pulls, saved.totals, saved.last_arm
        step.received = sum(saved.pulls)
        step.t = step.received + len(saved.open)
        for decision in saved.open.values():
            step.pending[decision.arm] += 1
        self._open, self._winner = saved.open, saved.winner
        self._rng.setstate(saved.generator)
        self._state.restore(saved.state)

    def _close(self, key: str, reward: float, log: DecisionLog | None) -> None:
        decision = self._open.get(key)
        if decision is None:
            raise ValueError(f"{key!r} is not the id of an open decision: it is closed, or unknown")
        lowest, highest, binary = self._rewards
        usual = type(reward) in _PLAIN and lowest <= reward <= highest
        if not usual or (binary and 0.0 < reward < 1.0):
            self._policy.needs.check_reward(type(self._policy).__name__, reward)
        step, arm, reward = self._step, decision.arm, float(reward)
        size = 0 if log is None else log.add(key, decision, self.arms[arm], reward)
        total, last_arm = step.totals[arm], step.last_arm
        step.pending[arm] -= 1
        step.record(arm, reward)
        if self._updates and self._winner is None:
            feedback = Feedback(arm, reward, decision.t, decision.context, decision.probability)
            try:
                self._policy.update(step, feedback)
            except BaseException:
                step.totals[arm], step.last_arm = total, last_arm
                step.pending[arm] += 1
                step.pulls[arm] -= 1
                step.received -= 1
                if log is not None:
                    os.truncate(log.path, size)
                raise
        del self._open[key]

    def _recommended(self) -> int | None:
        step, policy = self._step, self._policy
        if self._winner is None and (step.t == step.rounds or policy.finished(step)):
            if not provides(policy, "recommend"):
                name = type(policy).__name__
                raise ValueError(f"{name} has ended after {step.t} rounds, and recommends no arm")
            self._winner = self._arm(policy.recommend(step, self._rng))
        return self._winner

    def _arm(self, choice: Any) -> int:
        if not (hasattr(choice, "__index__") and 0 <= choice < len(self.arms)):
            raise invalid_arm(self._policy, choice, len(self.arms))
        return operator.index(choice)

    def _features(self, context: Any) -> tuple[float, ...]:
        features = () if context is None else tuple(map(float, context))
        if not all(map(math.isfinite, features)):
            raise ValueError(f"a context must be finite, not {context}")
        if len(features) != self._step.n_features:
            raise ValueError(f"n_features is {self._step.n_features}, but the context is {context}")
        return features


def _names(arms: Iterable[str]) -> tuple[str, ...]:
    names = tuple(map(str, per_arm(instance_of(str))("arms", arms)))
    for name, count in Counter(names).items():
        if count > 1 or not name.strip():
            raise ValueError(f"each arm needs a name of its own, not {name!r}")
    return names


def _counts(
    policy: Policy, arms: tuple[str, ...], past: Mapping[str, tuple[int, float]]
) -> tuple[list[int], list[float]]:
    name, (lowest, highest) = type(policy).__name__, policy.needs.finite_range()
    counts = dict.fromkeys(arms, (0, 0.0))
    for arm, pair in instance_of(Mapping)("past", past).items():
        if arm not in counts:
            raise ValueError(f"past names {arm!r}, which is not one of the arms")
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError(f"past[{arm!r}] must be (pulls, total reward), not {pair!r}")
        pulls = whole()(f"the past pulls of {arm!r}", pair[0])
        total = number(pulls * lowest, pulls * highest)(f"the past reward of {arm!r}", pair[1])
        if policy.needs.binary and total % 1:
            raise policy.needs.refusal(name, f"a total of {total}")
        if pulls and not policy.starts_from_counts:
            raise ValueError(f"{name} needs more than past counts to start from")
        counts[arm] = pulls, total
    return [pulls for pulls, _ in counts.values()], [total for _, total in counts.values()]
