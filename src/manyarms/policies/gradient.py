"""The gradient bandit."""

import attrs

from manyarms.core import Feedback, Step, one_of, parameter, positive, state
from manyarms.policies.adversarial import ScoringPolicy
from manyarms.policies.maths.weights import softmax


@attrs.define
class GradientBandit(ScoringPolicy):
    """Pulls by a softmax of preferences, which climb the gradient of the expected reward.

    >>> policy, step = GradientBandit(baseline=False), Step.from_counts([0, 0], [0, 0])
    >>> policy.reset(step)
    >>> policy.update(step, Feedback(arm=0, reward=1.0))
    >>> policy.scores
    [0.05, -0.05]

    Sutton and Barto (2018), Reinforcement Learning, section 2.8.

    Args:
        step_size: The learning rate. Lower it for rewards that vary by much more than 1.
        baseline: Whether a reward counts by how far it exceeds the average of those before it.
    """

    step_size: float = parameter(positive, 0.1)
    baseline: bool = parameter(one_of(True, False), True)
    average: float = state(0.0)

    def reset(self, step: Step) -> None:
        super().reset(step)
        self.average = 0.0

    def update(self, step: Step, feedback: Feedback) -> None:
        advantage = feedback.reward - self.average
        if self.baseline:
            self.average += advantage / step.received
            if step.received == 1:  # the first reward is its own baseline
                return
        for arm, chance in enumerate(self.chances):
            self.scores[arm] += self.step_size * advantage * (float(arm == feedback.arm) - chance)
        self.chances = softmax(self.scores, 1.0)
