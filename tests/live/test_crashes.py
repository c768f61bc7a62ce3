"""A learner without a store, when its process dies or its disk fills."""

import csv
import os
import shutil
import signal
import stat
from pathlib import Path
from threading import Event, Thread, Timer

import pytest
from serving import in_forks, serve

from manyarms import Learner, Policy
from manyarms.policies import UCB1, EpsilonGreedy, Exp3, Thompson, Uniform

ARMS = ["a", "b", "c"]
SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def logged(name="log.csv"):
    with open(name, newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert {len(row) for row in rows} <= {len(header)}
    return [(row[4], float(row[2])) for row in rows]


def totals(learner):
    return [sum(column) for column in zip(*learner.counts().values(), strict=True)]


@pytest.mark.parametrize("rotated", [False, True])
def test_a_crash_forgets_neither_successes_nor_the_visitors_who_left(rotated):
    learner = Learner(Uniform(), ARMS, log="log.csv")
    decisions = [learner.choose() for _ in range(40)]
    learner.save("state.json")
    decisions += [learner.choose() for _ in range(60)]
    for decision in decisions[::20]:
        learner.record(decision.id, 1)
    if rotated:
        os.rename("log.csv", "old.csv")
    for _ in range(2):  # the second time, after the expiry
        restarted = Learner.load("state.json", Uniform(), log="log.csv")
        restarted.expire(0)
        assert totals(restarted) == [100, 5]
    rows = logged() + (logged("old.csv") if rotated else [])
    assert sorted(rows) == sorted((each.id, t % 20 == 0) for t, each in enumerate(decisions))


@pytest.mark.parametrize("policy", [Exp3(0.1), EpsilonGreedy(0.5)], ids=repr)
def test_a_restarted_learner_goes_on_exactly_as_it_would_have(policy, clock):
    learner, waiting = Learner(policy, ARMS, seed=0, window=60, floor=0.1, log="log.csv"), []
    learner.save("state.json")
    serve(learner, range(20), waiting)
    with pytest.raises(ValueError, match="not one of the arms"):
        learner.pause_arm("z")
    learner.pause_arm("a")
    clock.now += 60
    known = learner.choose(visitor="u", available=["a", "c"])
    learner.record(known.id, 1)
    shutil.copytree(".", "copy")
    restarted = Learner.load("copy/state.json", policy, log="copy/log.csv")
    clock.now += 60
    assert restarted.choose(visitor="u") == known
    assert serve(restarted, range(40), []) == serve(learner, range(40), [])
    assert restarted.counts() == learner.counts()


def test_the_journal_keeps_two_saves_and_no_more():
    learner = Learner(UCB1(), ["a"], log="log.csv")
    os.chmod("log.csv", 0o600)
    for number in range(9):
        learner.save(f"{number}.json")
        learner.record(learner.choose().id, 1)
    assert len(Path("log.csv.journal").read_text().splitlines()) == 6
    assert stat.S_IMODE(os.stat("log.csv.journal").st_mode) == 0o600
    loaded = [totals(Learner.load(f"{n}.json", UCB1(), log="log.csv"))[0] for n in (2, 7, 8)]
    assert loaded == [2, 9, 9]


@pytest.mark.parametrize("name", ["a", 'two\nlines, "quoted"'])
def test_a_log_that_was_cut_anywhere_in_its_last_row_is_made_whole(name):
    learner = Learner(Uniform(), [name], log="log.csv")
    learner.save("state.json")
    decisions = [learner.choose() for _ in range(12)]
    for decision in decisions[:-1]:
        learner.record(decision.id, 1)
    before = os.path.getsize("log.csv")
    learner.record(decisions[-1].id, 0)
    whole = Path("log.csv").read_bytes()
    for size in range(before, len(whole)):
        Path("log.csv").write_bytes(whole[:size])
        assert totals(Learner.load("state.json", Uniform(), log="log.csv")) == [12, 11]
        assert Path("log.csv").read_bytes() == whole, size


@pytest.mark.parametrize(("cut", "kept"), [(2, True), (5, False), (40, False)])
def test_no_row_is_glued_to_one_that_was_cut_while_the_learner_ran(cut, kept):
    learner = Learner(Uniform(), ARMS, log="log.csv")
    first, second = learner.choose(), learner.choose()
    learner.record(first.id, 1)
    os.truncate("log.csv", os.path.getsize("log.csv") - cut)
    learner.record(second.id, 0)
    assert logged() == [(first.id, 1), (second.id, 0)][not kept :]


def test_half_a_line_of_the_journal_is_an_event_that_never_happened():
    learner = Learner(UCB1(), ["a"], log="log.csv")
    learner.save("state.json")
    learner.choose(), learner.choose()
    os.truncate("log.csv.journal", os.path.getsize("log.csv.journal") - 5)
    Learner.load("state.json", UCB1(), log="log.csv").choose()
    assert Learner.load("state.json", UCB1(), log="log.csv").pending == 2


def test_a_full_disk_leaves_no_part_of_a_row(monkeypatch):
    def write_half(descriptor, data, write=os.write):
        write(descriptor, data[:9])
        raise OSError(28, "No space left on device")

    learner = Learner(UCB1(), ["a"], log="log.csv")
    decision, before = learner.choose(), Path("log.csv").read_bytes()
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "write", write_half)
        learner.record(decision.id, 1)
    assert (Path("log.csv").read_bytes(), learner.pending) == (before, 1)


