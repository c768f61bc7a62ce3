"""The shared numerical routines, against SciPy and closed forms."""

import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from policies.playing import Game
from scipy import integrate, optimize, special, stats

from manyarms.core import kl
from manyarms.policies import BayesOptimal, Gittins, LogisticThompson
from manyarms.policies.maths.kl_bounds import kl_upper, poisson_upper
from manyarms.policies.maths.log_odds import LogOdds
from manyarms.policies.maths.posterior import beta_p_best, gaussian_p_best

seeded = settings(derandomize=True, deadline=None, max_examples=300)


def magnitudes(low, high):
    return st.floats(low, high).map(lambda power: 10**power)


counts = magnitudes(-0.5, 8)


@seeded
@given(st.floats(0, 1), st.floats(1e-300, 1))
def test_kl(p, q):
    expected = special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q)
    assert kl(p, q) == pytest.approx(expected, abs=1e-14)


@seeded
@given(st.floats(0, 1) | magnitudes(-12, 0), magnitudes(-10, 2))
def test_kl_upper_is_where_the_budget_runs_out(p, budget):
    q = kl_upper(p, budget)
    assert p <= q <= 1
    assert kl(p, max(q - 1e-9, p)) <= budget
    assert q + 1e-9 >= 1 or kl(p, q + 1e-9) > budget


@seeded
@given(counts, counts, magnitudes(0.3, 12))
def test_beta_quantile_and_its_bounds(a, b, t):
    posterior, surprise = LogOdds.of_beta(a, b), math.log(t)
    z, slope = posterior.quantile(surprise)
    rate, complement = special.expit([z, -z])
    tail = special.betaincc(a, b, rate) if z < 0 else special.betainc(b, a, complement)
    assert tail * t == pytest.approx(1, rel=1e-6)
    assert not posterior.quantile_surely_exceeds(surprise, z + 1e-8)
    assert posterior.quantile(surprise + 1)[0] <= z + slope + 1e-8


@seeded
@given(st.just(0.0) | magnitudes(-6, 9), magnitudes(-9, 3))
def test_poisson_upper_is_where_the_budget_runs_out(mean, budget):
    q = poisson_upper(mean, budget)
    margin = 1e-9 * (1 + q)

    def divergence(q):
        return q - mean - (mean * math.log1p((q - mean) / mean) if mean else 0)

    assert divergence(max(q - margin, mean)) <= budget < divergence(q + margin)


@pytest.mark.parametrize("n_arms", [1, 2, 7, 500])
@pytest.mark.parametrize("size", [0.01, 0.5, 40, 1e8])
def test_chance_of_being_best_among_powers(n_arms, size):
    # The distribution function of Beta(a, 1) is x ** a.
    alphas = size * (1 + np.arange(n_arms) % 5)
    assert beta_p_best(list(alphas), [1.0] * n_arms) == pytest.approx(alphas / alphas.sum())


@pytest.mark.parametrize(
    "arms",
    [
        [(0.5, 0.5), (0.5, 3.5), (2.5, 0.5)],
        [(0.5, 0.5), (3e7, 7e7)],
        [(2e6, 9.8e7), (2.001e6, 9.8e7), (200, 9900), (1, 1)],
        [(0.5, 1e8), (3.5, 1e8), (0.5, 2e7)],
        [(900, 100), (800, 200), (10, 2)],
    ],
)
def test_chance_of_being_best_against_adaptive_quadrature(arms):
    alphas, betas = np.array(arms).T

    def others_below(level, arm):
        rate = special.betaincinv(alphas[arm], betas[arm], level)
        return np.delete(special.betainc(alphas, betas, rate), arm).prod()

    def chance(arm):
        marks = special.betaincinv(alphas, betas, [[1e-9], [0.5], [1 - 1e-9]]).ravel()
        points = np.unique(special.betainc(alphas[arm], betas[arm], marks).round(10))
        return integrate.quad(others_below, 0, 1, (arm,), points=points, limit=200)[0]

    expected = [chance(arm) for arm in range(len(arms))]
    assert beta_p_best(list(alphas), list(betas)) == pytest.approx(expected, abs=1e-7)
    assert beta_p_best(list(alphas[::-1]), list(betas[::-1]))[::-1] == pytest.approx(
        expected, abs=1e-7
    )


