"""The loop: its order, its optional parts, and what it leaves alone."""

import random
from random import Random

import attrs
import numpy as np
import pytest

from manyarms import Environment, Policy, Runner, Step
from manyarms.environments import Abrupt, Bernoulli, Drifting
from manyarms.policies import UCB1, EpsilonGreedy, Thompson

both_engines = pytest.mark.parametrize("engine", ["python", "compiled"])
COINS = Bernoulli([0.3, 0.5, 0.4])


@attrs.define
class Log(Environment):
    """Shows the row number through a list that it reuses; rejects any arm but the logged one."""

    arms: list[int]
    n_arms: int = 2
    n_features: int = 1
    shown: list[float] = attrs.Factory(lambda: [-1.0])

    def exhausted(self):
        return self.shown[0] == len(self.arms) - 1

    def advance(self, t, rng):
        self.shown[0] += 1.0

    def context(self):
        return self.shown

    def accepts(self, arm, rng):
        return arm == self.arms[int(self.shown[0])]

    def pull(self, arm, rng):
        return self.shown[0]


@attrs.define
class Keeper(Policy):
    """Alternates between two arms, and keeps all its feedback."""

    kept: list = attrs.Factory(list)

    def select(self, step, rng):
        return step.t % 2

    def update(self, step, feedback):
        self.kept.append(feedback)


@attrs.define
class Quitter(Policy):
    patience: int
    tip: int

    def select(self, step, rng):
        return 0

    def finished(self, step):
        return step.t == self.patience

    def recommend(self, step, rng):
        return self.tip


@attrs.define
class Switcher(Policy):
    at: int

    def select(self, step, rng):
        return int(step.t >= self.at)


def test_the_order_of_calls_on_one_generator():
    calls, given = [], Random(0)

    class World(Environment):
        n_arms = 1

        def reset(self, rng):
            calls.append(("world", rng is given))

        def advance(self, t, rng):
            calls.append(("advance", t, rng is given))

        def pull(self, arm, rng):
            calls.append(("pull", rng is given))
            return 2

    class Learner(Policy):
        def reset(self, step):
            calls.append(("reset", step.t, step.rounds))

        def select(self, step, rng):
            calls.append(("select", step.t, rng is given))
            return 0

        def update(self, step, feedback):
            calls.append(("update", feedback.t, step.pulls[0], step.totals[0]))

    Runner(World(), Learner()).run(2, rng=given)
    assert calls == [
        *[("world", True), ("reset", 0, 2)],
        *[("advance", 0, True), ("select", 0, True), ("pull", True), ("update", 0, 1, 2.0)],
        *[("advance", 1, True), ("select", 1, True), ("pull", True), ("update", 1, 2, 4.0)],
    ]


@both_engines
def test_the_callers_generator_moves_on_by_exactly_the_draws_of_the_run(engine):
    rng, twin = Random(5), Random(5)
    runner = Runner(COINS, EpsilonGreedy(0))
    assert runner.run(1000, engine=engine, rng=rng) == runner.run(1000, 5, engine)
    for _ in range(2 * 1000):
        twin.random()
    assert rng.getstate() == twin.getstate()


def test_a_seed_and_a_generator_together_are_refused():
    with pytest.raises(ValueError, match="only one"):
        Runner(COINS, UCB1()).run(5, seed=1, rng=Random(1))


@both_engines
def test_the_global_generators_are_untouched(engine):
    before = random.getstate(), np.random.get_state()
    Runner(COINS, Thompson()).run(100, 1, engine)
    np.testing.assert_equal((random.getstate(), np.random.get_state()), before)


def test_the_callers_objects_are_left_as_they_were():
    world, policy = Drifting([0.5, 0.5], drift=0.1), Keeper()
    result = Runner(world, policy).run(20)
    assert (world.mean(0), policy.kept) == (0.5, [])
    assert len(result.policy.kept) == 20


def test_a_plain_subclass_of_a_built_in_keeps_its_attributes():
    class Biased(UCB1):
        favourite = 0

        def __init__(self, favourite):
            super().__init__()
            self.favourite = favourite

        def select(self, step, rng):
            return self.favourite

    assert Runner(COINS, Biased(2)).run(5).pulls == [0, 0, 5]


