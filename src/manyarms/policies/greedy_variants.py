"""Relatives of epsilon-greedy, which differ in their estimates or in how often they explore."""

from random import Random

import attrs

from manyarms.core import Feedback, Step, number, optional, parameter, probability, state
from manyarms.policies.epsilon_greedy import EpsilonGreedy
from manyarms.policies.linear import RidgePolicy
from manyarms.policies.scores import averages
from manyarms.policies.search import Leader


@attrs.define
class DecayingEpsilonGreedy(EpsilonGreedy):
    """Epsilon-greedy that explores less and less: epsilon is `min(1, scale * arms / t)`.

    >>> step = Step.from_counts(pulls=[49, 50], totals=[10, 30])
    >>> DecayingEpsilonGreedy(scale=25).probabilities(step)
    [0.25, 0.75]

    Auer, Cesa-Bianchi and Fischer (2002), Finite-time analysis of the multiarmed bandit problem;
    t counts from 1.

    Args:
        scale: The paper's c / d². Raise it for small gaps between arms.
    """

    counts_only = True
    shortcut = Leader

    scale: float = parameter(number(0), 10.0)
    epsilon: float = state(1.0)
    ties: str | None = state("random")

    def select(self, step: Step, rng: Random) -> int:
        self._decay(step)
        return super().select(step, rng)

    def probabilities(self, step: Step) -> list[float]:
        self._decay(step)
        return super().probabilities(step)

    def _decay(self, step: Step) -> None:
        self.epsilon = min(1.0, self.scale * step.n_arms / (step.t + 1))


@attrs.define
class ActionValue(EpsilonGreedy):
    """Epsilon-greedy on estimates that start at `initial`, with no forced first pulls.

    Past counts start an estimate at their average.

    >>> policy, step = ActionValue(initial=5, step_size=0.1), Step.from_counts([0, 0], [0, 0])
    >>> policy.reset(step)
    >>> policy.update(step, Feedback(arm=0, reward=1.0))
    >>> policy.values
    [4.6, 5.0]

    Sutton and Barto (2018), Reinforcement Learning, sections 2.2 to 2.6.

    Args:
        epsilon: The chance of exploring in a round.
        initial: The estimate of an arm with no feedback. A high one explores by optimism.
        step_size: The share of the way that an estimate moves to each reward. Left out, the
            estimate is the arm's average.
    """

    epsilon: float = parameter(probability, 0.1)
    initial: float = parameter(number(), 0.0)
    step_size: float | None = parameter(optional(probability), None)
    ties: str | None = state("random")
    values: list[float] = state(list)

    def reset(self, step: Step) -> None:
        self.values = averages(step, untried=self.initial)

    def update(self, step: Step, feedback: Feedback) -> None:
        arm = feedback.arm
        if self.step_size is None:
            self.values[arm] = step.mean(arm)
        else:
            self.values[arm] += self.step_size * (feedback.reward - self.values[arm])

    def indices(self, step: Step) -> list[float]:
        return self.values


@attrs.define
class LinearEpsilonGreedy(RidgePolicy, EpsilonGreedy):
    """With chance `epsilon` a random arm; otherwise the highest linear prediction for the context.

    >>> policy, step = LinearEpsilonGreedy(0.5), Step.from_counts([0, 0], [0, 0], n_features=1)
    >>> policy.reset(step)
    >>> policy.update(step, Feedback(arm=0, reward=1.0, context=(1.0,)))
    >>> step.context = (-1.0,)
    >>> policy.probabilities(step)
    [0.25, 0.75]

    Li, Chu, Langford and Schapire (2010), A contextual-bandit approach to personalized news article
    recommendation; their epsilon-greedy with disjoint models.

    Args:
        epsilon: The chance of exploring in a round.
        ridge: The penalty on the squares of the weights.
    """

    epsilon: float = parameter(probability, 0.1)
    ties: str | None = state("random")

    def indices(self, step: Step) -> list[float]:
        return self.predictions(step)
