"""A promise holds until a method of the class that made it is overridden."""

import attrs
import pytest

from manyarms import Environment, Runner
from manyarms.core.plugins import promises
from manyarms.environments import Bernoulli
from manyarms.policies import UCB1, Thompson


class Swap(Environment):
    def advance(self, t, rng):
        if t == 500:
            self.rates.reverse()


class MixedInFirst(Swap, Bernoulli):
    pass


class MixedInLast(Bernoulli, Swap):
    pass


@pytest.mark.parametrize("cls", [MixedInFirst, MixedInLast])
def test_regret_follows_means_that_a_mix_in_moves(cls):
    result = Runner(cls([0.1, 0.9]), UCB1()).run(1000, engine="python", record=True)
    wrong = sum(turn.arm == (turn.t >= 500) for turn in result.trace)
    assert result.regret == pytest.approx(0.8 * wrong)


def test_new_methods_fields_and_defaults_keep_a_promise():
    @attrs.define
    class Labelled(Thompson):
        alpha: float = 3.0
        colour: str = "red"

        def label(self):
            return self.colour

    assert promises(Labelled(), "counts_only")


@pytest.mark.parametrize(
    "members",
    [
        {"select": lambda self, step, rng: 0},
        {"select": classmethod(lambda cls, step, rng: 0)},
        {"update": staticmethod(lambda step, feedback: None)},
        {"probabilities": None},
        {"alpha": property(lambda self: 1.0, lambda self, value: None)},
    ],
)
def test_an_override_ends_a_promise_until_it_is_made_again(members):
    assert not promises(type("Own", (Thompson,), members)(), "counts_only")
    assert promises(type("Own", (Thompson,), members | {"counts_only": True})(), "counts_only")


def test_an_override_on_the_instance_ends_a_promise():
    arms = Bernoulli([0.5])
    arms.advance = lambda t, rng: None
    assert not promises(arms, "stationary")


def test_a_mix_in_promises_for_the_class_that_takes_it_in_and_no_further():
    class Steady:
        stationary = True

    class Promising(Steady, MixedInLast):
        pass

    class Later(Promising):
        def advance(self, t, rng):
            pass

    assert promises(Promising([0.5]), "stationary")
    assert not promises(Later([0.5]), "stationary")