@pytest.mark.parametrize(
    ("policy", "engine"),
    [
        (EpsilonGreedy(), "compiled"),
        (EpsilonGreedy(), "python"),
        (UCB1(), "python"),
        (Thompson(), "python"),
    ],
)
def test_recording_never_changes_a_run(policy, engine):
    runner, plain, recorded = Runner(COINS, policy), Random(2), Random(2)
    expected = runner.run(150, engine="python", rng=plain)
    result = runner.run(150, engine=engine, rng=recorded, record=True, probabilities=True)
    assert attrs.evolve(result, trace=None) == expected
    assert recorded.getstate() == plain.getstate()
    assert [turn.t for turn in result.trace] == list(range(150))
    assert [sum(turn.arm == arm for turn in result.trace) for arm in range(3)] == result.pulls
    assert sum(turn.reward for turn in result.trace) == result.total_reward
    assert all(0 < turn.probability <= 1 for turn in result.trace)


@both_engines
def test_contexts_rejection_and_the_end_of_a_log(engine):
    result = Runner(Log([1, 0, 0, 1, 1, 0, 0]), Keeper()).run(100, engine=engine)
    assert (result.rounds, result.pulls, result.total_reward) == (3, [2, 1], 1 + 3 + 5)
    kept = [(each.t, each.arm, each.context, each.reward) for each in result.policy.kept]
    assert kept == [(0, 0, (1.0,), 1.0), (1, 1, (3.0,), 3.0), (2, 0, (5.0,), 5.0)]
    assert result.regret is None


def test_a_context_of_the_wrong_length_is_refused():
    with pytest.raises(ValueError, match="n_features is 2"):
        Runner(Log([0], n_features=2), Keeper()).run(1)


@both_engines
@pytest.mark.parametrize(("patience", "rounds"), [(0, 0), (7, 7), (50, 20)])
def test_stopping_and_recommending(patience, rounds, engine):
    result = Runner(COINS, Quitter(patience, tip=2)).run(20, engine=engine)
    assert (result.rounds, result.pulls, result.recommended) == (rounds, [rounds, 0, 0], 2)
    assert result.regret == pytest.approx(0.2 * rounds)
    assert result.simple_regret == pytest.approx(0.1)


@both_engines
def test_a_recommendation_must_be_an_arm(engine):
    with pytest.raises(ValueError, match="Quitter chose -1"):
        Runner(COINS, Quitter(3, tip=-1)).run(20, engine=engine)


@both_engines
def test_regret_follows_the_best_arm_across_a_change(engine):
    swap = Abrupt([[0.9, 0.1], [0.1, 0.9]], changes=[500])
    assert Runner(swap, Switcher(at=500)).run(1000, engine=engine).regret == 0
    assert Runner(swap, Switcher(at=1000)).run(1000, engine=engine).regret == pytest.approx(400)


def test_a_subclass_that_moves_its_means_is_not_taken_for_stationary():
    class Swapping(Bernoulli):
        def advance(self, t, rng):
            if t == 5:
                self.rates.reverse()

    assert Runner(Swapping([1, 0]), Switcher(at=10)).run(10).regret == 5


@both_engines
def test_one_arm_has_no_regret_whatever_its_luck(engine):
    result = Runner(Bernoulli([0.5]), EpsilonGreedy()).run(101, engine=engine)
    assert result.regret == 0
    assert 0 < result.total_reward < 101


def test_replications_of_different_seeds_never_coincide():
    runner = Runner(Bernoulli([0.5]), Switcher(at=100))
    luck = {
        tuple(turn.reward for turn in runner.run(64, seed, replication=number, record=True).trace)
        for seed in (0, 1)
        for number in range(20)
    }
    assert len(luck) == 40


def test_a_policys_own_draws_do_not_change_its_luck_in_a_replication():
    world = Drifting([0.5], drift=0.05)
    runs = [Runner(world, policy).run(200, replication=3) for policy in (UCB1(), Thompson())]
    assert runs[0] == runs[1]


def test_greedy_compares_averages_and_not_sums():
    step = Step.from_counts(pulls=[100, 2], totals=[10, 2])
    assert EpsilonGreedy(0).select(step, Random(0)) == 1


def test_exploring_reaches_every_arm():
    pulls = Runner(Bernoulli([1, 0, 0, 0]), EpsilonGreedy(1)).run(4000).pulls
    assert pulls == pytest.approx([1000] * 4, abs=4 * (4000 * 0.25 * 0.75) ** 0.5)


def test_progress_counts_every_round():
    counts = []
    Runner(COINS, Switcher(at=0)).run(25_000, engine="python", progress=counts.append)
    assert sum(counts) == 25_000
