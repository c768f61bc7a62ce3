import csv
import itertools
import os
import random
import shutil
import signal
import sys
import time
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest
from experiments.support import ARMS, Always, Secretive, Stopper, bits, script

from manyarms import GeometricDelay, compare
from manyarms.environments import Bernoulli, Gaussian
from manyarms.experiments import Study, grid, load, parse_policy
from manyarms.experiments.storage.store import Store
from manyarms.policies import UCB1, EpsilonGreedy

SAMPLE = Path(__file__).with_name("format_1")
WIDE = Bernoulli(np.linspace(0.1, 0.9, 1000))  # many arms make small blocks: nine replications


def run(replications=20, policies=None, **options):
    """A comparison, and the number of replications that were played for it."""
    calls = []
    options = {"rounds": 5, "workers": 1, "engine": "python"} | options
    comparison = compare(
        options.pop("environment", WIDE),
        policies or [EpsilonGreedy(1)],
        replications=replications,
        progress=lambda done, total: calls.append(done),
        **options,
    )
    return comparison, (calls[-1] - calls[0]) // options["rounds"]


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*") if path.suffix != ".lock"}


def only(results):
    (comparison,) = results.values()
    return comparison


def test_only_new_replications_are_played(tmp_path):
    for replications, engine, new in [
        (12, "python", 12),
        (12, "python", 0),
        (15, "compiled", 3),
        (30, "python", 15),
        (18, "python", 0),
        (11, "python", 2),
        (30, "python", 0),
    ]:
        comparison, played = run(replications, out=tmp_path, engine=engine)
        assert (played, bits(comparison)) == (new, bits(run(replications)[0]))
    assert bits(only(load(tmp_path))) == bits(comparison)


def test_results_load_without_their_plugins(tmp_path):
    (tmp_path / "gone.py").write_text(PLUGIN)
    field = {
        "mine": parse_policy("gone.py", tmp_path),
        "fixed": grid(Always, arm=[0, 1]),
        "stops": Stopper(),
    }
    study = Study([ARMS, Secretive()], field, 20, 5, "text", delay=GeometricDelay(2), title="Both")
    results = study.run(1, "python", out=tmp_path / "out")
    (tmp_path / "gone.py").unlink()
    (tmp_path / "read.py").write_text(
        "import sys, manyarms.experiments as e; print(e.load(sys.argv[1]))"
    )
    with script(tmp_path / "read.py", tmp_path / "out") as process:
        assert process.communicate(timeout=60) == (f"{results}\n", "")
    loaded = load(tmp_path / "out")
    assert loaded.to_dict() == results.to_dict()
    assert list(map(bits, loaded.values())) == list(map(bits, results.values()))
    with pytest.raises(ValueError, match="hold no policies"):
        loaded["Secretive"].rerun("mine", 0)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"rounds": 6}, "rounds was 5, and is now 6"),
        ({"seed": 1}, "seed was 0"),
        ({"batch": 2}, "batch was 1"),
        ({"delay": GeometricDelay(1)}, "delay was 0"),
        ({"checkpoints": 2}, "checkpoints was 5"),
        ({"policies": [UCB1()]}, r"policies were EpsilonGreedy\(epsilon=1\)"),
        ({"environment": Bernoulli(np.linspace(0.1, 0.8, 1000))}, "parameters of Bernoulli"),
    ],
)
def test_a_changed_study_is_refused_and_harms_nothing(tmp_path, change, reason):
    run(3, out=tmp_path)
    before = files(tmp_path)
    with pytest.raises(ValueError, match=reason):
        run(6, out=tmp_path, **change)
    assert files(tmp_path) == before


