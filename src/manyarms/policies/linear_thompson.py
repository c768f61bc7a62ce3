"""Thompson sampling on linear models."""

import math
from random import Random

import attrs

from manyarms.core import Feedback, Needs, Step, dot, number, parameter
from manyarms.policies.gaussian_thompson import NormalSampler
from manyarms.policies.linear import RidgePolicy, SharedRidgePolicy
from manyarms.policies.maths.log_odds import sigmoid
from manyarms.policies.scores import best_arm


@attrs.define
class LinearThompson(RidgePolicy, NormalSampler):
    """Draws each arm's linear prediction from its posterior, and pulls the arm with the highest.

    Drawing the prediction is the same as drawing the weights, and cheaper.

    >>> policy, step = LinearThompson(), Step.from_counts([0, 0], [0, 0], n_features=1)
    >>> policy.reset(step)
    >>> policy.update(step, Feedback(arm=0, reward=1.0, context=(1.0,)))
    >>> step.context = (1.0,)
    >>> [round(chance, 3) for chance in policy.probabilities(step)]
    [0.658, 0.342]

    Agrawal and Goyal (2013), Thompson sampling for contextual bandits with linear payoffs; with
    disjoint models, and `alpha` for their v.

    Args:
        alpha: Scales the posterior's spread. The noise of one reward is the Bayesian choice.
        ridge: The penalty on the squares of the weights.
    """

    alpha: float = parameter(number(0), 1.0)

    def posteriors(self, step: Step) -> tuple[list[float], list[float]]:
        assert step.context is not None
        stds = [self.alpha * math.sqrt(model.variance(step.context)) for model in self.models]
        return self.predictions(step), stds


@attrs.define
class LogisticThompson(LinearThompson):
    """Thompson sampling on a logistic regression for each arm, for wins and losses with a context.

    >>> policy, step = LogisticThompson(), Step.from_counts([0, 0], [0, 0], n_features=1)
    >>> policy.reset(step)
    >>> policy.update(step, Feedback(arm=0, reward=1.0, context=(1.0,)))
    >>> round(policy.models[0].weights[0], 3)
    0.401

    Chapelle and Li (2011), An empirical evaluation of Thompson sampling, algorithm 3: a Laplace
    approximation after each reward, here with a full covariance in place of their diagonal one.

    Args:
        alpha: Scales the posterior's spread. 1 is the Bayesian choice.
        ridge: The penalty on the squares of the weights.
    """

    needs = Needs(context=True, rewards=(0, 1), instead="LinearThompson")

    def update(self, step: Step, feedback: Feedback) -> None:
        model, x = self.models[feedback.arm], feedback.context
        assert x is not None
        mean, variance = model.mean(x), model.variance(x)
        # Newton's method for the log-odds at the new mode. From 0, the inflection, it is monotone.
        score = 0.0
        while True:
            rate = sigmoid(score)
            error, curvature = feedback.reward - rate, rate * (1.0 - rate)
            move = (mean + variance * error - score) / (1.0 + variance * curvature)
            if not abs(move) > 1e-9 * (1.0 + abs(score)) or move * score < 0.0:
                break
            score += move
        model.correct(x, error + curvature * (score - mean), curvature)


@attrs.define
class SharedLinearThompson(SharedRidgePolicy):
    """Draws the weights of one shared model, and pulls the arm whose features then score highest.

    The arms' scores are correlated, so it gives no `probabilities`.

    >>> from manyarms import Runner, environments
    >>> Runner(environments.SharedLinear(20, 3), SharedLinearThompson(0.1)).run(300).regret < 10
    True

    Agrawal and Goyal (2013), Thompson sampling for contextual bandits with linear payoffs; with
    `alpha` for their v.

    Args:
        alpha: Scales the posterior's spread. The noise of one reward is the Bayesian choice.
        ridge: The penalty on the squares of the weights.
    """

    alpha: float = parameter(number(0), 1.0)

    def select(self, step: Step, rng: Random) -> int:
        assert step.arm_features is not None
        weights = self.model.draw_weights(self.alpha, rng)
        return best_arm(
            [dot(weights, x, step.n_arm_features) for x in step.arm_features], step, rng
        )
