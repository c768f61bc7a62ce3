"""Each environment against the distribution or the schedule that it promises."""

import math
from random import Random

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from manyarms import Policy, Runner
from manyarms.environments import (
    Abrupt,
    Bernoulli,
    Classification,
    Drifting,
    Gaussian,
    Linear,
    Logistic,
    Poisson,
    RandomBernoulli,
    RandomGaussian,
    ResampledTable,
    Revenue,
    RewardTable,
    Seasonal,
)

LEVEL = 1e-3
TABLE = [[1, 0], [0, 1], [0, 1], [0.5, 2]]


class Always(Policy):
    def __init__(self, arm):
        self.arm = arm

    def select(self, step, rng):
        return self.arm


def rewards(environment, arm, count):
    rng = Random(0)
    return np.array([environment.pull(arm, rng) for _ in range(count)])


def means_over_time(environment, rounds, seed=0):
    rng, rows = Random(seed), []
    environment.reset(rng)
    for t in range(rounds):
        environment.advance(t, rng)
        rows.append([environment.mean(arm) for arm in range(environment.n_arms)])
    return np.array(rows)


def follows(values, law):
    return stats.kstest(np.ravel(values), law.cdf).pvalue > LEVEL


def test_gaussian():
    assert follows(rewards(Gaussian([0, -3], std=2), 1, 20_000), stats.norm(-3, 2))


@pytest.mark.parametrize("mean", [0.05, 3, 99.9, 100, 800, 1e6, 1e12])
def test_poisson(mean):
    counts = rewards(Poisson([mean]), 0, 60_000)
    assert (counts == counts.round()).all()
    # SciPy's Poisson tails fail at the largest mean, where the normal law is right to 1e-6.
    law = stats.poisson(mean) if mean < 1e9 else stats.norm(mean, mean**0.5)
    cuts = np.unique(law.ppf([0.001, 0.01, *np.linspace(0.05, 0.95, 19), 0.99, 0.999]).round())
    expected = np.diff([0, *law.cdf(cuts), 1]) * len(counts)
    observed = np.bincount(np.searchsorted(cuts, counts), minlength=len(expected))
    assert stats.chisquare(observed, expected).pvalue > LEVEL


@pytest.mark.parametrize("luck", [0.0, 1 - 2**-53])
@pytest.mark.parametrize("mean", [0, 0.1, 7, 99])
def test_poisson_at_the_ends_of_the_generators_range(mean, luck):
    rng = type("Extreme", (Random,), {"random": lambda self: luck})()
    assert 0 <= Poisson([mean]).pull(0, rng) <= mean + 10 * mean**0.5 + 10


def test_revenue():
    shop = Revenue([0.5, 0.1], [1, 40], sigma=1.5)
    paid = rewards(shop, 1, 50_000)
    law = stats.lognorm(1.5, scale=40 / math.exp(1.5**2 / 2))
    assert stats.binomtest(np.count_nonzero(paid), len(paid), 0.1).pvalue > LEVEL
    assert follows(paid[paid > 0], law)
    assert shop.mean(1) == pytest.approx(0.1 * law.mean())


@pytest.mark.parametrize(
    ("environment", "law"),
    [
        (RandomBernoulli(4, alpha=2, beta=5), stats.beta(2, 5)),
        (RandomGaussian(), stats.norm()),
        (RandomGaussian(3, prior_mean=5, prior_std=0.1), stats.norm(5, 0.1)),
    ],
)
def test_every_run_draws_its_means_from_the_prior(environment, law):
    assert follows([means_over_time(environment, 1, seed) for seed in range(1000)], law)


def test_the_best_arm_of_the_testbed_pays_what_the_book_says():
    best = [means_over_time(RandomGaussian(), 1, seed).max() for seed in range(2000)]
    assert np.mean(best) == pytest.approx(1.54, abs=3 * stats.sem(best) + 0.005)


def test_abrupt_changes_on_the_very_round():
    rows = [[0.9, 0.1], [0.1, 0.9], [0.5, 0.5]]
    means = means_over_time(Abrupt(rows, changes=[2, 3]), 5)
    assert means.tolist() == [rows[0], rows[0], rows[1], rows[2], rows[2]]


def test_a_changing_world_with_std_pays_normal_rewards():
    assert follows(rewards(Abrupt([[7], [0]], 5, std=3), 0, 10_000), stats.norm(7, 3))


def test_drift_is_a_random_walk_from_the_given_means():
    means = means_over_time(Drifting([0, 5], drift=0.3, std=1), 5000)
    assert means[0].tolist() == [0, 5]
    steps = np.diff(means, axis=0)
    assert follows(steps, stats.norm(0, 0.3))
    assert stats.pearsonr(*steps.T).pvalue > LEVEL


@pytest.mark.parametrize("drift", [0.3, 25])
def test_drifting_rates_bounce_and_so_spread_evenly(drift):
    assert follows(means_over_time(Drifting([0, 1], drift), 20_000)[20::20], stats.uniform())


def test_seasons_repeat_weekly():
    means = means_over_time(Seasonal([0.5], rounds_per_day=2), 28)
    assert means.ravel().tolist() == ([0.5] * 10 + [0.35] * 4) * 2


def test_each_arm_may_have_its_own_season():
    world = Seasonal([0.5, 0.25], rounds_per_day=1, factors=np.array([[1, 0], [1, 2]]))
    assert means_over_time(world, 3).tolist() == [[0.5, 0.25], [0, 0.5], [0.5, 0.25]]


