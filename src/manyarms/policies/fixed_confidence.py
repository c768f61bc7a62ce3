"""Policies that stop once they are sure enough of the best arm."""

import math
from random import Random

import attrs

from manyarms.core import (
    Feedback,
    Needs,
    Policy,
    Step,
    argmax,
    argmax_probabilities,
    number,
    optional,
    parameter,
    positive,
    state,
    total,
)
from manyarms.policies.scores import averages, neglect


@attrs.define
class FixedConfidence(Policy):
    """Keeps an interval on each arm's mean, and stops when one arm's clears all the others.

    The radius, `std * sqrt(2 ln(4 * arms * pulls² / delta) / pulls)`, is Hoeffding's with a union
    bound: with chance 1 - `delta`, all intervals hold at all times.
    """

    delta: float = parameter(number(0, 1, strict=True), 0.05)
    tolerance: float = parameter(number(0), 0.0)
    std: float | None = parameter(optional(positive), None)
    lower: list[float] = state(list)
    upper: list[float] = state(list)

    def __attrs_post_init__(self) -> None:
        if self.std is not None:
            vars(self).update(needs=Needs(all_arms=True))

    def reset(self, step: Step) -> None:
        self.lower, self.upper = [-math.inf] * step.n_arms, [math.inf] * step.n_arms
        for arm in range(step.n_arms):
            if step.pulls[arm]:
                self.measure(step, arm)

    def update(self, step: Step, feedback: Feedback) -> None:
        self.measure(step, feedback.arm)

    def measure(self, step: Step, arm: int) -> None:
        pulls, std = float(step.pulls[arm]), 0.5 if self.std is None else self.std
        surprise = math.log(4.0 * step.n_arms * pulls * pulls / self.delta)
        mean, radius = step.mean(arm), std * math.sqrt(2.0 * surprise / pulls)
        self.lower[arm], self.upper[arm] = mean - radius, mean + radius

    def finished(self, step: Step) -> bool:
        floor = max(self.lower)
        return max(self.rivals(self.lower.index(floor))) <= floor + self.tolerance

    def recommend(self, step: Step, rng: Random) -> int:
        return argmax(self.lower, rng)

    def rivals(self, leader: int) -> list[float]:
        """The upper bounds of all arms but this one."""
        bounds = self.upper.copy()
        bounds[leader] = -math.inf
        return bounds


@attrs.define
class SuccessiveElimination(FixedConfidence):
    """Pulls the arms in turn, drops each that is surely worse, and stops when one is left.

    If it stops, its arm is within `tolerance` of the best with chance at least 1 - `delta`.

    >>> from manyarms import Runner, environments
    >>> result = Runner(environments.Bernoulli([0, 1]), SuccessiveElimination()).run(1000)
    >>> result.recommended, result.rounds
    (1, 46)

    Even-Dar, Mannor and Mansour (2006), Action elimination and stopping conditions for the
    multi-armed bandit and reinforcement learning problems; each arm's radius follows its own count.

    Args:
        delta: The most chance of stopping on a wrong arm.
        tolerance: How far below the best an arm may be, and still count as right.
        std: The (sub-Gaussian) noise of one reward. Left out, rewards lie from 0 to 1.
    """

    needs = Needs(rewards=(0, 1), all_arms=True, instead="SuccessiveElimination(std=...)")

    survivors: list[int] = state(list)

    def reset(self, step: Step) -> None:
        super().reset(step)
        self.survivors = list(range(step.n_arms))
        self._eliminate()

    def select(self, step: Step, rng: Random) -> int:
        return argmax(neglect(step, self.survivors), rng)

    def update(self, step: Step, feedback: Feedback) -> None:
        if feedback.arm in self.survivors:  # a late reward brings no arm back
            super().update(step, feedback)
            self._eliminate()

    def probabilities(self, step: Step) -> list[float]:
        return argmax_probabilities(neglect(step, self.survivors))

    def _eliminate(self) -> None:
        floor = max(self.lower)
        beaten = [arm for arm in self.survivors if self.upper[arm] < floor]
        if beaten:
            self.survivors = [arm for arm in self.survivors if self.upper[arm] >= floor]
        for arm in beaten:
            self.lower[arm] = self.upper[arm] = -math.inf


@attrs.define
class LUCB(FixedConfidence):
    """Pulls the best average and its most hopeful rival in turn, and stops when they separate.

    If it stops, its arm is within `tolerance` of the best with chance at least 1 - `delta`.

    >>> from manyarms import Runner, environments
    >>> result = Runner(environments.Bernoulli([0, 1]), LUCB()).run(1000)
    >>> result.recommended, result.rounds
    (1, 46)

    Kalyanakrishnan, Tewari, Auer and Stone (2012), PAC subset selection in stochastic multi-armed
    bandits; with one pull a round, and a radius that follows each arm's own count.

    Args:
        delta: The most chance of stopping on a wrong arm.
        tolerance: How far below the best an arm may be, and still count as right.
        std: The (sub-Gaussian) noise of one reward. Left out, rewards lie from 0 to 1.
    """

    needs = Needs(rewards=(0, 1), all_arms=True, instead="LUCB(std=...)")

    def select(self, step: Step, rng: Random) -> int:
        leader = argmax(self._merits(step), rng)
        return argmax(self.rivals(leader), rng) if self._rivals_turn(step) else leader

    def probabilities(self, step: Step) -> list[float]:
        leads = argmax_probabilities(self._merits(step))
        if not self._rivals_turn(step):
            return leads
        # The rival has the highest upper bound, unless the leader alone has that.
        hopeful = argmax_probabilities(self.upper)
        tops = [arm for arm in range(step.n_arms) if hopeful[arm] > 0.0]
        among = total(leads[arm] for arm in tops)
        chances = [max(1.0 - among, 0.0) * share for share in hopeful]
        if len(tops) == 1:
            runners_up = argmax_probabilities(self.rivals(tops[0]))
            return [chances[arm] + among * runners_up[arm] for arm in range(step.n_arms)]
        for arm in tops:
            chances[arm] += (among - leads[arm]) / (len(tops) - 1)
        return chances

    def _merits(self, step: Step) -> list[float]:
        if min(step.pulls) == 0:
            return neglect(step, range(step.n_arms))
        return averages(step, untried=math.inf)

    def _rivals_turn(self, step: Step) -> bool:
        return step.t % 2 == 1 and min(step.pulls) > 0
