"""Runs that would never end, or never fit in memory, are refused in one sentence."""

import itertools

import pytest

from manyarms import Policy, Runner
from manyarms.core import ledger
from manyarms.environments import (
    Abrupt,
    Bernoulli,
    Linear,
    RandomBernoulli,
    RewardTable,
    Seasonal,
    SharedLinear,
)

COINS = Bernoulli([0.3, 0.5])


class First(Policy):
    def select(self, step, rng):
        return step.available_arms()[0]


class Patient(First):
    def finished(self, step):
        return False


@pytest.mark.parametrize(
    ("attempt", "clue"),
    [
        (lambda: Runner(COINS, First()).run(10**9, record=True), "at most 5,000,000 pulls"),
        (lambda: Runner(COINS, First(), slate=2).run(3 * 10**6, record=True), "5,000,000 pulls"),
        (lambda: Runner(Linear(2, 996), First()).run(10**5, record=True), "at most 20,000 pulls"),
        (lambda: Runner(COINS, First(), batch=10**8).run(10**9), "smaller batch"),
        (lambda: Runner(COINS, First(), delay=10**8).run(10**9), "shorter delay"),
        (lambda: Runner(COINS, First(), 3 * 10**6, slate=2).set_up(10**9), "smaller batch"),
        (lambda: Runner(COINS, First(), delay=lambda rng: 10**9).run(10**10), "5,000,000 batches"),
        (lambda: Runner(RandomBernoulli(10**5), First(), slate=10**4).run(1), "slate times"),
        (lambda: Bernoulli(range(10**12)), "at most 100,000 arms, not 1,000,000,000,000"),
        (lambda: Bernoulli(itertools.repeat(0.5)), "at most 100,000 arms"),
        (lambda: Abrupt([[0.5]], range(1, 10**12)), "number of changes"),
        (lambda: Seasonal([0.5] * 10**4, factors=[1] * 10**4), "arms times days"),
        (lambda: Linear(10**5, 10**3), "n_arms times n_features"),
        (lambda: SharedLinear(10**5, 10**3), "n_arms times n_features"),
    ],
)
def test_too_much_is_refused_at_once(attempt, clue):
    with pytest.raises(ValueError, match=clue):
        attempt()


def test_a_huge_number_that_costs_nothing_is_no_fault():
    assert Runner(COINS, First(), batch=10**8).run(100).undelivered == 100
    assert Runner(COINS, First(), delay=10**8).run(100).undelivered == 100
    assert len(Runner(RewardTable([[1], [0]]), First()).run(10**9, record=True).trace) == 2


def test_a_run_that_might_have_ended_early_stops_when_it_is_full(monkeypatch):
    monkeypatch.setattr(ledger, "MAX_KEPT", 50)
    assert len(Runner(COINS, Patient()).run(50, record=True).trace) == 50
    with pytest.raises(ValueError, match="at most 50 pulls"):
        Runner(COINS, Patient()).run(51, record=True)
    assert Runner(COINS, Patient(), batch=50).run(200).undelivered == 0
    with pytest.raises(ValueError, match="at most 50 rewards"):
        Runner(COINS, Patient(), batch=51).run(200)


class Mortal(Bernoulli):
    """Arm 0 dies in round 100."""

    t = 0

    def advance(self, t, rng):
        self.t = t

    def accepts(self, arm, rng):
        return arm == 1 or self.t < 100


class Stubborn(Policy):
    def select(self, step, rng):
        return 0


def test_endless_rejection_is_an_error():
    with pytest.raises(ValueError, match=r"round 100 over 250,000 times .* available"):
        Runner(Mortal([0.9, 0.1]), Stubborn()).run(200)


def test_only_rejections_in_a_row_count_against_the_environments_own_limit():
    class Choosy(Bernoulli):
        """Accepts every fifth offer."""

        max_rejections = 4
        offers = 0

        def accepts(self, arm, rng):
            self.offers += 1
            return self.offers % 5 == 0

    environment = Choosy([0.5])
    assert Runner(environment, Stubborn()).run(20).rounds == 20
    environment.max_rejections = 3
    with pytest.raises(ValueError, match="over 3 times in a row"):
        Runner(environment, Stubborn()).run(20)
