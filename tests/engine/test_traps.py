"""Places where compiled Python quietly differs from Python. None of them may show."""

import math
import sys
import time
import traceback
from random import Random

import pytest

from manyarms import InterpretedWarning, NotCompilable, Policy, Runner
from manyarms.environments import Bernoulli

ARMS = Bernoulli([0.2, 0.5, 0.8])
FAVOURITE = 0
SEEN = []


def run(policy, engine, rounds=200, **options):
    return Runner(ARMS, policy).run(rounds, engine=engine, **options)


def assert_agrees(policy, rounds=200):
    compiled, interpreted = run(policy, "compiled", rounds), run(policy, "python", rounds)
    assert compiled.engine == "compiled"
    assert compiled == interpreted
    assert repr(vars(compiled.policy)) == repr(vars(interpreted.policy))


class StartsAsInteger(Policy):
    def __init__(self):
        self.total, self.values, self.last = 0, [0] * 4, None

    def select(self, step, rng):
        self.total += rng.random()
        self.values[step.t % 3] += self.total / 7
        self.last = step.t
        self.rounded = sum(self.values) ** 3 + sum([0.1] * 10) + self.total**2
        return int(self.rounded) % 3


def test_integers_that_become_floats_keep_their_types_and_rounding():
    assert_agrees(StartsAsInteger(), rounds=5000)


class Doubling(Policy):
    def __init__(self):
        self.count = 1

    def select(self, step, rng):
        self.count *= 3
        return self.count % 1000 // 334


def test_integers_never_wrap():
    assert_agrees(Doubling(), rounds=39)
    with pytest.raises(NotCompilable, match=r"test_traps\.py:\d+: an integer grew too large"):
        run(Doubling(), "compiled")
    assert run(Doubling(), "auto", 5000) == run(Doubling(), "python", 5000)


class Failing(Policy):
    def __init__(self, fault, when=50):
        self.fault, self.when, self.items, self.missing = fault, when, [1, 2], None

    def select(self, step, rng):
        zero = int(step.t != self.when)
        if self.fault == 0:
            self.value = 1 / zero
        elif self.fault == 1:
            self.value = math.log(zero)
        elif self.fault == 2:
            self.value = math.exp(1000 - 1000 * zero)
        elif self.fault == 3:
            self.items[2 - zero] = 5
        elif self.fault == 4:
            self.items[-3 + zero] = 5
        elif self.fault == 5 and not zero:
            self.value = self.missing + 1.0
        elif self.fault == 6 and not zero:
            self.value = self.never_set
        elif self.fault == 7:
            self.value = max(float(item) for item in self.items if zero)
        elif self.fault == 8:
            for position in range(3 - zero):
                self.items[position] += 1
        return rng.randrange(3)


@pytest.mark.parametrize("fault", range(9))
def test_the_exception_is_pythons_own_and_points_at_the_users_line(fault):
    def failure(engine):
        rng = Random(1)
        with pytest.raises(Exception) as caught:
            run(Failing(fault), engine, rng=rng)
        last = traceback.extract_tb(caught.tb)[-1]
        assert last.filename == __file__
        return repr(caught.value), last.lineno, rng.getstate()

    assert failure("compiled") == failure("python")


def test_a_late_failure_resumes_from_saved_state():
    rounds = 100_000_000
    with pytest.raises(ZeroDivisionError) as caught:
        run(Failing(0, when=rounds - 1), "compiled", rounds)
    assert caught.traceback[-1].locals["step"].t == rounds - 1


def helper():
    return FAVOURITE


def test_edits_between_runs_take_effect(monkeypatch):
    offset = 0

    class Edited(Policy):
        shift = 0

        def select(self, step, rng):
            return (helper() + offset + self.shift) % 3

    def chosen():
        return run(Edited(), "compiled").pulls.index(200)

    assert chosen() == 0
    monkeypatch.setattr(sys.modules[__name__], "FAVOURITE", 1)
    assert chosen() == 1
    offset = 1
    assert chosen() == 2
    Edited.shift = 1
    assert chosen() == 0
    monkeypatch.setattr(sys.modules[__name__], "helper", lambda: 2)
    assert chosen() == 1
    Edited.select = lambda self, step, rng: 2
    assert chosen() == 2
    shadowed = Edited()
    shadowed.select = lambda step, rng: 0
    assert run(shadowed, "compiled").pulls == [200, 0, 0]


def test_a_constant_list_is_read_afresh_for_each_run():
    order = [0, 0]

    class Listed(Policy):
        def select(self, step, rng):
            return order[step.t % 2]

    assert run(Listed(), "compiled").pulls == [200, 0, 0]
    order[1] = 2
    assert run(Listed(), "compiled").pulls == [100, 0, 100]


def test_a_file_edited_after_import_is_not_compiled(tmp_path):
    file, namespace = tmp_path / "edited.py", {"Policy": Policy}
    file.write_text("class Fixed(Policy):\n    def select(self, step, rng):\n        return 0\n")
    exec(compile(file.read_text(), str(file), "exec"), namespace)
    file.write_text(file.read_text().replace("return 0", "return 1"))
    with pytest.raises(NotCompilable, match="differs from the loaded code"):
        run(namespace["Fixed"](), "compiled")


class Outsider(Policy):
    calls = 0

    def __init__(self, act):
        self.act = act

    def select(self, step, rng):
        self.act(self)
        return 0


def count_on_the_class(policy):
    Outsider.calls += 1


def keep_an_alias(policy):
    policy.seen = SEEN
    policy.seen.append(1)


OUTSIDE = [
    lambda policy: SEEN.append(1),
    lambda policy: time.sleep(0),
    count_on_the_class,
    keep_an_alias,
]


@pytest.mark.parametrize("act", OUTSIDE)
def test_effects_outside_the_run_stay_interpreted(act):
    with pytest.raises(NotCompilable, match=r"test_traps\.py:\d+: .* cannot be compiled"):
        run(Outsider(act), "compiled")


def test_a_long_interpreted_run_says_why_once_and_keeps_every_effect(recwarn):
    def note(policy):
        SEEN.append(sum(range(1000)))

    SEEN.clear()
    rounds = 0
    while not recwarn:
        assert run(Outsider(note), "auto", 20_000).engine == "python"
        rounds += 20_000
        assert rounds < 1_000_000
    run(Outsider(note), "auto", rounds)
    (warning,) = recwarn
    assert warning.category is InterpretedWarning
    assert f"test_traps.py:{note.__code__.co_firstlineno + 1}" in str(warning.message)
    assert len(SEEN) == 2 * rounds


class Hoarder(Policy):
    """Aliases, rebuilds and grows its lists, so that memory is reused and moved many times."""

    def __init__(self):
        self.rows = [[0.0] * 200] * 2
        self.weights = [1.0] * 500
        self.kept = []

    def select(self, step, rng):
        self.rows[0][step.t % 200] += 1.0
        self.weights = [0.5 * weight + self.rows[1][7] for weight in self.weights]
        scratch = [rng.random() for _ in range(3)]
        if step.t % 100 == 0:
            self.kept.append(scratch)
        return scratch.index(max(scratch))


def test_aliases_and_kept_lists_survive_the_reuse_of_memory():
    assert_agrees(Hoarder(), rounds=25_000)
    rows = run(Hoarder(), "compiled").policy.rows
    assert rows[0] is rows[1]


def test_an_absurd_allocation_is_an_error_and_no_crash():
    def allocate(policy):
        policy.items = [0.0] * (1 << 61)

    with pytest.raises(MemoryError):
        run(Outsider(allocate), "compiled")
