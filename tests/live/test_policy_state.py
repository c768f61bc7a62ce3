"""Whatever a policy holds comes back as it was, from a file and from a store."""

import ctypes
import enum
import random
import sys
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple

import numpy as np
import pytest
from serving import built_ins, in_forks, query, serve, setting

from manyarms import Learner, Policy
from manyarms.engine import constant
from manyarms.policies import KLUCB, Restarting, Uniform

pytestmark = pytest.mark.filterwarnings("ignore:the matrix subclass")

Visit = namedtuple("Visit", "arm reward")


class Record:
    def __init__(self):
        self.count = 0


class Packrat(Policy):
    """Each thing that it holds sways its choices."""

    def __init__(self):
        self.own = random.Random(1)

    def reset(self, step):
        self.modern, self.legacy = np.random.default_rng(2), np.random.RandomState(3)
        self.other = np.random.Generator(np.random.Philox(4))
        self.sums = defaultdict(lambda: np.zeros(step.n_arms))
        self.streaks, self.lists = defaultdict(lambda: 1), defaultdict(list)
        self.tally, self.order, self.met = Counter(), OrderedDict(), set()
        self.recent, self.records, self.squash = deque(maxlen=2), {}, np.tanh
        self.long, self.wide = [0.1] * 15 + [-np.inf], np.zeros((4, 5), np.float32)
        self.alias = self.long
        self.rng, self.unused = None, (random.SystemRandom(), frozenset("ab"), np)

    def update(self, step, feedback):
        arm, reward = visit = Visit(feedback.arm, feedback.reward)
        self.sums[reward][arm] += self.rng.random()
        self.streaks[arm] += 1
        self.long[arm] += self.rng.random()
        self.wide[arm, 1] += self.rng.random()
        self.lists[arm].append(reward)
        self.tally.update([arm])
        self.order[arm] = reward
        self.order.move_to_end(arm)
        self.met ^= {visit}
        self.recent.append(visit)
        self.records.setdefault(arm, Record()).count += 1

    def select(self, step, rng):
        self.rng = rng
        draws = self.own.gauss(0, 1), self.modern.normal(), self.legacy.randn(), self.other.random()
        score = sum(draws) + self.squash(self.sums[1.0].sum()) + self.streaks[0] + self.tally[1]
        score += len(self.lists[2]) + next(iter(self.order), 0) + len(self.met)
        score += sum(visit.reward for visit in self.recent) + self.records.get(0, Record()).count
        score += max(self.alias) + float(self.wide[1, 1])
        return int(1000 * score) % step.n_arms


class Phase(enum.Enum):
    ODD, EVEN = 1, 2


class Tabulator(Policy):
    """Writes to parts of its arrays, and reads the wholes."""

    def reset(self, step):
        self.phase, self.arms = Phase.ODD, range(step.n_arms)
        table = np.ones((2, step.n_arms))
        self.wins, self.backwards, self.table = table[0], table[1, ::-1], table
        self.columns = np.ones((2, step.n_arms), order="F")
        self.seen, self.square = self.columns[1], np.array([[1, 2], [3, 4]]).view(np.matrix)
        self.doubled = self.square + self.square

    def update(self, step, feedback):
        self.wins[feedback.arm] += feedback.reward
        self.backwards[feedback.arm] += 1
        self.seen[feedback.arm] += 0.37
        self.phase = Phase.EVEN if self.phase is Phase.ODD else Phase.ODD

    def select(self, step, rng):
        score = self.table[0] @ self.table[1] + self.columns.prod() + self.phase.value
        return self.arms[
            int(score + (self.square * self.square + self.doubled * self.doubled)[0, 0])
            % step.n_arms
        ]


def test_an_arm_is_not_added_where_that_would_part_a_view_from_its_array():
    with pytest.raises(ValueError, match=r"Tabulator cannot take another arm: .* share their mem"):
        Learner(Tabulator(), list("abc")).add_arm("d")


TABLE = np.zeros((5000, 2))


def test_a_row_of_a_large_table_is_stored_without_the_table(tmp_path):
    class Reader(Uniform):
        def reset(self, step):
            self.row, self.fixed = TABLE[7], constant([1.0, 2.0])

    Learner(Reader(), ["a"]).save(tmp_path / "state.json")
    assert (tmp_path / "state.json").stat().st_size < TABLE.nbytes / 4