def test_a_choice_that_the_journal_cannot_take_is_not_made():
    learner = Learner(UCB1(), ["a"], log="log.csv")
    learner.save("state.json")
    os.remove("log.csv.journal")
    os.mkdir("log.csv.journal")
    with pytest.raises(OSError, match="journal"):
        learner.choose()
    assert learner.pending == 0


def test_a_version_1_id_that_was_cut_short_rewards_no_other_decision():
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
    with open("log-1.csv", "a") as log:  # of round 390, say; round 39 is open
        log.write("2030-01-01T00:00:00.000000+00:00,a,1.0,0.25,2d289924-39,1\n")
    assert Learner.load("log-1.json", EpsilonGreedy(0.5), log="log-1.csv").pending == 2


def test_a_reward_that_the_policy_refused_is_in_neither_file():
    class Fussy(Uniform):
        def update(self, step, feedback):
            raise ArithmeticError

    learner = Learner(Fussy(), ["a"], log="log.csv")
    learner.save("state.json")
    with pytest.raises(ArithmeticError):
        learner.record(learner.choose().id, 1)
    assert (logged(), Learner.load("state.json", Fussy(), log="log.csv").pending) == ([], 1)


def test_forks_share_one_log_with_one_header():
    learner = Learner(Uniform(), ARMS, log="log.csv")
    in_forks(3, lambda _: [learner.record(learner.choose().id, 1) for _ in range(100)])
    assert len(set(logged())) == 300


def test_a_fork_waits_for_a_thread_that_is_choosing():
    entered, allowed = Event(), Event()

    class Slow(Policy):
        def select(self, step, rng):
            entered.set()
            allowed.wait()
            return 0

    learner = Learner(Slow(), ARMS)
    Thread(target=learner.choose).start()
    entered.wait()
    Timer(0.05, allowed.set).start()

    def work(_):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(20)  # in place of a deadlock
        return learner.pending

    assert in_forks(1, work) == [1]


def test_a_save_is_on_disk_before_it_takes_the_place_of_the_old_one(monkeypatch):
    def fsync(descriptor):
        found = os.fstat(descriptor)
        synced.append((stat.S_ISDIR(found.st_mode) or found.st_size, os.path.exists("state.json")))

    synced = []
    monkeypatch.setattr(os, "fsync", fsync)
    Learner(UCB1(), ARMS).save("state.json")
    assert synced == [(os.path.getsize("state.json"), False), (True, True)]


def test_a_save_keeps_permissions_and_links():
    learner = Learner(UCB1(), ARMS)
    os.mkdir("data")
    os.symlink("data/real.json", "state.json")
    learner.save("state.json")
    for mode in 0o600, 0o664:
        os.chmod("data/real.json", mode)
        learner.choose()
        learner.save("state.json")
        assert stat.S_IMODE(os.stat("data/real.json").st_mode) == mode
    assert os.path.islink("state.json")
    assert Learner.load("data/real.json", UCB1()).pending == 2


def test_a_save_that_was_killed_leaves_the_old_file_and_its_draft_is_swept_up():
    learner = Learner(UCB1(), ARMS)
    learner.save("state[1].json")
    learner.choose()
    Path(".state[1].json.notes").touch()
    if not (pid := os.fork()):
        os.fsync = lambda _: os._exit(0)
        learner.save("state[1].json")
        os._exit(1)
    os.waitpid(pid, 0)
    assert (len(os.listdir()), Learner.load("state[1].json", UCB1()).pending) == (3, 0)
    learner.save("state[1].json")
    assert sorted(os.listdir()) == [".state[1].json.notes", "state[1].json"]


def test_the_stored_sample_of_a_version_1_log_still_resumes():
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
    learner = Learner.load("log-1.json", EpsilonGreedy(0.5), log="log-1.csv")
    assert (learner.counts(), learner.pending) == ({"a": (11, 2.0), "=b, new": (27, 14.0)}, 2)
    learner.record(learner.choose([0.5]).id, 1)
    restarted = Learner.load("log-1.json", EpsilonGreedy(0.5), log="log-1.csv")
    assert (restarted.expire(0), totals(restarted)) == (2, [41, 17])
    assert len(dict(logged("log-1.csv"))) == len(logged("log-1.csv")) == 41


def test_the_stored_sample_of_version_2_still_resumes(clock):
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
    learner = Learner.load("log-2.json", Thompson(), log="log-2.csv")
    assert (learner.arms, learner.paused) == (("a", "b", "c"), ("a",))
    assert learner.choose(visitor="last").id.startswith("3-")
    clock.now += 120
    assert totals(learner) == [4, 3]
    assert [reward for _, reward in logged("log-2.csv")] == [1, 1, 0, 1]