PLUGIN = """
import functools, math, threading
import attrs
import numpy as np
from manyarms import Policy

SHIFT = 10
WORDS = {"alpha", "beta", "gamma", "delta"}
TABLE = np.array([11, 12])
LOCK = threading.Lock()

@functools.cache
def helper(x, default=13):
    return x + default + 14 + ("alpha" in WORDS) + math.floor(TABLE[0]) + (x in {"a", "b", "c"})

@attrs.frozen
class Part:
    size: int = 15

def make(hidden):
    return lambda: hidden

class Base(Policy):
    offset: int = 16

    @property
    def extra(self):
        return 17

    @staticmethod
    def more():
        return 18

    def select(self, step, rng):
        return self.pick(step) % step.n_arms

    def pick(self, step):
        raise NotImplementedError

class Mine(Base):
    def __init__(self) -> None:
        class Local:
            size = 21

        self.part, self.closure = Part(), make(19)

    def pick(self, step):
        with LOCK:
            return sum(helper(n) + SHIFT for n in range(20)) + self.offset

del Base
"""


def from_cell(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return [namespace["Mine"]()]


@pytest.mark.parametrize("number", range(10, 22))
def test_any_edit_to_a_notebook_plugin_is_noticed(tmp_path, number):
    run(2, from_cell(PLUGIN), out=tmp_path)
    assert run(2, from_cell(f"# Only a comment.\n{PLUGIN}"), out=tmp_path)[1] == 0
    with pytest.raises(ValueError, match="code or parameters of Mine have changed"):
        run(2, from_cell(PLUGIN.replace(str(number), "99")), out=tmp_path)


@pytest.mark.parametrize(
    ("top", "inside"),
    [
        ("import aid", "arm = aid.arm()"),
        ("from aid import arm as chosen", "arm = chosen()"),
        ("", "from aid import arm; arm = arm()"),
    ],
)
def test_an_edit_to_an_imported_helper_is_noticed(tmp_path, monkeypatch, top, inside):
    source = f"""
{top}
from manyarms import Policy
class Mine(Policy):
    def select(self, step, rng):
        {inside}
        return arm
"""

    def run_with(arm):
        (tmp_path / "aid.py").write_text(f"def arm(): return {arm}")
        monkeypatch.syspath_prepend(tmp_path)
        try:
            return run(2, from_cell(source), out=tmp_path / "out")[1]
        finally:
            sys.modules.pop("aid", None)

    assert [run_with(1), run_with(1)] == [2, 0]
    with pytest.raises(ValueError, match="have changed"):
        run_with(200)


def test_a_study_that_failed_at_once_leaves_its_folder_free(tmp_path):
    with pytest.raises(ValueError, match="chose -1"):
        run(2, [Always(-1)], out=tmp_path)
    assert run(2, [Always(1)], out=tmp_path)[1] == 2


def test_a_study_killed_ten_times_equals_one_left_alone(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN.replace("range(20)", "[step.totals[0] > 0]"))
    (tmp_path / "study.toml").write_text(
        """
        rounds = 20
        replications = 200
        environment = "random-gaussian:n_arms=1000"
        policies = ["mine.py:Mine", "epsilon-greedy:1"]
        checkpoints = 2
        """
    )
    (tmp_path / "main.py").write_text(
        """
import sys, time
from manyarms.experiments import Study
def progress(done, total):
    time.sleep(0.002)
    if done > total * 0.95:
        time.sleep(60)  # never finish, however late the signal comes
    if done >= total * float(sys.argv[3]):
        print(flush=True)
Study.from_toml(sys.argv[1]).run(1, "python", out=sys.argv[2], progress=progress)
"""
    )
    path, out, rng = tmp_path / "study.toml", tmp_path / "out", random.Random(0)
    for share in sorted(rng.uniform(0, 0.9) for _ in range(10)):
        with script(tmp_path / "main.py", path, out, share) as process:
            assert process.stdout.readline(), process.stderr.read()
            time.sleep(rng.uniform(0, 0.02))
            process.kill()
            assert process.wait() == -signal.SIGKILL
    study, done = Study.from_toml(path), []
    resumed = study.run(
        1, "python", out=out, progress=lambda count, total: done.append(count / total)
    )
    assert 0.5 < done[0] < 1  # the first policy was kept whole, and the second in part
    assert bits(only(resumed)) == bits(only(load(out))) == bits(only(study.run(1, "python")))


def test_a_write_that_fails_loses_nothing(tmp_path):
    # A limit on the size of files fails a write half-way, as a full disk does.
    (tmp_path / "main.py").write_text(
        """
import resource, sys
import numpy as np
from manyarms import compare
from manyarms.environments import Bernoulli
from manyarms.policies import EpsilonGreedy
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
world = Bernoulli(np.linspace(0.1, 0.9, 1000))
compare(world, [EpsilonGreedy(1)], 5, 20, workers=1, engine="python", out=sys.argv[1])
"""
    )
    run(12, out=tmp_path / "out")
    before = files(tmp_path / "out" / "blocks")
    with script(tmp_path / "main.py", tmp_path / "out") as process:
        assert "0-9.npz" in process.communicate(timeout=60)[1].splitlines()[-1]
    assert files(tmp_path / "out" / "blocks") == before
    with pytest.warns(UserWarning, match="has 12 of 20 replications"):
        assert bits(only(load(tmp_path / "out"))) == bits(run(12)[0])
    comparison, played = run(20, out=tmp_path / "out")
    assert (played, bits(comparison)) == (8, bits(run(20)[0]))


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-99], lambda data: data[:900] + b"?" + data[901:]],
)
def test_a_damaged_block_is_played_again(tmp_path, damage):
    expected = bits(run(out=tmp_path)[0])
    block = tmp_path / "blocks" / "0-9.npz"
    block.write_bytes(damage(block.read_bytes()))
    comparison, played = run(out=tmp_path)
    assert (played, bits(comparison)) == (9, expected)


