"""Bad input raises an error that names the value, on both engines."""

import math
import re
from fractions import Fraction

import attrs
import numpy as np
import pandas as pd
import pytest

from manyarms import Environment, Needs, Policy, Runner, UniformDelay, epsilon_greedy
from manyarms.environments import Bernoulli, Gaussian
from manyarms.policies import EpsilonGreedy, Thompson

both_engines = pytest.mark.parametrize("engine", ["python", "compiled"])
COINS = Bernoulli([0.3, 0.5])


@attrs.define
class Stubborn(Policy):
    arm: object = 0

    def select(self, step, rng):
        return self.arm if step.t == 3 else 0


@attrs.define
class Paying(Environment):
    reward: object
    n_arms: int = 2

    def pull(self, arm, rng):
        return self.reward


@pytest.mark.parametrize(
    ("change", "error", "named"),
    [
        ({"rates": []}, ValueError, "[]"),
        ({"rates": [0.5, math.nan]}, ValueError, "nan"),
        ({"rates": [0.5, 1.5]}, ValueError, "1.5"),
        ({"rates": [-0.1]}, ValueError, "-0.1"),
        ({"rates": [0.5, None]}, TypeError, "None"),
        ({"rates": ["0.5"]}, TypeError, "'0.5'"),
        ({"rates": 0.5}, TypeError, "0.5"),
        ({"rates": {0: 0.3, 1: 0.5}}, TypeError, "{0: 0.3"),
        ({"rates": {0.5}}, TypeError, "{0.5}"),
        ({"rates": pd.DataFrame([[0.3, 0.5]])}, TypeError, "rates"),
        ({"rates": [0.5] * 100_001}, ValueError, "100,001"),
        ({"epsilon": math.nan}, ValueError, "nan"),
        ({"epsilon": 1.01}, ValueError, "1.01"),
        ({"epsilon": -1}, ValueError, "-1"),
        ({"rounds": -1}, ValueError, "-1"),
        ({"rounds": 2.5}, TypeError, "2.5"),
        ({"rounds": 10**13}, ValueError, "10000000000000"),
        ({"seed": [1]}, TypeError, "[1]"),
    ],
)
def test_bad_arguments(change, error, named):
    arguments = {"rates": [0.3, 0.5], "rounds": 10, "epsilon": 0.1, "seed": 0} | change
    with pytest.raises(error, match=re.escape(named)):
        epsilon_greedy(**arguments)


@both_engines
@pytest.mark.parametrize(("rounds", "error"), [(-1, ValueError), (2.5, TypeError)])
def test_bad_rounds(rounds, error, engine):
    with pytest.raises(error, match=f"rounds .* not {rounds}"):
        Runner(COINS, EpsilonGreedy()).run(rounds, engine=engine)


@both_engines
@pytest.mark.parametrize("arm", [-1, 2])
def test_an_arm_out_of_range(arm, engine):
    with pytest.raises(ValueError, match=f"Stubborn chose {arm},"):
        Runner(COINS, Stubborn(arm)).run(10, engine=engine)


@both_engines
@pytest.mark.parametrize("arm", [None, 1.0])
def test_an_arm_that_is_no_whole_number(arm, engine):
    with pytest.raises(TypeError, match=f"Stubborn chose {arm},"):
        Runner(COINS, Stubborn(arm)).run(10, engine=engine)


@both_engines
@pytest.mark.parametrize("reward", [math.nan, math.inf, -math.inf])
def test_a_reward_that_is_not_finite(reward, engine):
    with pytest.raises(ValueError, match=f"finite, not {reward}"):
        Runner(Paying(reward), Stubborn()).run(10, engine=engine)


@pytest.mark.parametrize(
    ("reward", "error"), [(None, TypeError), ("1", TypeError), (np.float32("inf"), ValueError)]
)
def test_a_reward_of_another_type(reward, error):
    with pytest.raises(error, match=f"reward .*{reward}"):
        Runner(Paying(reward), Stubborn()).run(10)


@both_engines
def test_a_negative_reward_for_a_beta_policy_names_one_that_fits(engine):
    with pytest.raises(ValueError, match=r"Thompson takes .* not -1.*try GaussianThompson"):
        Runner(Paying(-1.0), Thompson()).run(10, engine=engine)


def test_a_declared_range_is_refused_before_the_first_round():
    with pytest.raises(ValueError, match=r"those of Gaussian .*try GaussianThompson"):
        Runner(Gaussian([0.5]), Thompson()).run(0)


def test_a_nan_reward_never_reaches_the_policy():
    heard = []

    class Listener(Stubborn):
        def update(self, step, feedback):
            heard.append(feedback)

    with pytest.raises(ValueError, match="nan"):
        Runner(Paying(math.nan), Listener()).run(10)
    assert heard == []


@pytest.mark.parametrize(
    ("needs", "message"),
    [
        (Needs(min_arms=3), "at least 3 arms, not 2"),
        (Needs(max_arms=1), "at most 1 arms, not 2"),
        (Needs(max_rounds=9), "at most 9 rounds, not 10"),
        (Needs(context=True), "needs a context"),
        (Needs(probability=True), "probabilities"),
        (Needs(binary=True), "of 0 or 1, not 0.5"),
    ],
)
def test_a_policy_outside_its_limits_is_refused_by_name(needs, message):
    picky = type("Picky", (Stubborn,), {"needs": needs})
    with pytest.raises(ValueError, match=f"Picky .*{message}"):
        Runner(Paying(0.5), picky()).run(10)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Runner(COINS, Thompson), r"write Thompson\(\.\.\.\)"),
        (lambda: Runner(Thompson(), COINS), "environment must be"),
        (lambda: Runner(COINS, Thompson(), batch=0), "batch .* not 0"),
        (lambda: Runner(COINS, Thompson(), delay=-1), "delay .* not -1"),
        (lambda: Runner(COINS, Thompson(), delay=lambda rng: 0.5).run(5), "delay .* not 0.5"),
        (lambda: Runner(COINS, Thompson()).run(5, engine="fast"), "'fast'"),
        (lambda: Runner(Paying(1.0, n_arms=0), Thompson()).run(5), "n_arms .* not 0"),
        (lambda: UniformDelay(5, 2), "low .* not 5"),
    ],
)
def test_bad_set_ups(attempt, message):
    with pytest.raises((TypeError, ValueError), match=message):
        attempt()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rates",
    [
        (0.25, 0.5, 0.375),
        np.array([0.25, 0.5, 0.375]),
        np.array([0.25, 0.5, 0.375], dtype=np.float32),
        pd.Series([0.25, 0.5, 0.375], index=[2, 0, 1]),
        [Fraction(1, 4), Fraction(1, 2), Fraction(3, 8)],
    ],
)
def test_rates_from_any_ordered_collection(rates):
    expected = epsilon_greedy([0.25, 0.5, 0.375], 200, 0.1, 3)
    assert epsilon_greedy(rates, np.int64(200), np.float64(0.1), np.int64(3)) == expected
