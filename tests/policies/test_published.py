"""Published figures. A simulated one must lie within three standard errors plus rounding."""

from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from policies.playing import Game, assert_matches

from manyarms import Step, compare
from manyarms.environments import Bernoulli, RandomBernoulli, RandomGaussian
from manyarms.policies import (
    IDS,
    KLUCB,
    UCB1,
    ActionValue,
    BayesOptimal,
    Gittins,
    Thompson,
    TrackAndStop,
)
from manyarms.policies.maths.kl_bounds import kl_upper


def regrets(rates, policy, replications):
    return compare(Bernoulli(rates), {"it": policy}, 10_000, replications, workers=1)["it"].regret


@pytest.mark.parametrize(
    ("rates", "regret"),
    [
        ((0.3, 0.5, 0.4), 147.6),
        (np.linspace(0.05, 0.95, 10), 348.6),
        (np.linspace(0.05, 0.95, 50), 1418.9),
    ],
)
def test_ucb1_regret_on_which_public_libraries_agree(rates, regret):
    assert_matches(regrets(rates, UCB1(), 300), regret, slack=0.05)


def test_kl_ucb_regret_of_komiyamas_banditlib():
    # The published figure has a standard error of about 2 itself.
    found = regrets((0.3, 0.5, 0.4), KLUCB(), 400)
    assert abs(found.mean() - 47.6) < 3 * np.hypot(2, found.std() / 20)


@pytest.mark.parametrize(("p", "q"), [(0.1, 0.378391), (0.5, 0.787088), (0.9, 0.994489)])
def test_kl_bounds_of_smpybandits(p, q):
    assert q <= kl_upper(p, 0.2) < q + 1e-6  # they are cut off after six places


def test_bayes_optimal_wins_of_jackos_binary_bandit():
    policy, rates = Game(BayesOptimal(), [0, 0], rounds=60).policy, (0.3, 0.5)
    assert policy.expected_wins == pytest.approx(38.562343246635564, abs=1e-11)

    # Follow every path that the policy can take, with its chance.
    states, expected = {((0, 0), (0, 0)): 1.0}, 0.0
    for _ in range(60):
        after = defaultdict(float)
        for (pulls, wins), reached in states.items():
            chances = policy.probabilities(Step.from_counts(pulls, wins, 60))
            expected += reached * (chances[0] * rates[0] + chances[1] * rates[1])
            for arm, won in product((0, 1), repeat=2):
                if chances[arm]:
                    state = (
                        (pulls[0] + 1 - arm, pulls[1] + arm),
                        (wins[0] + won * (1 - arm), wins[1] + won * arm),
                    )
                    after[state] += reached * chances[arm] * (rates[arm] if won else 1 - rates[arm])
        states = after
    assert expected == pytest.approx(27.667781619675154, abs=1e-9)


def test_gittins_index_of_edwards_r_package():
    game = Game(Gittins(discount=0.8), pulls=[3], totals=[2])
    assert game.policy.index(game.step, 0) == pytest.approx(0.6714, abs=1e-4)


def test_sutton_and_bartos_ten_armed_testbed():
    field = {"greedy": ActionValue(0.0), "exploring": ActionValue(0.1)}
    found = compare(RandomGaussian(10), field, 1000, 2000, workers=1)
    greedy, exploring = found["greedy"], found["exploring"]
    assert_matches((greedy.total_reward + greedy.regret) / 1000, 1.54, slack=0.005)
    assert_matches(greedy.total_reward / 1000, 1.0, slack=0.05)
    assert_matches(greedy.optimal_share > 0.5, 1 / 3, slack=0.02)
    optimal = exploring.curve("optimal").mean
    assert 0.75 < optimal[-1] <= optimal.max() < 0.91


def test_regret_of_russo_and_van_roys_variance_based_ids():
    # Other implementations have 18 to 20, depending on their grid. Thompson sampling has 28.1.
    found = compare(RandomBernoulli(10), {"it": IDS()}, 1000, 150, workers=1, engine="compiled")
    assert_matches(found["it"].regret, 19.0, slack=1.0)
    assert found["it"].regret.mean() < 24


def test_stopping_time_of_garivier_and_kaufmanns_track_and_stop():
    arms = Bernoulli([0.5, 0.45, 0.43, 0.4])
    found = compare(arms, {"it": TrackAndStop(0.1, "heuristic")}, 100_000, 100, workers=1)["it"]
    assert_matches(found.rounds, 4000, slack=100)
    assert found.rounds.max() < 100_000
    assert np.mean(found.simple_regret > 0) < 0.1


def test_regret_of_komiyamas_multiple_play_thompson_sampling():
    arms = Bernoulli([0.7, 0.6, 0.5, 0.4, 0.3])
    found = compare(arms, {"it": Thompson()}, 10_000, 400, slate=2, workers=1)["it"].regret
    assert abs(found.mean() - 44.4) < 3 * np.hypot(0.9, found.std() / 20)
