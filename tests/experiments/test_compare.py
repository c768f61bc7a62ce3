import json
import random
from itertools import islice

import numpy as np
import pytest
from experiments.support import ARMS, Always, Secretive, Stopper, bits, quick
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from manyarms import GeometricDelay, Policy, Runner, compare
from manyarms.environments import Abrupt, Bernoulli, RandomBernoulli
from manyarms.experiments import Design, Study, grid
from manyarms.policies import UCB1, EpsilonGreedy, Thompson


def test_each_replication_equals_its_own_run():
    delay = GeometricDelay(3)
    comparison = quick(RandomBernoulli(3), [Thompson()], seed=7, batch=2, delay=delay)
    outcome = comparison["Thompson"]
    runner = Runner(RandomBernoulli(3), Thompson(), batch=2, delay=delay)
    for number in range(12):
        result = runner.run(30, 7, "python", replication=number)
        assert comparison.rerun("Thompson", number, "python") == result
        assert outcome.regret[number] == result.regret
        assert outcome.total_reward[number] == result.total_reward
        assert outcome.undelivered[number] == result.undelivered
    with pytest.raises(ValueError, match="replication must be at most 11"):
        comparison.rerun("Thompson", 12)


def test_curves_and_traffic_agree_with_recorded_runs():
    # So many arms that the replications fall into several blocks.
    rates = np.resize([0.3, 0.5, 0.4], 3000)
    comparison = quick(Bernoulli(rates), [EpsilonGreedy(1)], 12, 10, checkpoints=3)
    (label,), outcome = comparison, comparison[comparison.best]
    assert len(list(comparison.design.blocks(3000))) == 4
    traces = [comparison.rerun(label, n, "python", record=True).trace for n in range(10)]
    arms = np.array([[line.arm for line in trace] for trace in traces]).reshape(10, 3, 4)
    rewards = np.array([[line.reward for line in trace] for trace in traces]).reshape(10, 3, 4)
    for name, values in {
        "regret": (0.5 - rates[arms]).sum(axis=2).cumsum(axis=1),
        "reward": rewards.mean(axis=2),
        "optimal": (rates[arms] == 0.5).mean(axis=2),
    }.items():
        curve, interval = outcome.curve(name), stats.ttest_1samp(values, 0).confidence_interval()
        assert curve.rounds.tolist() == [4, 8, 12]
        np.testing.assert_allclose([curve.mean, curve.low, curve.high], [values.mean(0), *interval])
    shares = [np.bincount(arms[:, stretch].ravel(), minlength=3000) / 40 for stretch in range(3)]
    np.testing.assert_allclose(outcome.traffic, shares)


def test_other_policies_change_nothing():
    alone = bits(quick(ARMS, [Thompson()]))
    assert alone.items() < bits(quick(ARMS, [Always(), UCB1(), Thompson()])).items()
    assert alone.items() < bits(quick(ARMS, [Thompson(), Always()])).items()


def test_seeds_share_no_replication():
    totals = [quick(Secretive(), [Always()], seed=seed)["Always"].total_reward for seed in (0, 1)]
    assert len(set(np.concatenate(totals))) == 24


def test_policies_meet_the_same_luck():
    comparison = quick(Secretive(), {"small": Always(0), "large": Always(1)})
    assert (comparison["large"].total_reward == 2 * comparison["small"].total_reward).all()


def test_global_generators_and_the_callers_objects_are_untouched():
    before, world = (random.getstate(), np.random.get_state()[1].tolist()), RandomBernoulli(3)
    quick(world, [Thompson()])
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    assert world.rates == []


def test_ties_favour_no_arm():
    pulls = quick(Bernoulli([0.5, 0.5]), [EpsilonGreedy(0)], 1, 1000)[
        "EpsilonGreedy(epsilon=0)"
    ].pulls
    assert abs(pulls[0] - 0.5) < 4 * 0.5 / 1000**0.5


def test_regret_follows_a_change_point():
    class Oracle(Policy):
        def select(self, step, rng):
            return int(step.t >= 15)

    comparison = quick(Abrupt([[0.9, 0.1], [0.1, 0.9]], [15]), [Oracle(), Always()])
    assert not comparison["Oracle"].regret.any()
    assert (comparison["Always"].optimal_share == 0.5).all()


def test_one_arm_has_no_regret():
    assert not quick(Bernoulli([0.3]), [UCB1()])["UCB1"].regret.any()


def test_a_delay_longer_than_the_run_is_reported():
    comparison = quick(ARMS, [UCB1()], delay=1000)
    assert (comparison["UCB1"].undelivered == 30).all()
    assert comparison.table().header[-1] == "Undelivered"


def test_without_means_there_is_no_regret():
    comparison = quick(Secretive(), [Always(0), Always(1)])
    outcome = comparison[comparison.best]
    assert (comparison.measure, comparison.best) == ("total_reward", "Always(arm=1)")
    assert (outcome.regret, outcome.curve("regret"), outcome.optimal_share) == (None, None, None)
    assert comparison.differences["Always(arm=0)"].low > 0
    assert "egret" not in str(comparison)
    with pytest.raises(ValueError, match="regret of Always"):
        comparison.ranked_by("regret")


def test_stopping_time_simple_regret_and_error_rate():
    comparison = quick(ARMS, [Stopper()], replications=40)
    outcome, runs = (
        comparison["Stopper"],
        [comparison.rerun("Stopper", n, "python") for n in range(40)],
    )
    assert outcome.rounds.tolist() == [run.rounds for run in runs]
    assert outcome.simple_regret.tolist() == [run.simple_regret for run in runs]
    assert outcome.estimate("error").mean == np.mean([run.recommended != 1 for run in runs])
    assert comparison.table().header[-3:] == ["Rounds played", "Simple regret", "Error rate"]
    assert np.isnan(outcome.curve("reward").mean[-1])
    assert outcome.curve("regret").mean[-1] == pytest.approx(outcome.regret.mean())


