"""`check_environment` catches a breach of each rule, and raises no false alarm."""

import inspect
import itertools
import math
import os
import random
import uuid

import numpy as np
import pytest

from manyarms import Environment, check_environment
from manyarms.checks import CheckFailed, Rule
from manyarms.checks.means import check_means
from manyarms.environments import Bernoulli, Linear, Revenue

TICKS = itertools.count()


class Sound(Environment):
    n_arms = 2
    rates = (0.3, 0.6)

    def pull(self, arm, rng):
        return float(rng.random() < self.rates[arm])

    def mean(self, arm):
        return self.rates[arm]


def broken(**members):
    return type("Broken", (Sound,), {"__module__": __name__, **members})()


def fading(self, t, rng):
    self.rates = (0.3, 0.6 * 0.999**t)


def fading_when_asked(self, arm):
    self.rates = (0.3, self.rates[1] * 0.99)
    return self.rates[arm]


def flickering(self, arm=None):
    self.lit = not getattr(self, "lit", False)
    return self.lit


class WrongSign(Linear):
    def mean(self, arm):
        return -super().mean(arm)


class TwoFaced(Sound):
    """Finds out which engine was asked for, where the compiler cannot see."""

    @property
    def reward_range(self):
        engines = [frame.frame.f_locals.get("engine") for frame in inspect.stack(0)]
        self.rates = (0.6, 0.3) if "compiled" in engines else (0.3, 0.6)
        return 0, 1


BROKEN = [
    (broken(n_arms=0), Rule.VALID_ARMS, "not 0"),
    (broken(n_arms=3), Rule.NO_ERROR, "IndexError"),
    (broken(accepts=lambda _, arm, rng: False), Rule.NO_ERROR, "rejects every round"),
    (broken(n_features=2, context=lambda _: [1.0]), Rule.NO_ERROR, "n_features is 2"),
    (broken(pull=lambda _, arm, rng: uuid.uuid4().int % 256), Rule.SAME_SEED, "round"),
    (broken(pull=lambda _, arm, rng: os.urandom(1)[0]), Rule.ONLY_RNG, "urandom"),
    (broken(pull=lambda _, arm, rng: random.Random().random()), Rule.ONLY_RNG, "no seed"),
    (broken(pull=lambda _, arm, rng: next(TICKS)), Rule.NO_LEAK, "TICKS"),
    (broken(pull=lambda _, arm, rng: math.nan), Rule.VALID_REWARDS, "nan"),
    (broken(pull=lambda _, arm, rng: None), Rule.VALID_REWARDS, "None"),
    (broken(reward_range=(0, 0.5)), Rule.VALID_REWARDS, "reward_range"),
    (broken(mean=lambda self, arm: self.rates[arm] + 0.08), Rule.MEAN_AGREES, "says 0.38"),
    (broken(mean=lambda self, arm: self.rates[1 - arm]), Rule.MEAN_AGREES, "arm 0"),
    (broken(mean=lambda self, arm: math.nan), Rule.MEAN_AGREES, "nan"),
    (broken(pull=lambda _, arm, rng: 0), Rule.MEAN_AGREES, "paid 0 on average"),
    (WrongSign(2, 3), Rule.MEAN_AGREES, "higher means"),
    (broken(mean=fading_when_asked), Rule.ASKING_IS_FREE, "mean"),
    (broken(stationary=True, advance=fading), Rule.PROMISES, "stationary"),
    (broken(available=lambda _, arm: False), Rule.NO_ERROR, "never has an available arm"),
    (broken(available=lambda _, arm: None), Rule.VALID_ARMS, "None, not True or False"),
    (broken(available=lambda _, arm: [0, 1]), Rule.VALID_ARMS, "not True or False"),
    (broken(available=flickering), Rule.ASKING_IS_FREE, "another answer"),
    (broken(arm_features=lambda _, arm: [1.0] * (arm + 1)), Rule.VALID_FEATURES, "[1.0, 1.0]"),
    (broken(arm_features=lambda _, arm: [math.inf]), Rule.VALID_FEATURES, "finite"),
    (broken(observation=lambda _: uuid.uuid4().bytes), Rule.SAME_SEED, "round 0"),
    (broken(observation=flickering), Rule.ASKING_IS_FREE, "another answer"),
    (broken(examines_next=lambda _: False), Rule.MEAN_AGREES, "slate_mean says 0.9"),
    (broken(slate_mean=lambda _, means: max(means)), Rule.MEAN_AGREES, "slate_mean says 0.6"),
    (TwoFaced(), Rule.ENGINES_AGREE, "part at round"),
]


@pytest.mark.parametrize(("environment", "rule", "clue"), BROKEN)
def test_a_broken_environment_is_told_its_rule(environment, rule, clue):
    with pytest.raises(CheckFailed) as failure:
        check_environment(environment)
    assert failure.value.rule == rule
    for words in (rule, clue, type(environment).__name__):
        assert words in str(failure.value)


def test_an_environment_with_no_means_that_rejects_and_cannot_compile_passes():
    class Menu(Environment):
        n_arms = 2

        def __init__(self):
            self.prices = {0: 3.5, 1: 4}

        def accepts(self, arm, rng):
            return rng.random() < 0.01

        def pull(self, arm, rng):
            return self.prices[arm]

    assert check_environment(Menu()) is None


def purchases(rate, sigma):
    def draw(rng, n):
        return (rng.random(n) < rate) * rng.lognormal(-(sigma**2) / 2, sigma, n) / rate

    return draw


@pytest.mark.parametrize(
    ("declaring", "draw", "mean"),
    [
        (Sound(), lambda rng, n: rng.random(n) < 0.5, 0.5),
        (Sound(), lambda rng, n: rng.random(n) < 1e-4, 1e-4),
        (Bernoulli([1]), lambda rng, n: rng.random(n) < 0.9999, 0.9999),
        (Sound(), lambda rng, n: 1000 * (rng.random(n) < 0.002), 2),
        (Sound(), lambda rng, n: 1e9 + 1e-9 * rng.normal(size=n), 1e9),
        (Sound(), lambda rng, n: rng.pareto(1.2, n), 5),
        (Sound(), purchases(0.02, 2), 1),
        (Revenue([1], [1]), purchases(1e-5, 1), 1),
        (Revenue([1], [1]), purchases(0.01, 8), 1),
    ],
)
def test_rare_rewards_and_long_tails_raise_no_false_alarm(declaring, draw, mean):
    rng, pulls = np.random.default_rng(0), 12_000
    arms, means = np.arange(pulls) % 3, np.full(pulls, mean)
    for _ in range(100):
        assert check_means(declaring, arms, draw(rng, pulls).astype(float), means) is None


def test_every_broken_rule_is_reported():
    environment = broken(
        stationary=True,
        advance=fading,
        reward_range=(0, 0.5),
        arm_features=lambda _, arm: [math.nan],
        observation=lambda _: uuid.uuid4().int,
    )
    with pytest.raises(CheckFailed) as failure:
        check_environment(environment, rounds=500)
    assert set(failure.value.broken) >= {
        Rule.PROMISES,
        Rule.VALID_REWARDS,
        Rule.VALID_FEATURES,
        Rule.SAME_SEED,
    }


def test_an_observation_can_be_any_object():
    class Receipt:
        def __init__(self, rates):
            self.lines = {"rates": np.array(rates), "tip": math.nan}

    environment = broken(observation=lambda self: Receipt(self.rates))
    assert check_environment(environment, rounds=300) is None
