"""A `Learner` that 0.1.0 saved in mid-run, with any built-in policy, loads and carries on.

Each sample has 40 rewards and 2 open decisions. Beside it are the next 60 choices that 0.1.0 made
once those two were paid.
"""

import json
import zipfile
from pathlib import Path

import pytest

from manyarms import Learner, policies

SAMPLES = Path(__file__).with_name("saved_learners")
CONTINUATIONS = json.loads((SAMPLES / "continuations.json").read_text())


@pytest.mark.parametrize("name", CONTINUATIONS)
def test_it_carries_on_as_it_would_have(name, tmp_path):
    outer, *inner = name.rstrip(")").split("(")
    policy = getattr(policies, outer)(*(getattr(policies, each)() for each in inner))
    with zipfile.ZipFile(SAMPLES / "version_1.zip") as archive:
        learner = Learner.load(archive.extract(f"{name}.json", tmp_path), policy)
    expected = CONTINUATIONS[name]
    for decision in expected["open"]:
        learner.record(decision, 1)
    arms = ""
    for t in range(42, 102):
        decision = learner.choose([1.0, t % 7 / 7, t % 5 - 2.0] if policy.needs.context else None)
        won = (t * 37 + 11) % 100 < {"a": 35, "b": 60, "c": 50}[decision.arm]
        learner.record(decision.id, int(won))
        arms += decision.arm
    assert arms == expected["arms"]
