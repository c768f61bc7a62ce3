"""Code that the translator drops, moves or shares. None of that may show."""

import dataclasses
from itertools import accumulate

import pytest

from manyarms import NotCompilable, Policy, Runner, compare
from manyarms.engine.history import History
from manyarms.environments import Bernoulli

ARMS = Bernoulli([0.2, 0.5, 0.8])


class Awkward(Policy):
    def __init__(self):
        self.short, self.long, self.order = [1, 2], [1, 2, 3, 4], [0, 1, 2]
        self.seen, self.last = [], 0.0

    def ends_in_raise(self, rng):
        self.last = rng.random()
        for arm in range(3):
            if self.last < (arm + 1) / 3:
                return arm
        raise AssertionError

    def loops_that_begin_together(self, turns):
        at = count = turns
        while True:
            while at < len(self.short):
                at, count = at + 1, count + 1
            self.short, self.long, at, turns = self.long, self.short, 0, turns + 1
            if turns > 2:
                return count

    def key_that_reads_its_list(self):
        self.order.sort(key=lambda arm: abs(arm - len(self.order)))
        return self.order[0]

    def sums_of_a_changing_list(self):
        weights = [1, 1, 1]
        for total in accumulate(weights):
            weights[-1] = total
        return weights[-1]

    def select(self, step, rng):
        self.seen.append(self.loops_that_begin_together(step.t % 2))
        self.seen.append(self.key_that_reads_its_list())
        self.seen.append(self.sums_of_a_changing_list())
        return self.ends_in_raise(rng)


def test_awkward_control_flow_compiles_and_agrees():
    compiled, interpreted = (
        Runner(ARMS, Awkward()).run(50, engine=engine) for engine in ("compiled", "python")
    )
    assert compiled == interpreted
    assert vars(compiled.policy) == vars(interpreted.policy)


def test_an_iterator_from_one_loop_is_not_restarted_by_another():
    class Leftover(Policy):
        def select(self, step, rng):
            while True:
                arms = (arm for arm in range(3))
                if rng.random() < 0.5:
                    break
            return sum(next(arms) for _ in range(2))

    with pytest.raises(NotCompilable, match="an iterator"):
        Runner(ARMS, Leftover()).run(10, engine="compiled")


@dataclasses.dataclass
class Favourite:
    arm: int


class Handles(Policy):
    def select(self, step, rng):
        if step.t == 0:
            self.one = self.same = Favourite(0)
        try:
            1 / (step.t - 9000)
        except ZeroDivisionError:
            self.one.arm = 2
        return self.same.arm


def test_a_handler_can_change_what_no_other_code_changes(monkeypatch):
    monkeypatch.setattr(History, "affords", lambda *_: True)  # so that "auto" compiles at once
    runner = Runner(ARMS, Handles())
    assert runner.run(10_000, engine="auto") == runner.run(10_000, engine="python")


def test_a_class_that_has_its_own_way_to_be_copied_is_left_to_it():
    class Forgetful(Policy):
        def prepare(self, step):
            self.arm = 2

        def __getstate__(self):
            return {"arm": 0}

        def select(self, step, rng):
            return self.arm

    with pytest.raises(NotCompilable, match="copying a Forgetful"):
        compare(ARMS, [Forgetful()], 10, replications=2, engine="compiled")


def test_del_is_not_taken_for_the_pop_of_another_class():
    class Stack(Policy):
        def pop(self, at):
            return at

        def select(self, step, rng):
            del self[0]

    with pytest.raises((AttributeError, TypeError)):
        Runner(ARMS, Stack()).run(10, engine="compiled")
