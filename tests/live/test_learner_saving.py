"""A saved learner resumes exactly, and its file can do no harm."""

import json
import math
import sys
from argparse import Namespace
from collections import deque
from pathlib import Path

import attrs
import numpy as np
import pytest
from serving import built_ins, serve

from manyarms import Learner, Policy
from manyarms.policies import UCB1, EpsilonGreedy, Thompson

SAMPLE = Path(__file__).parent / "samples" / "learner-1.json"


class Note:
    def __init__(self):
        self.count = np.int64(0)


@attrs.define(slots=False)
class Magpie(Policy):
    """Every kind of state that can be saved, each of which sways its choices."""

    pace: float = 0.5

    def reset(self, step):
        self.pulls = step.pulls
        self.recent = deque(maxlen=3)
        self.weights = np.zeros((step.n_arms, 2))
        self.by_pair = {}
        self.note = Note()
        self.notes = [self.note]
        self.lowest = math.inf
        self.squash = squash

    def update(self, step, feedback):
        self.recent.append(feedback)
        self.weights[feedback.arm, 1] += self.pace * feedback.reward
        pair = feedback.arm, feedback.reward
        self.by_pair[pair] = self.by_pair.get(pair, 0) + 1
        self.note.count += 1

    def select(self, step, rng):
        score = sum(each.t for each in self.recent) + self.pulls[0] + self.notes[0].count
        score += self.by_pair.get((0, 1.0), 0) + self.squash(self.weights[1, 1])
        return int(score + rng.gauss(0, 1) + min(self.lowest, 7)) % step.n_arms


def squash(value):
    return 3 * value


@pytest.mark.parametrize("policy", [*built_ins(), Magpie()], ids=lambda each: type(each).__name__)
def test_fifty_rounds_and_fifty_more_equal_a_hundred(tmp_path, policy):
    needs = policy.needs
    features = 2 * needs.context
    arms = ["a", "b", "c"][: needs.max_arms]
    rounds = 100 if needs.horizon or needs.max_rounds else None
    straight, paused = (
        Learner(policy, arms, n_features=features, rounds=rounds, seed=3) for _ in range(2)
    )
    expected = serve(straight, range(100), [], features)

    waiting = []
    shown = serve(paused, range(50), waiting, features)
    paused.save(tmp_path / "state.json")
    resumed = Learner.load(tmp_path / "state.json", policy)
    assert resumed.pending == 3
    assert shown + serve(resumed, range(50, 100), waiting, features) == expected

    ends = []
    for learner in straight, resumed:
        learner.save(tmp_path / "state.json")
        ends.append(json.loads((tmp_path / "state.json").read_text()) | {"open": None})
    assert ends[0] == ends[1]


def test_the_stored_sample_of_version_1_still_resumes():
    straight = Learner(Magpie(), ["a", "b", "c"], seed=3)
    expected = serve(straight, range(40), [])
    waiting = []
    serve(Learner(Magpie(), ["a", "b", "c"], seed=3), range(20), waiting)
    ids = json.loads(SAMPLE.read_text())["open"]
    waiting = [(key, reward) for key, (_, reward) in zip(ids, waiting, strict=True)]
    assert serve(Learner.load(SAMPLE, Magpie()), range(20, 40), waiting) == expected[20:]


@pytest.fixture
def saved(tmp_path):
    learner = Learner(EpsilonGreedy(0.1), ["a", "b"])
    learner.choose()
    learner.save(tmp_path / "state.json")
    return tmp_path / "state.json"


