"""Sleeping arms, cascades, budgets and shared features behave as described and as published."""

import math
import statistics
from collections import Counter
from random import Random

import attrs
import numpy as np
import pytest
from scipy import stats

from manyarms import IndexPolicy, Policy, Runner, argmax, state
from manyarms.core import variates
from manyarms.environments import (
    Bernoulli,
    Budgeted,
    Cascade,
    Gaussian,
    RandomGaussian,
    SharedLinear,
    Sleeping,
    lai_robbins,
)
from manyarms.policies import Thompson

LEVEL = 1e-4
FIVE = Bernoulli([0.7, 0.6, 0.5, 0.4, 0.3])


class InOrder(Policy):
    def select(self, step, rng):
        return step.available_arms()[0]


class InTurn(Policy):
    def select(self, step, rng):
        return step.t % step.n_arms


def trace(environment, policy, rounds, seed=0, **options):
    return Runner(environment, policy, **options).run(rounds, seed, "python", record=True).trace


def test_arms_are_awake_independently_at_their_own_rates():
    pulled = [set() for _ in range(4000)]
    for turn in trace(Sleeping([0.5, 0.5], awake=[0.2, 0.7]), InOrder(), 4000, slate=2):
        pulled[turn.t].add(turn.arm)
    counts = [pulled.count(arms) for arms in (set(), {0}, {1}, {0, 1})]
    assert stats.chisquare(counts, 4000 * np.array([0.24, 0.06, 0.56, 0.14])).pvalue > LEVEL


def test_a_cascade_is_read_down_to_its_first_click():
    rewards = [() for _ in range(4000)]
    for turn in trace(Cascade([0.2, 0.5, 0.25, 0.9]), InOrder(), 4000, slate=3):
        rewards[turn.t] += (turn.reward,)
    counts = Counter(rewards)
    seen = [counts.pop(key) for key in [(1,), (0, 1), (0, 0, 1), (0, 0, 0)]]
    assert not counts
    assert stats.chisquare(seen, 4000 * np.array([0.2, 0.4, 0.1, 0.3])).pvalue > LEVEL


def test_a_budget_ends_the_run_when_it_is_spent():
    turns = trace(Budgeted([1, 0], costs=[2, 0.5], budget=6), InTurn(), 100)
    assert [(turn.reward, turn.observation) for turn in turns] == [(1, 2), (0, 0.5)] * 2 + [(1, 2)]
    assert len(trace(Budgeted([1], costs=0.1, budget=1), InTurn(), 100)) == 10
    assert len(trace(Budgeted([1, 1, 1], costs=1, budget=4), InOrder(), 100, slate=3)) == 4


def test_reset_restores_the_budget():
    arms, rng = Budgeted([1], costs=1, budget=1), Random(0)
    arms.pull(0, rng)
    assert arms.exhausted()
    arms.reset(rng)
    assert not arms.exhausted()


def test_random_costs_are_independent_of_rewards():
    turns = trace(Budgeted([0.6], 0.25, budget=10**6, random_costs=True), InTurn(), 4000)
    counts = Counter((turn.reward, turn.observation) for turn in turns)
    seen = [counts[reward, cost] for reward in (0, 1) for cost in (0, 1)]
    assert stats.chisquare(seen, 4000 * np.array([0.3, 0.1, 0.45, 0.15])).pvalue > LEVEL


def test_all_arms_share_one_linear_model():
    turns = trace(SharedLinear(5, 3, noise=0.5), InTurn(), 3000)
    features = np.array([turn.arm_features for turn in turns])
    rewards = np.array([turn.reward for turn in turns])
    residuals = rewards - features @ np.linalg.lstsq(features, rewards)[0]
    assert stats.kstest(residuals / 0.5, "norm").pvalue > LEVEL
    assert stats.kstest(features.ravel(), "norm").pvalue > LEVEL
    means = [
        trace(SharedLinear(1, 25, noise=0), InTurn(), 1, seed)[0].reward for seed in range(300)
    ]
    assert np.var(means) == pytest.approx(1, abs=4 * math.sqrt(2.3 / 300))


def test_fixed_features_last_for_one_run():
    runs = [trace(SharedLinear(3, 2, fixed=True), InTurn(), 30, seed) for seed in (0, 1)]
    assert len({turn.arm_features for turns in runs for turn in turns}) == 6


def test_each_gaussian_arm_has_its_own_standard_deviation():
    turns = trace(Gaussian([1, -2], std=[0.1, 3]), InTurn(), 4000)
    for arm, (mean, std) in enumerate([(1, 0.1), (-2, 3)]):
        rewards = [turn.reward for turn in turns[arm::2]]
        assert stats.kstest(rewards, stats.norm(mean, std).cdf).pvalue > LEVEL
    assert lai_robbins(Gaussian([1, -2, 0], std=[0.1, 3, 1])) == pytest.approx(18 / 3 + 2 / 1)


@pytest.mark.parametrize(
    ("build", "clue"),
    [
        (lambda: Gaussian([0, 1], std=[1, 2, 3]), "std must be one number or 2"),
        (lambda: RandomGaussian(3, std=[1, 2]), "std must be one number or 3"),
        (lambda: Gaussian([0, 1], std=[1, -2]), r"std\[1\]"),
        (lambda: Sleeping([0.5, 0.5], awake=[1]), "awake must be one number or 2"),
        (lambda: Sleeping([0.5], awake=2), "awake"),
        (lambda: Budgeted([0.5], costs=0, budget=1), "costs must be above 0"),
        (lambda: Budgeted([0.5], costs=[1, 1], budget=1), "costs must be one number or 1"),
        (lambda: Budgeted([0.5], costs=2, budget=1, random_costs=True), "with random_costs"),
    ],
)
def test_bad_parameters_are_named(build, clue):
    with pytest.raises(ValueError, match=clue):
        build()


class CascadeUCB(IndexPolicy):
    def index(self, step, arm):
        return step.mean(arm) + math.sqrt(1.5 * math.log(step.t) / step.pulls[arm])


@attrs.define
class HighestDraws(Policy):
    """Draws once a round from each posterior, and fills the slate with the highest draws."""

    draws: list = state(list)

    def select(self, step, rng):
        if step.place == 0:
            self.draws = [
                variates.beta(1 + wins, 1 + pulls - wins, rng)
                for wins, pulls in zip(step.totals, step.pulls)  # noqa: B905
            ]
        arm = argmax(self.draws, rng)
        self.draws[arm] = -math.inf
        return arm


@pytest.mark.parametrize(
    ("runner", "rounds", "runs", "regret", "error"),
    [
        # The set-ups of Kveton and others (2015), and of Komiyama and others (2015). The regrets
        # and their standard errors are from independent simulations.
        (Runner(Cascade([0.2] * 2 + [0.05] * 14), CascadeUCB(), slate=2), 100_000, 20, 1286, 6),
        (Runner(Cascade([0.2] * 4 + [0.05] * 12), CascadeUCB(), slate=4), 100_000, 12, 989, 5),
        (Runner(FIVE, HighestDraws(), slate=2), 10_000, 300, 44.4, 0.9),
        (Runner(FIVE, Thompson(), slate=2), 10_000, 300, 44.4, 0.9),
    ],
    ids=["cascade of 2", "cascade of 4", "multiple plays", "with fresh draws for each place"],
)
def test_reference_regret(runner, rounds, runs, regret, error):
    regrets = [runner.run(rounds, seed, "compiled").regret for seed in range(runs)]
    ours = statistics.stdev(regrets) / math.sqrt(runs)
    assert statistics.fmean(regrets) == pytest.approx(regret, abs=3 * math.hypot(ours, error))
