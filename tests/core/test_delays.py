"""Batches and delays, against a naive account of when each reward arrives."""

from collections import Counter
from random import Random

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from manyarms import GeometricDelay, Needs, RandomizedPolicy, Runner, UniformDelay
from manyarms.environments import Bernoulli
from manyarms.policies import UCB1, EpsilonGreedy, Thompson

RATES = [0.2, 0.8]


def chance_of_first(totals, pending):
    return (1 + totals[0] + pending[1]) / (2 + totals[0] + totals[1] + pending[0] + pending[1])


@attrs.define
class Diarist(RandomizedPolicy):
    """Reacts to every count, and writes down what it hears and when."""

    needs = Needs(probability=True)

    diary: list = attrs.Factory(list)

    def probabilities(self, step):
        first = chance_of_first(step.totals, step.pending)
        return [first, 1 - first]

    def update(self, step, feedback):
        arm, reward, chance = feedback.arm, feedback.reward, feedback.probability
        self.diary.append([feedback.t, arm, reward, chance, step.t, step.pulls[arm]])


def naive(rounds, batch, delay, seed):
    """Keeps all waiting rewards in one list, and looks through it after every batch."""
    rng, waiting, diary, pulls, totals = Random(seed), [], [], [0, 0], [0, 0]
    for t in range(rounds):
        first = chance_of_first(totals, Counter(arm for _, _, arm, _, _ in waiting))
        arm = 0 if rng.random() < first else 1
        reward = int(rng.random() < RATES[arm])
        wait = delay(rng) if callable(delay) else delay
        waiting.append((t + wait, t, arm, reward, 1 - first if arm else first))
        if (t + 1) % batch == 0:
            for ready, chosen, arm, reward, chance in waiting:
                if ready <= t:
                    pulls[arm] += 1
                    totals[arm] += reward
                    diary.append([chosen, arm, reward, chance, t + 1, pulls[arm]])
            waiting = [letter for letter in waiting if letter[0] > t]
    return diary, len(waiting)


@pytest.mark.parametrize("engine", ["python", "compiled"])
@pytest.mark.parametrize(
    "delays",
    [
        st.integers(1, 200),
        st.builds(GeometricDelay, st.floats(0, 60)),
        st.builds(UniformDelay, st.integers(0, 5), st.integers(5, 90)),
    ],
    ids=["fixed", "geometric", "uniform"],
)
@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(data=st.data(), rounds=st.integers(0, 200), batch=st.integers(1, 30), seed=st.integers())
def test_feedback_arrives_when_due_with_the_probability_of_its_choice(
    engine, delays, data, rounds, batch, seed
):
    delay = data.draw(delays)
    result = Runner(Bernoulli(RATES), Diarist(), batch, delay).run(rounds, seed, engine)
    assert (result.policy.diary, result.undelivered) == naive(rounds, batch, delay, seed)
    assert sum(result.pulls) == rounds
    assert result.regret == pytest.approx(0.6 * result.pulls[0])


@pytest.mark.parametrize("batch", [1, 7])
def test_batches_without_delay(batch):
    result = Runner(Bernoulli(RATES), Diarist(), batch).run(100, 4)
    assert (result.policy.diary, result.undelivered) == naive(100, batch, 0, 4)


def test_a_delay_longer_than_the_run_teaches_nothing():
    result = Runner(Bernoulli([1, 1]), Diarist(), delay=10**12).run(50)
    assert (result.policy.diary, result.undelivered, result.total_reward) == ([], 50, 50)


@pytest.mark.parametrize("policy", [EpsilonGreedy(0), UCB1(), Thompson()])
@pytest.mark.parametrize("lateness", [{"delay": 1000}, {"batch": 1000}])
def test_choices_before_any_feedback_are_spread_evenly(policy, lateness):
    pulls = Runner(Bernoulli(RATES), policy, **lateness).run(1000).pulls
    assert pulls[0] == pytest.approx(500, abs=4 * 250**0.5)


def test_first_index_ties_can_be_asked_for():
    runner = Runner(Bernoulli(RATES), EpsilonGreedy(0, ties="first"), delay=1000)
    assert runner.run(1000).pulls == [1000, 0]


@pytest.mark.parametrize(
    ("delay", "law"),
    [(GeometricDelay(3), stats.geom(1 / 4, loc=-1)), (UniformDelay(2, 9), stats.randint(2, 10))],
)
def test_random_delays_have_their_distribution(delay, law):
    rng, draws = Random(0), 20_000
    counts = Counter(delay(rng) for _ in range(draws))
    for rounds in range(12):
        chance = law.pmf(rounds)
        error = (draws * chance * (1 - chance)) ** 0.5
        assert counts[rounds] == pytest.approx(draws * chance, abs=4 * error)