def test_stopping_early_does_not_win_by_itself():
    comparison = quick(Bernoulli([0.1, 0.5, 0.4]), [Stopper(), Always(2)], rounds=200)
    assert comparison.ranked_by("regret").best == "Stopper"
    assert (comparison.measure, comparison.best) == ("regret_per_round", "Always(arm=2)")
    assert quick(ARMS, [Stopper(5), Stopper(20)]).measure == "rounds"


@pytest.mark.parametrize(("rounds", "replications"), [(0, 1), (0, 3), (1, 2), (5, 1)])
@pytest.mark.filterwarnings("error")
def test_tiny_studies_declare_nothing(rounds, replications):
    comparison = quick(ARMS, [grid(Always, arm=[0, 1])], rounds, replications)
    assert len(comparison.contenders) == 2
    assert "apart takes 6 replications or more" in str(comparison)
    assert "nan" not in str(comparison)
    assert json.loads(json.dumps(comparison.to_dict(), allow_nan=False))["rounds"] == rounds


def test_default_labels_are_short_and_distinct():
    class Private(Always):
        def __init__(self, secret):
            super().__init__(secret)

    field = [EpsilonGreedy(), EpsilonGreedy(0), UCB1(), UCB1(), Always(2), Private(0), Private(1)]
    assert list(quick(ARMS, [*field, grid(Thompson, alpha=np.array([1, 2]))], 1, 1)) == [
        "EpsilonGreedy(epsilon=0.1)",
        "EpsilonGreedy(epsilon=0)",
        "UCB1",
        "UCB1 #2",
        "Always(arm=2)",
        "Private",
        "Private #2",
        "Thompson(alpha=1)",
        "Thompson(alpha=2)",
    ]


def test_it_prints_as_a_table_best_first():
    comparison = quick(Bernoulli([0.0, 1.0]), {"<b>bad</b>": Always(0), "good": Always(1)})
    assert str(comparison).splitlines()[:8] == [
        "Bernoulli(rates=[0, 1]): 30 rounds, 12 replications, seed 0",
        "",
        "Policy       Regret   Behind the best   Reward   Optimal pulls",
        "─" * 62,
        "good              0              best       30            100%",
        "<b>bad</b>       30                30        0              0%",
        "",
        "good has the lowest regret (0), clearly ahead of <b>bad</b>.",
    ]
    assert "<b>" not in comparison._repr_html_()
    assert comparison._repr_html_().count("&lt;b&gt;bad") == 2


def test_progress_rises_to_the_total():
    calls = []
    quick(ARMS, [UCB1(), Stopper()], progress=lambda *counts: calls.append(counts))
    assert calls == sorted(calls)
    assert (calls[0], calls[-1]) == ((0, 720), (720, 720))


@given(st.integers(0, 10**7), st.integers(1, 1000), st.integers(1, 3000), st.integers(0, 3000))
@settings(derandomize=True, max_examples=40, deadline=None)
def test_more_replications_move_no_block(rounds, arms, replications, more):
    blocks = list(Design(rounds, replications).blocks(arms))
    longer = islice(Design(rounds, replications + more).blocks(arms), len(blocks))
    assert [number for block in blocks for number in block] == list(range(replications))
    assert [block.start for block in longer] == [block.start for block in blocks]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rounds": -1}, "rounds must be at least 0"),
        ({"rounds": 2.5}, "rounds must be a whole number"),
        ({"replications": 0}, "replications must be at least 1"),
        ({"replications": 10**9}, "replications must be at most 10,000,000"),
        ({"workers": 0}, "workers must be at least 1"),
        ({"workers": 2, "cluster": object()}, "not both"),
        ({"engine": "fast"}, "engine must be one of"),
        ({"seed": None}, "need a seed"),
        ({"checkpoints": 10**6}, "checkpoints must be at most 10,000"),
        ({"policies": []}, "policies must not be empty"),
        ({"policies": [UCB1]}, r"write UCB1\(...\)"),
        ({"policies": "ucb1"}, "must be a list"),
        ({"policies": {"a\x1b[2J": UCB1()}}, "one line of visible text"),
        ({"policies": [UCB1()] * 1001}, "at most 1,000 policies"),
        ({"policies": [UCB1()] * 11, "replications": 10**7}, "at most 100,000,000"),
        ({"environment": RandomBernoulli(10**5), "rounds": 10**4, "checkpoints": 10**4}, "arms x"),
        ({"environment": RandomBernoulli(10**5), "policies": [UCB1()] * 101}, "arms x policies"),
        ({"environment": [0.3, 0.5]}, "environment must be an instance of Environment"),
    ],
)
def test_bad_input_is_refused_by_name(change, message):
    arguments = {"environment": ARMS, "policies": [UCB1()], "rounds": 10, "replications": 2}
    with pytest.raises((ValueError, TypeError), match=message):
        compare(**arguments | change)


def test_oversized_grids_are_refused_before_they_are_built():
    with pytest.raises(ValueError, match="at most 1,000 combinations"):
        grid(Thompson, alpha=range(1, 10**12), beta=[1])
    with pytest.raises(ValueError, match="environments x policies must be at most 1,000"):
        Study([ARMS] * 40, grid(Always, arm=range(40)), 1, 1).run()
