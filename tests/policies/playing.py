"""Driving a policy by hand, so that a test can stand beside it."""

import inspect
import math
from copy import deepcopy
from random import Random

import numpy as np
import pytest

from manyarms import Feedback, Step, policies
from manyarms.environments import Bernoulli, Budgeted, Logistic, SharedLinear

CATALOGUE = [
    cls
    for cls in (getattr(policies, name) for name in policies.__all__)
    if not inspect.isabstract(cls)
]
each_policy = pytest.mark.parametrize("cls", CATALOGUE)


def problem_for(policy, rates=(0.2, 0.8)):
    """An environment that gives the policy what it needs."""
    if policy.needs.context:
        return Logistic(len(rates), 2)
    if policy.needs.arm_features:
        return SharedLinear(len(rates), 2)
    return Budgeted(rates, 1.0, 10**6) if policy.needs.observation else Bernoulli(rates)


class Game:
    """A policy and its step. `history` holds all feedback, in the order given."""

    def __init__(self, policy, pulls, totals=None, rounds=200, n_features=0):
        self.policy, self.history, self.rng = deepcopy(policy), [], Random(0)
        self.step = Step.from_counts(pulls, totals or [0] * len(pulls), rounds, n_features)
        self.step.context = (1.0,) * n_features or None
        self.policy.prepare(self.step)
        self.policy.reset(self.step)

    def chances(self):
        return list(self.policy.probabilities(self.step))

    def select(self):
        return self.policy.select(self.step, self.rng)

    def tell(self, arm, reward, probability=None):
        """A whole round, with the arm forced."""
        feedback = Feedback(arm, reward, self.step.t, self.step.context, probability)
        self.step.t += 1
        self.step.record(arm, reward)
        self.policy.update(self.step, feedback)
        self.history.append(feedback)

    def rewards(self, arm):
        return np.array([feedback.reward for feedback in self.history if feedback.arm == arm])


def best_of(scores):
    """Equal chances for the highest scores."""
    top = np.isclose(scores, max(scores), rtol=1e-12, atol=1e-12)
    return top / top.sum()


def assert_matches(values, expected, slack=0.0):
    """The mean of simulated values is within three standard errors, plus `slack`."""
    error = np.std(values, ddof=1) / math.sqrt(len(values))
    assert abs(np.mean(values) - expected) <= 3 * error + slack