@pytest.mark.parametrize("other", [EpsilonGreedy(0.2), UCB1()], ids=repr)
def test_another_policy_is_refused(saved, other):
    with pytest.raises(
        ValueError, match=r"saved with EpsilonGreedy\(epsilon=0.1, ties=null\), not"
    ):
        Learner.load(saved, other)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 3}, "format version 3; this release reads 1 and 2"),
        ({"format": "other"}, "not a saved learner"),
        ({"pulls": [1]}, "damaged"),
        ({"pulls": ["many", 1]}, "damaged.*pulls"),
        ({"winner": 2}, "damaged"),
        ({"generator": [3, [1], None]}, "damaged"),
    ],
)
def test_a_damaged_file_is_refused(saved, change, words):
    content = json.loads(saved.read_text())
    (content if change.keys() <= content.keys() else content["progress"]).update(change)
    saved.write_text(json.dumps(content))
    with pytest.raises(ValueError, match=words):
        Learner.load(saved, EpsilonGreedy(0.1))


def test_a_parameter_that_the_file_lacks_must_be_at_its_default(saved):
    content = json.loads(saved.read_text())
    del content["terms"]["policy"]["fields"]["ties"]
    saved.write_text(json.dumps(content))
    assert Learner.load(saved, EpsilonGreedy(0.1)).pending == 1
    with pytest.raises(ValueError, match="was saved with"):
        Learner.load(saved, EpsilonGreedy(0.1, ties="first"))


def test_half_a_file_is_refused(saved):
    saved.write_text(saved.read_text()[:200])
    with pytest.raises(ValueError, match=r"state\.json is not a saved learner"):
        Learner.load(saved, EpsilonGreedy(0.1))


@pytest.mark.parametrize(
    "fields",
    [
        {"note": {"class": "this.Zen", "fields": {}}},
        {"squash": {"function": "this.main"}},
        {"weights": {"array": [], "dtype": "object", "shape": [0]}},
        {"__dict__": {"dict": []}},
    ],
)
def test_a_file_can_name_nothing_new(tmp_path, fields):
    content = json.loads(SAMPLE.read_text())
    content["state"]["fields"] |= fields
    (tmp_path / "state.json").write_text(json.dumps(content))
    with pytest.raises(ValueError, match="damaged"):
        Learner.load(tmp_path / "state.json", Magpie())
    assert "this" not in sys.modules


@pytest.mark.parametrize("acquired", [Namespace, bytearray])
def test_a_save_that_could_not_be_loaded_keeps_the_old_file(tmp_path, acquired):
    class Collector(Policy):
        def select(self, step, rng):
            self.found = acquired()
            return 0

    learner = Learner(Collector(), ["a"])
    learner.save(tmp_path / "state.json")
    learner.choose()
    with pytest.raises(
        ValueError, match=f"Collector cannot be saved: it holds a {acquired.__name__}"
    ):
        learner.save(tmp_path / "state.json")
    assert Learner.load(tmp_path / "state.json", Collector()).pending == 0
    assert [path.name for path in tmp_path.iterdir()] == ["state.json"]


def test_after_a_crash_no_reward_is_counted_twice_or_for_another_visitor(tmp_path):
    state, log = tmp_path / "state.json", tmp_path / "log.csv"
    learner = Learner(UCB1(), ["a"], log=log)
    early = learner.choose()
    learner.save(state)
    learner.record(early.id, 1)
    late = learner.choose()

    with pytest.raises(ValueError, match="kept a log"):
        Learner.load(state, UCB1())
    restarted = Learner.load(state, UCB1(), log=log)
    assert (restarted.pending, restarted.counts()) == (1, {"a": (1, 1.0)})
    assert restarted.choose().id != late.id
    restarted.record(late.id, 1)
    with pytest.raises(ValueError, match="not the id of an open decision"):
        restarted.record(early.id, 1)
    assert len(log.read_text().splitlines()) == 3


def test_a_log_cannot_start_with_decisions_that_lack_a_probability(saved, tmp_path):
    with pytest.raises(ValueError, match="without the probability"):
        Learner.load(saved, EpsilonGreedy(0.1), log=tmp_path / "log.csv")


def test_past_counts_survive(tmp_path):
    Learner(Thompson(), ["a", "b"], past={"b": (40, 3)}).save(tmp_path / "state.json")
    resumed = Learner.load(tmp_path / "state.json", Thompson())
    assert resumed.counts() == {"a": (0, 0.0), "b": (40, 3.0)}
