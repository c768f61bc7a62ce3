"""Policies that skip work must choose exactly as the plain formula does, draws included."""

import attrs
import pytest

from manyarms import GeometricDelay, IndexPolicy, Policy, Runner, argmax
from manyarms.environments import Bernoulli, Gaussian, Linear
from manyarms.policies import KLUCB, UCB1, EpsilonGreedy, LinUCB

RATES = [[0.3, 0.5, 0.4], [0.5] * 6, [0.02] * 12, [0.0, 1.0, 1.0], [0.7]]
FEEDBACK = [{}, {"batch": 7}, {"delay": GeometricDelay(5)}]


def scanning(policy):
    class Scanning(type(policy)):
        select = IndexPolicy.select

    return Scanning()


def choices(environment, policy, **feedback):
    runner = Runner(environment, policy, **feedback)
    return runner.run(1500, engine="python", replication=0, record=True).trace


@pytest.mark.parametrize("feedback", FEEDBACK)
@pytest.mark.parametrize(
    ("policy", "environment"),
    [(policy, Bernoulli(rates)) for policy in (UCB1(), KLUCB()) for rates in RATES]
    + [(UCB1(), Gaussian([-1e9, -1e9 + 1, -1e9])), (LinUCB(), Linear(5, 3))],
)
def test_index_policies_equal_a_full_scan(policy, environment, feedback):
    expected = choices(environment, scanning(policy), **feedback)
    assert choices(environment, policy, **feedback) == expected


class PlainEpsilonGreedy(Policy):
    def select(self, step, rng):
        self.explored = rng.random() < 0.1
        if self.explored:
            return rng.randrange(step.n_arms)
        arms = range(step.n_arms)
        return argmax([step.mean(a) if step.pulls[a] else float("inf") for a in arms], rng)


@pytest.mark.parametrize("feedback", FEEDBACK)
@pytest.mark.parametrize("rates", RATES)
def test_epsilon_greedy_equals_a_full_scan(rates, feedback):
    expected = choices(Bernoulli(rates), PlainEpsilonGreedy(), **feedback)
    assert choices(Bernoulli(rates), EpsilonGreedy(0.1), **feedback) == expected


def test_a_subclass_with_its_own_index_is_obeyed():
    @attrs.define
    class Turncoat(UCB1):
        def index(self, step, arm):
            return float(arm == step.t % 2)

    assert Runner(Bernoulli([0.0, 1.0]), Turncoat()).run(100).pulls == [50, 50]
