"""A seeded sample of generated code, on which the engines must not disagree.

For a longer search, run `python tests/engine/long_run.py MINUTES SEED`.
"""

from collections import Counter
from random import Random

import pytest
from generating import batches, forms, programs, studies


def endings_of(cases):
    faults = [fault for case in cases for fault in case.faults[:1]]
    assert not faults, "\n\n".join(faults)
    return sum((case.endings for case in cases), Counter())


@pytest.mark.parametrize("part", range(4))
def test_every_group_of_forms_agrees_on_any_input(part):
    rng = Random(part)
    chosen = [rng.choice(group) for group in forms.GROUPS[part::4]]
    endings = endings_of(batches.run_forms(chosen, seed=part, trials=12))
    assert endings["native"] > endings.total() / 3 and endings["raised"]


def test_common_forms_run_natively_on_ordinary_inputs():
    chosen = list(map(Random(0).choice, forms.COMMON))
    cases = batches.run_forms(chosen, seed=0, ordinary=True, trials=2)
    endings_of(cases)
    assert not {case.form: case.endings for case in cases if set(case.endings) != {"native"}}


@pytest.mark.parametrize("ordinary", [True, False])
def test_programs_agree(ordinary):
    bodies = [programs.function_body(Random(seed)) for seed in range(6)]
    endings = endings_of(batches.run_forms(bodies, 0, ordinary, trials=12, per_kernel=3))
    assert endings["native"] > 10


@pytest.mark.parametrize("seed", [0, 1])
def test_a_late_hand_back_changes_nothing(seed, monkeypatch):
    source = programs.policy(Random(seed))
    ours, theirs, hand_backs = studies.outcomes(source, studies.PLAYS[seed], monkeypatch)
    assert ours == theirs and hand_backs
