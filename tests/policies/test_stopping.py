"""Best-arm policies stop, and keep their promised error rates."""

import math

import numpy as np
import pytest
from policies.playing import Game, assert_matches
from scipy import stats

from manyarms import Runner, compare
from manyarms.environments import Bernoulli, Gaussian
from manyarms.policies import LUCB, SequentialHalving, SuccessiveElimination

each_rule = pytest.mark.parametrize("cls", [SuccessiveElimination, LUCB])


def outcome(environment, policy, rounds, replications, **feedback):
    return compare(environment, {"it": policy}, rounds, replications, workers=1, **feedback)["it"]


@each_rule
@pytest.mark.parametrize("delta", [0.05, 0.5])
@pytest.mark.parametrize("feedback", [{}, {"batch": 20, "delay": 30}], ids=["at once", "late"])
def test_it_stops_on_the_wrong_arm_less_often_than_delta(cls, delta, feedback):
    found = outcome(Bernoulli([0.4, 0.5, 0.3, 0.4]), cls(delta), 10**6, 100, **feedback)
    assert found.rounds.max() < 10**6
    assert found.error.mean() <= delta


@each_rule
def test_equal_arms_seldom_yield_a_winner(cls):
    found = outcome(Bernoulli([0.5, 0.5]), cls(0.05), 5000, 400)
    assert np.mean(found.rounds < 5000) <= 0.05


@each_rule
def test_a_tolerance_ends_a_tie_with_a_good_enough_arm(cls):
    found = outcome(Bernoulli([0.35, 0.5, 0.5]), cls(0.05, tolerance=0.1), 10**6, 100)
    assert found.rounds.max() < 10**5
    assert np.mean(found.simple_regret > 0.1) <= 0.05


@each_rule
def test_unbounded_rewards_need_their_noise_stated(cls):
    world = Gaussian([-1000, -900, -1100], std=100)
    with pytest.raises(ValueError, match=rf"try {cls.__name__}\(std="):
        Runner(world, cls()).run(10)
    results = [Runner(world, cls(std=100)).run(10_000, seed, "python") for seed in range(20)]
    assert all(result.recommended == 1 and result.rounds < 10_000 for result in results)


@each_rule
@pytest.mark.parametrize("margin", [-1e-6, 1e-6])
def test_it_stops_exactly_when_the_intervals_part(cls, margin):
    radius = math.sqrt(math.log(4 * 2 * 1000**2 / 0.05) / (2 * 1000))
    game = Game(cls(0.05), [1000, 1000], [300, 1000 * (0.3 + 2 * radius + margin)])
    assert game.policy.finished(game.step) == (margin > 0)


def test_an_eliminated_arm_stays_out_when_its_late_rewards_arrive():
    game = Game(SuccessiveElimination(), [100, 100, 100], [0, 90, 90])
    for _ in range(500):
        game.tell(0, 1.0)
    assert game.chances() == [0, 0.5, 0.5]


def test_halving_of_two_arms_errs_as_the_binomial_says():
    difference = np.convolve(*stats.binom.pmf([range(51), range(50, -1, -1)], 50, [[0.4], [0.5]]))
    wrong = difference[51:].sum() + difference[50] / 2
    assert_matches(outcome(Bernoulli([0.4, 0.5]), SequentialHalving(), 100, 10_000).error, wrong)


@pytest.mark.parametrize("feedback", [{}, {"batch": 20, "delay": 30}], ids=["at once", "late"])
def test_halving_keeps_the_bound_of_karnin_koren_and_somekh(feedback):
    rates, rounds = [0.3] * 7 + [0.5], 25_000
    bound = 3 * 3 * math.exp(-rounds / (8 * (8 / 0.2**2) * 3))
    assert bound < 0.05
    found = outcome(Bernoulli(rates), SequentialHalving(), rounds, 100, **feedback)
    assert found.error.mean() <= bound


def test_halving_shares_out_its_phases():
    result = Runner(Bernoulli([0, 0, 1, 0, 0]), SequentialHalving()).run(90)
    assert sorted(result.pulls) == [6, 6, 16, 31, 31]
    assert result.recommended == 2


def test_halving_cuts_equal_arms_fairly():
    found = outcome(Bernoulli([0.0] * 5), SequentialHalving(), 90, 4000)
    assert found.pulls == pytest.approx([18] * 5, abs=4 * 11.3 / math.sqrt(4000))