@pytest.mark.parametrize("form", [list, np.array, np.asfortranarray, pd.DataFrame])
def test_a_table_is_played_in_order_to_its_end(form):
    table = RewardTable(form(TABLE))
    result = Runner(table, Always(0)).run(100, record=True)
    assert [turn.reward for turn in result.trace] == [1, 0, 0, 0.5]
    assert result.regret == 0 + 1 + 1 + 1.5
    assert [table.best_total(rounds) for rounds in (0, 1, 3, 100)] == [0, 1, 2, 4]


def test_a_resampled_table_draws_its_rows_evenly():
    result = Runner(ResampledTable(TABLE), Always(0)).run(4000, record=True)
    _, counts = np.unique([turn.reward for turn in result.trace], return_counts=True)
    assert stats.chisquare(counts, [2000, 1000, 1000]).pvalue > LEVEL
    assert result.regret == 4000 * (1 - 0.375)


@pytest.mark.parametrize(
    ("world", "link"),
    [(Linear(50, 40), lambda z: z), (Logistic(50, 40, -3), lambda z: special.expit(z - 3))],
)
def test_contextual_means_follow_from_the_weights_and_the_features(world, link):
    rng, contexts = Random(0), []
    world.reset(rng)
    for t in range(50):
        world.advance(t, rng)
        contexts.append(list(world.context()))
        expected = link(np.array(world.weights) @ contexts[-1])
        assert [world.mean(arm) for arm in range(50)] == pytest.approx(expected)
    assert follows(contexts, stats.norm())
    assert follows(world.weights, stats.norm(0, 40**-0.5))


def test_linear_noise():
    world = Linear(2, 3, noise=0.5)
    mean = means_over_time(world, 1)[0, 1]
    assert follows(rewards(world, 1, 10_000), stats.norm(mean, 0.5))


def test_a_data_set_shows_each_row_once_and_pays_for_its_label():
    labels = pd.Series(["dog", "cat", "emu", "cat"], index=[3, 2, 1, 0])
    runner = Runner(Classification([[0], [1], [2], [3]], labels), Always(0))
    orders = []
    for seed in range(480):
        result = runner.run(100, seed, "python", record=True)
        paid = {turn.context[0]: turn.reward for turn in result.trace}
        assert (paid, result.rounds, result.regret) == ({0: 0, 1: 1, 2: 0, 3: 1}, 4, 2)
        orders.append(list(paid))
    _, counts = np.unique(orders, axis=0, return_counts=True)
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > LEVEL


def test_a_data_set_with_replacement_never_ends():
    world = Classification([[0], [1]], [7, -2], replace=True)
    result = Runner(world, Always(1)).run(100, record=True)
    assert result.rounds == 100
    assert {(turn.context, turn.reward) for turn in result.trace} == {((0,), 1), ((1,), 0)}


@pytest.mark.parametrize(
    "world",
    [
        Bernoulli([0, 0.9]),
        Gaussian([0, 9]),
        Poisson([0, 90]),
        Revenue([0, 0.9], [1, 2]),
        Drifting([0.1, 0.9]),
        Linear(2, 2),
        Logistic(2, 2),
    ],
)
def test_every_arm_uses_the_same_draws_so_comparisons_stay_paired(world):
    generators = Random(0), Random(0)
    for arm, rng in enumerate(generators):
        Runner(world, Always(arm)).run(200, engine="python", rng=rng)
    assert generators[0].getstate() == generators[1].getstate()


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Gaussian([0, math.inf]), r"means\[1\] .* not inf"),
        (lambda: Gaussian([0], std=-1), "std .* not -1"),
        (lambda: Poisson([-1]), r"means\[0\] .* not -1"),
        (lambda: Revenue([0.1, 0.2], [5]), "2 rates, but 1 spends"),
        (lambda: RandomBernoulli(0), "n_arms .* not 0"),
        (lambda: RandomBernoulli(alpha=0), "alpha .* not 0"),
        (lambda: Abrupt([[0.1], [0.2]], [3, 4]), "3 rows .* not 2"),
        (lambda: Abrupt([[0.1], [0.2], [0.3]], [4, 4]), "must rise"),
        (lambda: Abrupt([[0.1], [0.2, 0.3]], [4]), r"means\[1\] must have 1 arms"),
        (lambda: Abrupt([[0.1], [2]], [4]), r"without std, means\[1\]\[0\] .* not 2"),
        (lambda: Drifting([1.5]), "without std"),
        (lambda: Seasonal([0.6], factors=[1, 2]), "day 1.* not 1.2"),
        (lambda: Seasonal([0.1] * 3, factors=[[1], [1]]), "one list or 3"),
        (lambda: Seasonal([0.1] * 2, factors=[[1], [1, 1]]), "same days"),
        (lambda: RewardTable([[1, 2], [3]]), "equally long rows"),
        (lambda: RewardTable([1, 2]), "rows and columns"),
        (lambda: RewardTable([[1, 2], [3, None]]), r"rewards\[1\]\[1\] .* not nan"),
        (lambda: Linear(2, 0), "n_features .* not 0"),
        (lambda: Linear(10_000, 10_000), "n_arms times n_features"),
        (lambda: Classification([[1], [2]], ["a"]), "2 rows of features, but 1 labels"),
        (lambda: Classification([[1], [2]], ["a", None]), r"labels\[1\] is missing"),
    ],
)
def test_bad_parameters_are_named(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
