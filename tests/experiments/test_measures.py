"""The user's own measures, and what is kept of each replication."""

import math

import attrs
import numpy as np
import pandas as pd
import pytest
from experiments.support import ARMS, Always, Secretive, Stopper, bits, quick

from manyarms import GeometricDelay, Result, Runner, compare
from manyarms.environments import Bernoulli, Cascade
from manyarms.experiments import Study, load
from manyarms.policies import UCB1, EpsilonGreedy, Thompson

FIRST = {"first": lambda result: result.pulls[0], "paid": lambda result: result.totals[1] > 3}


@pytest.mark.parametrize(
    ("environment", "policy", "settings"),
    [
        (ARMS, Stopper(), {"delay": GeometricDelay(4)}),
        (Secretive(), UCB1(), {}),
        (Cascade([0.3, 0.5, 0.4]), Thompson(), {"slate": 2, "batch": 4}),
    ],
)
def test_a_measure_sees_the_result_of_each_run(environment, policy, settings):
    seen = []
    (outcome,) = quick(environment, [policy], measures={"seen": seen.append}, **settings).values()
    runner = Runner(environment, policy, **settings)
    runs = [runner.run(30, 0, "python", replication=number) for number in range(12)]
    for field in attrs.fields_dict(Result).keys() - {"policy", "trace"}:
        assert [repr(getattr(one, field)) for one in seen] == [
            repr(getattr(run, field)) for run in runs
        ]
    assert outcome.arm_pulls.tolist() == [run.pulls for run in runs]
    assert outcome.arm_totals.tolist() == [run.totals for run in runs]
    assert outcome.undelivered.tolist() == [run.undelivered for run in runs]


def test_a_measure_can_read_the_policy_and_the_trace_in_any_block():
    measures = {
        "stop": lambda result: result.policy.stop,
        "paid": lambda result: sum(turn.reward for turn in result.trace),
    }
    comparison = quick(Bernoulli([0.5] * 3000), [Stopper()], replications=8, measures=measures)
    outcome = comparison["Stopper"]
    assert len(list(comparison.design.blocks(3000))) > 1
    assert outcome.values("stop").tolist() == outcome.rounds.tolist()
    assert outcome.values("paid").tolist() == outcome.total_reward.tolist()


def test_measured_runs_stay_compiled_and_resume_within_a_block(tmp_path):
    def run(replications, engine, **options):
        return compare(
            ARMS, [EpsilonGreedy()], 400, replications, 0, 2, engine, measures=FIRST, **options
        )

    run(250, "compiled", out=tmp_path)
    resumed = run(450, "compiled", out=tmp_path)
    outcome = resumed["EpsilonGreedy"]
    assert outcome.engine == "compiled"
    assert outcome.values("first").tolist() == outcome.arm_pulls[:, 0].tolist()
    (loaded,) = load(tmp_path).values()
    assert bits(resumed) == bits(loaded) == bits(run(450, "compiled"))


def test_measures_feed_the_table_the_ranking_and_the_exports(tmp_path):
    measures = {"first": FIRST["first"], "=sum": lambda result: None}
    comparison = quick(ARMS, [Always(1), Always(0)], measures=measures)
    assert comparison.table().header[3:5] == ["first", "=sum"]
    assert [row[3:5] for row in comparison.table().rows][1] == ["30", "-"]
    assert comparison.ranked_by("first").finding == (
        "Always(arm=0) has the highest first (30), clearly ahead of Always(arm=1)."
    )
    assert comparison.ranked_by("first", lower_is_better=True).best == "Always(arm=1)"
    assert comparison.to_dict()["policies"][1]["measures"]["first"]["mean"] == 30
    comparison.to_csv(tmp_path / "runs.csv")
    saved = pd.read_csv(tmp_path / "runs.csv")
    assert saved["first"].tolist() == [0] * 12 + [30] * 12
    assert saved["'=sum"].isna().all()
    arms = comparison.to_frame("arms").query("policy == 'Always(arm=1)' and arm == 1")
    assert arms.pulls.tolist() == [30] * 12
    assert arms.total.tolist() == comparison["Always(arm=1)"].total_reward.tolist()