def test_a_folder_takes_one_run_at_a_time(tmp_path):
    def intrude(done, total):
        with pytest.raises(OSError, match="another run is using it"):
            run(out=tmp_path)

    first = compare(
        ARMS, [UCB1()], 5, 2, workers=1, engine="python", out=tmp_path, progress=intrude
    )
    assert bits(only(load(tmp_path))) == bits(first)


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 3}', "format 3: upgrade"), ("[1]", "not written by")]
)
def test_a_foreign_manifest_is_left_alone(tmp_path, text, message):
    (tmp_path / "study.json").write_text(text)
    for attempt in lambda: load(tmp_path), lambda: run(out=tmp_path):
        with pytest.raises(ValueError, match=message):
            attempt()
    assert (tmp_path / "study.json").read_text() == text


def test_format_1_still_opens_and_still_means_the_same():
    stored = load(SAMPLE)
    field = [grid(EpsilonGreedy, epsilon=[0, 0.5])]
    today = Study({"page": ARMS}, field, 30_000, 5, delay=2, checkpoints=3, title="Sample").run(
        1, "python"
    )
    assert str(stored) == str(today)
    assert bits(stored["page"]) == bits(today["page"])


def test_exports_are_tidy_and_labels_stay_text(tmp_path):
    field = {"=1+1": Always(0), 'a, "b"': grid(Always, arm=[0, 1])}
    results = Study(
        {"@home": Gaussian([-2, -1]), "dark": Secretive()}, field, 4, 3, checkpoints=2
    ).run(1, "python")
    frame = results.to_frame()
    assert len(frame) == 2 * 3 * 3
    rows = frame[(frame.environment == "@home") & (frame.policy == "=1+1")]
    assert rows.total_reward.tolist() == results["@home"]["=1+1"].total_reward.tolist()
    assert frame.regret.isna().tolist() == [False] * 9 + [True] * 9
    assert frame.policy_arm[3:9].tolist() == [0, 0, 0, 1, 1, 1]
    band = results.to_frame("curves").query("curve == 'reward'")
    assert ((band.low < band["mean"]) & (band["mean"] < band.high)).all()
    assert results["dark"].to_frame("traffic").share.tolist() == [1, 0] * 4 + [0, 1] * 2
    assert len(results.to_frame("curves")) == (3 + 1) * 3 * 2

    results.to_csv(tmp_path / "results.csv")
    saved = pd.read_csv(tmp_path / "results.csv")
    assert (saved.environment[0], saved.policy[0]) == ("'@home", "'=1+1")
    assert saved.policy[3] == 'a, "b"(arm=0)'
    with (tmp_path / "results.csv").open() as file:
        assert [float(row["total_reward"]) for row in csv.DictReader(file)] == list(
            frame.total_reward
        )


