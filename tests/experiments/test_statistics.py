import math

import numpy as np
import pytest
from experiments.support import ARMS, Always
from scipy import stats

from manyarms import compare
from manyarms.environments import RandomGaussian
from manyarms.experiments import grid
from manyarms.experiments.results.sweep import cross_fitted
from manyarms.stats import estimate, paired_difference, rank


def at_most_five_percent(events):
    return np.mean(events) <= 0.05 + 3 * math.sqrt(0.05 * 0.95 / len(events))


def test_intervals_are_students():
    values = np.random.default_rng(0).normal(size=30)
    test = stats.ttest_1samp(values, 0)
    alone, among_five = estimate(values), paired_difference(values, 5)
    assert (alone.low, alone.high) == pytest.approx(test.confidence_interval(0.95))
    assert (among_five.low, among_five.high) == pytest.approx(test.confidence_interval(0.995))


@pytest.mark.parametrize("field", [2, 6])
@pytest.mark.parametrize("replications", [3, 100])
@pytest.mark.parametrize("kind", ["normal", "coin", "bad tail"])
def test_equal_policies_are_rarely_told_apart(field, replications, kind):
    rng, shape = np.random.default_rng(1), (4000 // field, field, replications)
    noise = rng.normal(size=shape)
    losses = {"normal": noise, "coin": 1.0 * (noise > 0), "bad tail": np.exp(2 * noise)}[kind]
    declared = []
    for study in losses:
        best = study[rank(list(study))[0]]
        declared.append(any(paired_difference(loss - best, field).low > 0 for loss in study))
    assert at_most_five_percent(declared)


def test_equal_policies_are_rarely_told_apart_in_a_comparison():
    # Every fixed arm is equally good when the means are drawn afresh.
    field = [grid(Always, arm=range(4))]
    comparisons = [
        compare(RandomGaussian(4), field, 1, 12, seed, 1, "python") for seed in range(120)
    ]
    assert at_most_five_percent([len(one.contenders) < 4 for one in comparisons])


def test_a_sweep_does_not_credit_the_winner_with_its_luck():
    studies = np.random.default_rng(2).normal(size=(400, 10, 40))
    found = [cross_fitted(list(study), sign=1) for study in studies]
    means = [one.mean for one in found]
    assert studies.mean(axis=2).min(axis=1).mean() < -0.2  # what the winner's own mean claims
    assert abs(np.mean(means)) < 3 * stats.sem(means)
    assert at_most_five_percent([not one.low < 0 < one.high for one in found])


def test_a_sweep_finds_a_clear_winner():
    field = {"fixed": grid(Always, arm=[0, 1, 2]), "other": Always(1)}
    comparison = compare(ARMS, field, 10, 20, workers=1, engine="python")
    (sweep,) = comparison.sweeps
    assert (sweep.name, sweep.best, sweep.contenders) == ("fixed", "fixed(arm=1)", ["fixed(arm=1)"])
    assert sweep.values == [{"arm": 0}, {"arm": 1}, {"arm": 2}]
    assert [one.mean for one in sweep.estimates] == pytest.approx([2, 0, 1])
    assert sweep.expected.mean == 0
    (by_reward,) = comparison.ranked_by("total_reward").sweeps
    assert by_reward.expected.mean == comparison["other"].total_reward.mean()
