"""The samplers, against SciPy's distributions, and the fairness of choices among arms."""

import math
from random import Random

import numpy as np
import pytest
from scipy import stats

from manyarms import argmax
from manyarms.core import variates
from manyarms.core.choice import argmax_probabilities, draw

LEVEL = 1e-3


def sample(function, count):
    rng = Random(0)
    return np.array([function(rng) for _ in range(count)])


def test_normal_in_its_body_and_its_tails():
    values = sample(variates.normal, 1_000_000)
    assert stats.kstest(values, stats.norm.cdf).pvalue > LEVEL
    edges = [-np.inf, -4, -3.65, *np.linspace(-3.4, 3.4, 69), 3.65, 4, np.inf]
    expected = np.diff(stats.norm.cdf(edges)) * len(values)
    assert stats.chisquare(np.histogram(values, edges)[0], expected).pvalue > LEVEL


@pytest.mark.parametrize("shape", [0.05, 0.5, 1, 2.5, 100, 1e9])
def test_gamma(shape):
    values = sample(lambda rng: variates.gamma(shape, rng), 30_000)
    assert stats.kstest(values, stats.gamma(shape).cdf).pvalue > LEVEL


@pytest.mark.parametrize(("a", "b"), [(1, 1), (0.5, 0.5), (2, 7), (1, 500), (2e5, 1e7)])
def test_beta(a, b):
    values = sample(lambda rng: variates.beta(a, b, rng), 30_000)
    assert stats.kstest(values, stats.beta(a, b).cdf).pvalue > LEVEL


@pytest.mark.parametrize(("a", "b"), [(1e-3, 1e-3), (1e-6, 3e-6)])
def test_beta_keeps_its_mean_when_gammas_underflow(a, b):
    values, law = sample(lambda rng: variates.beta(a, b, rng), 10_000), stats.beta(a, b)
    assert values.mean() == pytest.approx(law.mean(), abs=4 * law.std() / 100)


@pytest.mark.parametrize(
    ("values", "winners"),
    [
        ([1, 3, 2, 3, 3], [1, 3, 4]),
        ([math.inf, 0, math.inf], [0, 2]),
        ([-math.inf, -math.inf], [0, 1]),
    ],
)
def test_argmax_shares_ties_evenly(values, winners):
    counts = np.bincount(sample(lambda rng: argmax(iter(values), rng), 6000), minlength=len(values))
    assert list(counts.nonzero()[0]) == winners
    assert stats.chisquare(counts[winners]).pvalue > LEVEL
    shares = [(arm in winners) / len(winners) for arm in range(len(values))]
    assert argmax_probabilities(values) == shares


def test_argmax_draws_nothing_without_a_tie():
    rng = Random(0)
    assert argmax([1, 1, 5, 2, 2], rng) == 2
    assert rng.getstate() == Random(0).getstate()


def test_argmax_refuses_nan():
    with pytest.raises(ValueError, match="arm 1 is nan"):
        argmax([0.5, math.nan], Random(0))


def test_draw_follows_its_probabilities():
    counts = np.bincount(sample(lambda rng: draw([0, 0.2, 0, 0.8, 0], rng), 10_000), minlength=5)
    assert list(counts.nonzero()[0]) == [1, 3]
    assert stats.binomtest(counts[1], 10_000, 0.2).pvalue > LEVEL


@pytest.mark.parametrize("chances", [[0.5, 0.4], [1.5, -0.5], [1, math.nan]])
def test_draw_refuses_what_is_no_distribution(chances):
    with pytest.raises(ValueError, match="probabilit"):
        draw(chances, Random(0))