def test_no_flipped_bit_raises_or_changes_a_result(tmp_path):
    # Over 4 KB of numbers, so that a reader could stop short of an entry's checksum.
    run(70, environment=ARMS, rounds=2, out=tmp_path)
    block, store = tmp_path / "blocks" / "0-0.npz", Store(tmp_path)
    sound, expected = block.read_bytes(), attrs.asdict(store.read(0, 0))
    headers = [*range(200), *range(len(sound) - 700, len(sound))]
    for place, bit in itertools.product(headers[::2], (1, 8)):
        block.write_bytes(sound[:place] + bytes([sound[place] ^ bit]) + sound[place + 1 :])
        if found := store.read(0, 0):
            np.testing.assert_equal(attrs.asdict(found), expected)
    block.write_bytes(sound.replace(b"(70, 8)", b"(30, 8)"))
    assert store.read(0, 0) is None


@pytest.mark.parametrize("method", ["prepare", "reset"])
def test_a_data_file_that_a_plugin_reads_may_not_change(tmp_path, method):
    def read(self, step):
        self.arm = int(Path(self.file).read_text())

    policy = type("Reader", (Always,), {method: read, "file": str(tmp_path / "arm.txt")})()
    (tmp_path / "arm.txt").write_text("1")
    assert [run(count, [policy], out=tmp_path / "out")[1] for count in (2, 3)] == [2, 1]
    (tmp_path / "arm.txt").write_text("2")
    with pytest.raises(ValueError, match="Reader have changed, or the data that it reads"):
        run(4, [policy], out=tmp_path / "out")


def test_a_plugin_that_notes_the_time_still_resumes(tmp_path):
    class Timed(Always):
        def reset(self, step):
            self.began = time.perf_counter_ns()

    assert [run(count, [Timed()], out=tmp_path)[1] for count in (2, 3)] == [2, 1]


def test_format_1_is_loaded_but_never_added_to(tmp_path):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    before = files(tmp_path)
    with pytest.raises(ValueError, match="an earlier release wrote them"):
        run(out=tmp_path)
    assert files(tmp_path) == before
    outcome = load(tmp_path)["page"]["EpsilonGreedy(epsilon=0)"]
    assert (outcome.arm_pulls, outcome.regrets, outcome.recommended) == (None, None, None)


def test_format_2_still_opens_and_still_means_the_same():
    measures = {"first": lambda result: result.pulls[0]}
    study = Study({"page": ARMS}, [Stopper()], [10, 15], 3, measures=measures, checkpoints="log")
    stored, today = load(SAMPLE.with_name("format_2")), study.run(1, "python")
    assert str(stored) == str(today)
    for kind in "replications", "curves", "traffic", "arms":
        pd.testing.assert_frame_equal(stored.to_frame(kind), today.to_frame(kind))


def test_the_manifest_is_synced_before_it_takes_its_name(tmp_path, monkeypatch):
    synced, sync = [], os.fsync

    def watch(descriptor):
        synced.append((os.fstat(descriptor).st_size, (tmp_path / "study.json").exists()))
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", watch)
    run(2, out=tmp_path)
    assert synced[0] == ((tmp_path / "study.json").stat().st_size, False)
