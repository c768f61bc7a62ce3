"""Policies whose guarantees hold for any sequence of rewards from 0 to 1."""

import math
from abc import abstractmethod

import attrs

from manyarms.core import Feedback, Needs, Step
from manyarms.core.validation import parameter, probability, state
from manyarms.policies.families import RandomizedPolicy
from manyarms.policies.scores import normalised, softmax, with_exploration

_WEIGHTED = Needs(rewards=(0, 1), probability=True)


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


def _chance_when_chosen(feedback: Feedback) -> float:
    if feedback.probability is None or not feedback.probability > 0.0:
        raise ValueError(f"this feedback needs a probability above 0, not {feedback.probability}")
    return feedback.probability


@attrs.define
class Exp3(ScoringPolicy):
    """Exponential weights on importance-weighted rewards, with a share `gamma` of uniform play.

    `scores` holds the logs of the weights.

    >>> policy, step = Exp3(gamma=0.1), Step.from_counts([0, 0], [0, 0])
    >>> policy.reset(step)
    >>> policy.update(step, Feedback(arm=0, reward=1.0, probability=0.5))
    >>> policy.scores
    [0.1, 0.0]

    Auer, Cesa-Bianchi, Freund and Schapire (2002), The nonstochastic multiarmed bandit problem.
    """

    needs = _WEIGHTED

    gamma: float = parameter(probability, 0.1)

    def update(self, step: Step, feedback: Feedback) -> None:
        estimate = feedback.reward / _chance_when_chosen(feedback)
        if estimate > 0.0:
            self.scores[feedback.arm] += self.gamma * estimate / step.n_arms
            self.chances = with_exploration(softmax(self.scores, 1.0), self.gamma)


@attrs.define
class Exp3IX(ScoringPolicy):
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

    needs = _WEIGHTED

    def update(self, step: Step, feedback: Feedback) -> None:
        if step.n_arms > 1:
            rate = math.sqrt(math.log(step.n_arms) / step.n_arms)
            chance = _chance_when_chosen(feedback) + 0.5 * rate / math.sqrt(step.received)
            self.scores[feedback.arm] -= (1.0 - feedback.reward) / chance
            self.chances = softmax(self.scores, math.sqrt(step.received + 1) / rate)


@attrs.define
class TsallisINF(ScoringPolicy):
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

    needs = _WEIGHTED

    def update(self, step: Step, feedback: Feedback) -> None:
        self.scores[feedback.arm] -= (1.0 - feedback.reward) / _chance_when_chosen(feedback)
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