def test_a_stored_study_keeps_its_ranking_and_refuses_other_measures(tmp_path):
    def run(measures, **options):
        return quick(ARMS, [Always(0), Always(1)], measures=measures, out=tmp_path, **options)

    assert run(FIRST).best == "Always(arm=1)"
    for options in {"rank_by": "first"}, {"rank_by": "total_reward", "lower_is_better": True}:
        assert run(FIRST, **options).best == "Always(arm=0)"
        assert [each.best for each in load(tmp_path).values()] == ["Always(arm=0)"]
    with pytest.raises(ValueError, match="parameters of first have changed"):
        run(FIRST | {"first": lambda result: result.pulls[2]})
    with pytest.raises(ValueError, match="its measures were first, paid"):
        run(None)


def test_runs_without_a_recommendation_or_a_value_are_left_out():
    class Shy(Stopper):
        def recommend(self, step, rng):
            return step.last_arm if step.t % 2 else None

    comparison = quick(ARMS, [Shy()], measures={"arm": lambda result: result.recommended})
    outcome, arms = comparison["Shy"], [comparison.rerun("Shy", n).recommended for n in range(12)]
    named = [arm for arm in arms if arm is not None]
    assert 0 < len(named) < 12
    np.testing.assert_equal(outcome.recommended, [math.nan if a is None else a for a in arms])
    assert outcome.estimate("arm").mean == pytest.approx(np.mean(named))
    assert outcome.estimate("error").mean == pytest.approx(np.mean([arm != 1 for arm in named]))
    assert f"recommended no arm in {12 - len(named)} of 12 runs" in str(comparison)


def test_a_study_too_large_for_details_keeps_everything_else(monkeypatch, tmp_path):
    whole = quick(ARMS, [UCB1()], measures=FIRST)
    with monkeypatch.context() as patched:
        patched.setattr("manyarms.experiments.tally.MAX_DETAIL", 10)
        lean = quick(ARMS, [UCB1()], replications=6, measures=FIRST, out=tmp_path)["UCB1"]
    assert (lean.arm_pulls, lean.arm_totals, lean.regrets) == (None, None, None)
    with pytest.raises(ValueError, match="did not keep"):
        lean.curve("regret", (0.1, 0.9))
    resumed = quick(ARMS, [UCB1()], measures=FIRST, out=tmp_path)
    assert resumed["UCB1"].arm_pulls is None
    assert bits(resumed) == bits(whole)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measures": [len]}, "a dict of functions by name"),
        ({"measures": {"a": 3}}, "'a' must be a function"),
        ({"measures": {"regret": len}}, "'regret' is taken"),
        ({"measures": {"a": lambda result: result.pulls}}, "'a' must give one number"),
        ({"measures": {"a": lambda result: "1"}}, "'a' must give one number"),
        ({"measures": {"a": lambda result: math.inf}}, "gave inf for replication 0"),
        ({"measures": {"a": lambda result: result.pull}}, "no attribute 'pull'"),
        ({"rank_by": "regrt"}, "did you mean 'regret'"),
        ({"rank_by": "error"}, "not known for UCB1"),
        ({"lower_is_better": True}, "needs rank_by"),
    ],
)
def test_a_bad_measure_is_named(options, message):
    with pytest.raises((ValueError, TypeError, AttributeError), match=message):
        Study([ARMS], [UCB1()], 5, 2, **options).run(1, "python")


def test_a_measure_that_sorts_the_pulls_changes_no_other():
    plain = {"first": lambda run: run.pulls[0], "boxed": lambda run: np.array(run.pulls[0])}
    measures = {"sorts": lambda run: run.pulls.sort(), **plain}
    outcome = compare(Bernoulli([1, 0]), [UCB1()], 20, 2, 0, 1, "python", measures=measures)["UCB1"]
    assert outcome.estimate("first").mean == outcome.estimate("boxed").mean == outcome.pulls[0] > 10


def test_a_measure_without_any_value_names_no_leader():
    options = {"measures": {"never": lambda run: None}, "rank_by": "never"}
    found = compare(Bernoulli([1, 0]), [UCB1(), Thompson()], 5, 2, 0, 1, "python", **options)
    assert found.finding.startswith("No replication gave a value of never")
