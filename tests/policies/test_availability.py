"""Absent arms and slates: a built-in chooses among the arms that are there, or is refused."""

from collections import Counter

import numpy as np
import pytest
from policies.playing import CATALOGUE, Game, problem_for

from manyarms import IndexPolicy, RandomizedPolicy, Runner, policies
from manyarms.core import probabilities_of, provides
from manyarms.environments import Bernoulli, Sleeping

REFUSED = [
    policies.BayesOptimal,
    policies.LUCB,
    policies.SequentialHalving,
    policies.SuccessiveElimination,
    policies.TrackAndStop,
]
ABLE = [cls for cls in CATALOGUE if cls not in REFUSED]
PLAIN = [cls for cls in ABLE if type(problem_for(cls())) is Bernoulli]


@pytest.mark.parametrize("cls", REFUSED)
def test_a_policy_that_needs_every_arm_is_refused_by_name(cls):
    with pytest.raises(ValueError, match=f"{cls.__name__} needs every arm"):
        Runner(Sleeping([0.2, 0.8]), cls()).run(100)


@pytest.mark.parametrize("cls", ABLE)
@pytest.mark.parametrize("options", [{}, {"slate": 2, "delay": 3}], ids=["one", "late slates"])
def test_it_never_chooses_an_absent_arm_or_gives_one_a_chance(cls, options):
    base = problem_for(cls(), [0.2, 0.8, 0.5, 0.4])

    class Rota(type(base)):
        def advance(self, t, rng):
            super().advance(t, rng)
            self.t = t

        def available(self, arm):  # arm 3 never comes, and in one round of five only arm 0 does
            return arm == 0 if self.t % 5 == 0 else arm not in (3, self.t % 4)

    base.__class__ = type("Rota", (Rota,), {"__slots__": ()})
    chances = provides(cls(), "probabilities")
    result = Runner(base, cls(), **options).run(
        40, engine="python", record=True, probabilities=chances
    )
    assert result.pulls[3] == 0
    assert not chances or all(0 < turn.probability <= 1 + 1e-9 for turn in result.trace)


@pytest.mark.parametrize("cls", PLAIN)
def test_its_chances_among_available_arms_are_those_of_its_choices(cls):
    game = Game(cls(), [0] * 5)
    for arm, reward in [(0, 1), (1, 0), (2, 1), (3, 1), (0, 0), (1, 1), (2, 1), (3, 0), (1, 0)]:
        game.tell(arm, float(reward), 0.25)
    game.step.restricted = True
    game.step.offer(2, False)  # the best arm
    game.step.offer(4, False)  # and the untried one
    chances = np.array(probabilities_of(game.policy, game.step))
    counts = Counter(game.select() for _ in range(300))
    shares = np.array([counts[arm] for arm in range(5)]) / 300
    assert chances.sum() == pytest.approx(1)
    assert (abs(shares - chances) <= 4 * np.sqrt(chances * (1 - chances) / 300) + 1e-9).all()


@pytest.mark.parametrize(
    "cls",
    [cls for cls in PLAIN if cls is not policies.Uniform and "TopTwo" not in cls.__name__],
)
def test_it_learns_when_a_good_and_a_bad_arm_are_seldom_there(cls):
    arms = Sleeping([0.05, 0.5, 0.95, 0.2], awake=[0.15, 1.0, 0.15, 0.0])
    policy = cls(10) if cls is policies.ExploreThenCommit else cls()
    rounds = 300 if cls is policies.IDS else 2500

    def regret(player):
        return Runner(arms, player).run(rounds, engine="python", replication=0).regret

    assert regret(policy) < 0.65 * regret(policies.Uniform())


def test_family_bases_honour_absent_arms_for_a_policy_written_for_all():
    class Hopeless(IndexPolicy):
        def index(self, step, arm):
            return 1.0 if arm == 0 else -np.inf

    class Lopsided(RandomizedPolicy):
        def probabilities(self, step):
            return [0.6, 0.1, 0.3]

    arms = Sleeping([0.5] * 3, awake=[0, 1, 1])
    assert Runner(arms, Hopeless()).run(1000).pulls == pytest.approx([0, 500, 500], abs=60)
    assert Runner(arms, Lopsided()).run(1000).pulls == pytest.approx([0, 250, 750], abs=55)


def test_a_restart_in_the_middle_of_a_slate_leaves_nothing_pending():
    class Watching(policies.Uniform):
        def select(self, step, rng):
            assert not any(step.pending)
            return super().select(step, rng)

    jumpy = policies.Restarting(Watching(), threshold=1)
    assert Runner(Bernoulli([0.5] * 3), jumpy, slate=3).run(100).policy.restarts > 5
