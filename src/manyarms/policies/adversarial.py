"""Policies whose guarantees hold for any sequence of rewards from 0 to 1."""

import math
from abc import abstractmethod
from random import Random

import attrs

from manyarms.core import Feedback, Needs, Step, parameter, probability, state
from manyarms.policies.families import RandomizedPolicy
from manyarms.policies.maths.weights import normalised, softmax


@attrs.define
class ScoringPolicy(RandomizedPolicy):
    """Keeps a score for each arm, from which `update` works out the chances of the next pulls."""

    starts_from_counts = False

    scores: list[float] = state(list)
    chances: list[float] = state(list)

    def reset(self, step: Step) -> None:
        self.scores = [0.0] * step.n_arms
        self.chances = [1.0 / step.n_arms] * step.n_arms

    @abstractmethod
    def update(self, step: Step, feedback: Feedback) -> None: ...

    def probabilities(self, step: Step) -> list[float]:
        return self.chances.copy()


@attrs.define
class WeightingPolicy(ScoringPolicy):
    """Weights each reward by one over its chance of being seen, so that scores are unbiased.

    An arm that is often absent is seen less often, and its weights make up for that too.
    """

    needs = Needs(rewards=(0, 1), probability=True)

    _choices: int = state(0)
    _absences: list[int] = state(list)

    def reset(self, step: Step) -> None:
        super().reset(step)
        self._choices, self._absences = 0, [0] * step.n_arms

    def select(self, step: Step, rng: Random) -> int:
        self._choices += 1
        if step.restricted:
            for arm in range(step.n_arms):
                self._absences[arm] += int(not step.available[arm])
        return super().select(step, rng)

    def chance_seen(self, feedback: Feedback) -> float:
        """The arm's chance when it was chosen, times the share of choices that it was there for."""
        chance, absences = feedback.probability, self._absences[feedback.arm]
        if chance is None or not chance > 0.0:
            raise ValueError(f"this feedback needs a probability above 0, not {chance}")
        return chance * (1.0 - absences / (self._choices + 1)) if absences else chance


@attrs.define
class Exp3(WeightingPolicy):
    """Exponential weights on importance-weighted rewards, with a share `gamma` of uniform play.

    `scores` holds the logs of the weights.

    >>> policy, step = Exp3(gamma=0.1), Step.from_counts([0, 0], [0, 0])
    >>> policy.reset(step)
    >>> policy.update(step, Feedback(arm=0, reward=1.0, probability=0.5))
    >>> policy.scores
    [0.1, 0.0]

    Auer, Cesa-Bianchi, Freund and Schapire (2002), The nonstochastic multiarmed bandit problem.

    Args:
        gamma: The share of uniform play, which is also the learning rate.
    """

    gamma: float = parameter(probability, 0.1)

    def update(self, step: Step, feedback: Feedback) -> None:
        estimate = feedback.reward / self.chance_seen(feedback)
        if estimate > 0.0:
            self.scores[feedback.arm] += self.gamma * estimate / step.n_arms
            floor, rest = self.gamma / step.n_arms, 1.0 - self.gamma
            self.chances = [floor + rest * chance for chance in softmax(self.scores, 1.0)]


@attrs.define
class Exp3IX(WeightingPolicy):
    """Exponential weights on losses, with a bias that keeps regret low in nearly every run.

    >>> policy, step = Exp3IX(), Step.from_counts([0, 0], [0, 0])
    >>> policy.reset(step)
    >>> step.record(0, 0.0)
    >>> policy.update(step, Feedback(arm=0, reward=0.0, probability=0.5))
    >>> [round(chance, 3) for chance in policy.probabilities(step)]
    [0.372, 0.628]

    Neu (2015), Explore no more; the anytime rates eta = 2 gamma = sqrt(ln K / (K t)), where t
    counts rewards received.
    """

    def update(self, step: Step, feedback: Feedback) -> None:
        if step.n_arms > 1:
            rate = math.sqrt(math.log(step.n_arms) / step.n_arms)
            chance = self.chance_seen(feedback) + 0.5 * rate / math.sqrt(step.received)
            self.scores[feedback.arm] -= (1.0 - feedback.reward) / chance
            self.chances = softmax(self.scores, math.sqrt(step.received + 1) / rate)


@attrs.define
class TsallisINF(WeightingPolicy):
    """Mirror descent on losses that is near optimal against both an adversary and fixed arms.

    >>> policy, step = TsallisINF(), Step.from_counts([0, 0], [0, 0])
    >>> policy.reset(step)
    >>> step.record(0, 0.0)
    >>> policy.update(step, Feedback(arm=0, reward=0.0, probability=0.5))
    >>> [round(chance, 3) for chance in policy.probabilities(step)]
    [0.159, 0.841]

    Zimmert and Seldin (2021), Tsallis-INF; alpha = 1/2, importance-weighted losses and
    eta = 2 / sqrt(t), where t counts rewards received.
    """

    def update(self, step: Step, feedback: Feedback) -> None:
        self.scores[feedback.arm] -= (1.0 - feedback.reward) / self.chance_seen(feedback)
        best, half_rate = max(self.scores), 1.0 / math.sqrt(step.received + 1)
        gaps = [half_rate * (best - score) for score in self.scores]
        # The chances are 1 / (gap + x)², at the x where they sum to 1. Their sum to the power -1/2
        # is concave and nearly straight in x, so Newton's method climbs to it in a few steps.
        x = 1.0
        while True:
            squares, cubes = 0.0, 0.0
            for gap in gaps:
                root = 1.0 / (gap + x)
                squares += root * root
                cubes += root * root * root
            x += (math.sqrt(squares) - 1.0) * squares / cubes
            if squares < 1.0 + 1e-5:  # the error left is about the square of this
                break
        self.chances = normalised([1.0 / ((gap + x) * (gap + x)) for gap in gaps])