def test_an_array_with_more_than_its_numbers_is_refused():
    with pytest.raises(ValueError, match="it holds a MaskedArray"):
        Learner(Gambler(np.ma.array([1, 2], mask=[0, 1])), list("abc"))


POLICIES = [*built_ins(), Packrat(), Tabulator(), Restarting(KLUCB(), threshold=1.0)]


class Restarted:
    """Serves each call from a learner that knows only what the store holds."""

    def __init__(self, policy, **options):
        self.workers, self.calls = [Learner(policy, **options) for _ in range(2)], 0
        self.start = lambda: Learner(policy, **options)

    def __getattr__(self, method):
        self.calls += 1
        if self.calls % 25 == 0:
            self.workers[0] = self.start()
        return getattr(self.workers[self.calls % 3 % 2], method)


def assert_store_plays_as_memory(policy, store):
    options = setting(policy) | {"seed": 3}
    learners = Learner(policy, **options), Restarted(policy, store=store, **options)
    shown = [
        [arm for arm, _ in serve(one, range(30), [], options["n_features"])] for one in learners
    ]
    assert shown[0] == shown[1]
    assert learners[0].counts() == learners[1].counts()


@pytest.mark.parametrize("policy", POLICIES, ids=lambda each: type(each).__name__)
def test_workers_that_take_turns_make_the_choices_of_one_learner(policy, on_sqlite):
    assert_store_plays_as_memory(policy, on_sqlite)


def test_so_they_do_on_postgresql(on_postgresql):
    assert_store_plays_as_memory(Packrat(), on_postgresql)


def test_a_saved_file_holds_the_same(tmp_path):
    straight, waiting = Learner(Packrat(), list("abc"), seed=0), []
    serve(straight, range(20), waiting)
    straight.save(tmp_path / "state.json")
    resumed = Learner.load(tmp_path / "state.json", Packrat())
    assert serve(resumed, range(20, 60), [*waiting]) == serve(straight, range(20, 60), waiting)


class Gambler(Policy):
    def __init__(self, generator):
        self.generator = generator

    def select(self, step, rng):
        return int(self.generator.random() * step.n_arms)


class Global(Policy):
    def select(self, step, rng):
        return np.random.randint(step.n_arms)


def test_workers_need_not_build_their_generators_alike(on_sqlite):
    one, other = (Learner(Gambler(random.Random()), ["a"], store=on_sqlite) for _ in range(2))
    other.record(one.choose().id, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports such a fork")
def test_a_fork_that_python_is_not_told_of_is_noticed_too(anywhere, monkeypatch):
    learner = Learner(Uniform(), list("abc"), store=anywhere)
    monkeypatch.setattr("os.fork", ctypes.PyDLL(None).fork)  # as uWSGI does
    one, other = in_forks(2, lambda _: [learner.choose().arm for _ in range(40)])
    assert one != other


def test_forks_take_turns_with_a_generator_that_is_stored(on_sqlite):
    learner = Learner(Gambler(random.Random(0)), list("abc"), store=on_sqlite)
    in_forks(2, lambda _: [learner.choose().id for _ in range(15)])
    alone = random.Random(0)
    shown = query(on_sqlite, "SELECT arm FROM manyarms_decisions ORDER BY round")
    assert shown == [("abc"[int(alone.random() * 3)],) for _ in range(30)]


GENERATORS = random.Random(0), np.random.default_rng(0), np.random.RandomState(0)


@pytest.mark.parametrize("policy", [Uniform(), Global(), *map(Gambler, GENERATORS)])
def test_a_fork_repeats_no_id_and_no_draw(policy):
    def work(_):
        decisions = [learner.choose() for _ in range(40)]
        return [each.id for each in decisions], [each.arm for each in decisions]

    learner = Learner(policy, list("abc"), seed=0)
    learner.choose()
    ids, arms = zip(*in_forks(2, work), work(None), strict=True)
    assert len({id for each in ids for id in each}) == 120
    assert len(set(map(tuple, arms))) == 3
    with pytest.raises(ValueError, match=r"did not make it; .* store="):
        learner.record(ids[0][0], 1)


@pytest.mark.parametrize("module", [random, np.random], ids=["random", "numpy"])
def test_a_policy_may_keep_a_module_as_its_generator(module, on_sqlite):
    learner = Learner(Gambler(module), list("ab"), store=on_sqlite)
    learner.add_arm("c")
    assert {learner.choose().arm for _ in range(60)} == set("abc")
