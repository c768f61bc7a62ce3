"""A learner's log, among other files and commands."""

from random import Random

import pytest

from manyarms import Learner
from manyarms.abtest import analyze, replay
from manyarms.policies import UCB1, EpsilonGreedy


def test_analyze_and_replay_read_the_log(tmp_path):
    rates, world, log = {"a": 0.2, 'b, "new"': 0.7}, Random(0), tmp_path / "log.csv"
    learner = Learner(EpsilonGreedy(0.6), list(rates), n_features=1, seed=0, log=log)
    for _ in range(1500):
        decision = learner.choose([world.random()])
        learner.record(decision.id, world.random() < rates[decision.arm])

    analysis = analyze(log)
    counted = {
        arm["name"]: (arm["visitors"], arm["conversions"]) for arm in analysis.to_dict()["arms"]
    }
    assert counted == learner.counts()
    assert analysis.winner == 'b, "new"'
    replayed = replay(log, [UCB1()], context=["x0"], replications=10, workers=1, engine="python")
    values = {each["name"]: each["ips"] for each in replayed.to_dict()["fixed"]}
    for name, rate in rates.items():
        assert values[f"always {name}"]["mean"] == pytest.approx(rate, abs=0.07)  # 3 errors


def test_another_file_is_not_taken_for_the_log(tmp_path):
    (tmp_path / "data.csv").write_text("variant,visitors\n")
    with pytest.raises(ValueError, match="is not a log"):
        Learner(UCB1(), ["a"], log=tmp_path / "data.csv")
    assert (tmp_path / "data.csv").read_text() == "variant,visitors\n"