@seeded
@given(st.floats(-6, 6), magnitudes(-9, 9), magnitudes(-9, 9))
def test_chance_that_one_normal_beats_another(score, first, second):
    lead = score * math.hypot(first, second)
    chances = gaussian_p_best([lead, 0.0], [first, second])
    assert chances == pytest.approx(stats.norm.cdf([score, -score]), abs=1e-7)


def test_normals_without_spread_share_a_tie():
    assert gaussian_p_best([3.0, 3.0, 1.0], [0.0] * 3) == pytest.approx([0.5, 0.5, 0])


def calibrated_index(a, b, discount):
    """The sure payment at which retiring at once is as good as one more pull."""
    depth = int(7 / (1 - discount))

    def advantage(payment):
        retire = payment / (1 - discount)
        value = (a + np.arange(depth + 1)) / (a + b + depth) / (1 - discount)
        for pulls in reversed(range(depth)):
            rate, later = (a + np.arange(pulls + 1)) / (a + b + pulls), np.maximum(value, retire)
            value = rate * (1 + discount * later[1:]) + (1 - rate) * discount * later[:-1]
        return value[0] - retire

    return optimize.brentq(advantage, 0, 1, xtol=1e-7)


@pytest.mark.parametrize("discount", [0.5, 0.9, 0.99])
def test_gittins_index_within_and_beyond_its_table(discount):
    states = [(0, 0), (20, 1), (199, 80), (200, 200), (201, 0), (400, 200), (3000, 60), (900, 900)]
    pulls, wins = zip(*states, strict=True)
    game = Game(Gittins(discount, alpha=0.5, beta=2), pulls, wins)
    expected = [calibrated_index(0.5 + won, 2 + n - won, discount) for n, won in states]
    assert game.policy.indices(game.step) == pytest.approx(expected, abs=5e-4)


def test_bayes_optimal_against_plain_recursion():
    @cache
    def values(arms, left):
        found = []
        for arm, (pulls, wins) in enumerate(arms):
            rate, value = (0.5 + wins) / (2.5 + pulls), 0
            for won, chance in enumerate([1 - rate, rate]):
                after = (*arms[:arm], (pulls + 1, wins + won), *arms[arm + 1 :])
                value += chance * (won + max(values(after, left - 1))) if left else 0
            found.append(value)
        return found

    policy = BayesOptimal(alpha=0.5, beta=2)
    singles = [(pulls, wins) for pulls in range(6) for wins in range(pulls + 1)]
    for arms in [(first, second) for first in singles for second in singles]:
        game = Game(policy, *zip(*arms, strict=True), rounds=11)
        found = values(arms, 11 - game.step.t)
        optimal = np.isclose(found, max(found), rtol=1e-12)
        assert game.chances() == list(optimal / optimal.sum())
    assert game.policy.expected_wins == pytest.approx(max(values(((0, 0), (0, 0)), 11)))


@pytest.mark.parametrize("size", [1, 30])
def test_logistic_thompson_takes_a_laplace_step_after_each_reward(size):
    world, game = np.random.default_rng(0), Game(LogisticThompson(), [0], n_features=3)
    weights, precision = np.zeros(3), np.eye(3)
    for _ in range(40):
        x, won = size * world.normal(size=3), float(world.random() < 0.3)

        def slope(w, x=x, won=won, before=weights, precision=precision):
            return precision @ (w - before) - (won - special.expit(w @ x)) * x

        weights = optimize.root(slope, weights, method="lm", tol=1e-14).x
        rate = special.expit(weights @ x)
        precision = precision + rate * (1 - rate) * np.outer(x, x)
        game.step.context = tuple(x)
        game.tell(0, won)
        assert game.policy.models[0].weights == pytest.approx(weights, abs=1e-6)
        probe = world.normal(size=3)
        variance = probe @ np.linalg.solve(precision, probe)
        assert game.policy.models[0].variance(probe) == pytest.approx(variance, rel=1e-5)
