"""A `Learner` that 0.1.0 saved in mid-run, with any built-in policy, loads and carries on.

Each sample has 40 rewards and 2 open decisions. Beside it are the chances of the arms once those
two are paid, and the next 60 choices that 0.1.0 made.
"""

import json
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from manyarms import Learner, policies

SAMPLES = Path(__file__).with_name("saved_learners")
CONTINUATIONS = json.loads((SAMPLES / "continuations.json").read_text())
# These now draw from the same posteriors with other random numbers.
REDRAWN = {
    "Thompson",
    "TopTwoThompson",
    "SlidingWindowThompson",
    "DiscountedThompson",
    "Restarting",
}


@pytest.mark.parametrize("name", CONTINUATIONS)
def test_it_carries_on_as_it_would_have(name, tmp_path):
    outer, *inner = name.rstrip(")").split("(")
    policy = getattr(policies, outer)(*(getattr(policies, each)() for each in inner))
    with zipfile.ZipFile(SAMPLES / "version_1.zip") as archive:
        learner = Learner.load(archive.extract(f"{name}.json", tmp_path), policy)
    expected = CONTINUATIONS[name]
    for decision in expected["open"]:
        learner.record(decision, 1)

    if name in REDRAWN:
        counts, chances = Counter(learner.choose().arm for _ in range(2000)), expected["chances"]
        errors = np.sqrt(np.multiply(chances, np.subtract(1, chances)) / 2000)
        assert (abs(np.array([counts[arm] for arm in "abc"]) / 2000 - chances) < 4 * errors).all()
        return
    arms = ""
    for t in range(42, 102):
        decision = learner.choose([1.0, t % 7 / 7, t % 5 - 2.0] if policy.needs.context else None)
        won = (t * 37 + 11) % 100 < {"a": 35, "b": 60, "c": 50}[decision.arm]
        learner.record(decision.id, int(won))
        arms += decision.arm
    assert arms == expected["arms"]
