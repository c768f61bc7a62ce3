"""The exact rule, against its examples and a literal transcription."""

import subprocess
import sys
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from literal import literal_epsilon_greedy

from manyarms import Runner, epsilon_greedy
from manyarms.environments import Bernoulli
from manyarms.policies import UCB1, EpsilonGreedy, Thompson

RATES = [0.3, 0.5, 0.4]
EXAMPLES = [
    (10, 0.2, 1, (5, [6, 3, 1])),
    (2000, 0.1, 0, (992, [65, 1830, 105])),
    (2000, 0.0, 0, (987, [1, 1998, 1])),
]

quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)
chances = st.sampled_from([0.0, 0.5, 1.0]) | st.floats(0, 1)
rates = st.lists(chances, min_size=1, max_size=50)
rounds = st.integers(0, 300)
seeds = st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
policies = st.builds(EpsilonGreedy, chances) | st.builds(UCB1) | st.builds(Thompson)


@pytest.mark.parametrize(("rounds", "epsilon", "seed", "expected"), EXAMPLES)
def test_examples_through_the_wrapper(rounds, epsilon, seed, expected):
    total, pulls = epsilon_greedy(RATES, rounds, epsilon, seed)
    assert (total, pulls) == expected == literal_epsilon_greedy(RATES, rounds, epsilon, seed)
    assert [type(value) for value in (total, pulls, *pulls)] == [int, list, int, int, int]


@pytest.mark.parametrize("engine", ["python", "compiled"])
@pytest.mark.parametrize(("rounds", "epsilon", "seed", "expected"), EXAMPLES)
def test_examples_through_the_runner(rounds, epsilon, seed, expected, engine):
    result = Runner(Bernoulli(RATES), EpsilonGreedy(epsilon)).run(rounds, seed, engine)
    assert (result.total_reward, result.pulls) == expected
    assert result.engine == engine


@settings(quick, max_examples=300)
@given(rates, rounds, chances, seeds)
def test_the_wrapper_equals_the_transcription(rates, rounds, epsilon, seed):
    expected = literal_epsilon_greedy(rates, rounds, epsilon, seed)
    assert epsilon_greedy(rates, rounds, epsilon, seed) == expected


@pytest.mark.parametrize(
    ("rates", "rounds"),
    [([0.5] * 50, 50_000), ([0.02, 0.021, 0.019], 50_000), ([0.5, 0.4] * 100, 3000)],
)
def test_long_runs_full_of_near_ties(rates, rounds):
    expected = literal_epsilon_greedy(rates, rounds, 0.3, 7)
    for engine in ("python", "compiled"):
        result = Runner(Bernoulli(rates), EpsilonGreedy(0.3)).run(rounds, 7, engine)
        assert (result.total_reward, result.pulls) == expected


@quick
@given(rates, rounds, policies, seeds)
def test_pulls_sum_to_rounds_and_bound_the_reward(rates, rounds, policy, seed):
    result = Runner(Bernoulli(rates), policy).run(rounds, seed, "python")
    assert len(result.pulls) == len(rates)
    assert sum(result.pulls) == result.rounds == rounds
    assert 0 <= result.total_reward <= rounds


@quick
@given(rates, rounds, policies, seeds)
def test_a_seed_fixes_the_result(rates, rounds, policy, seed):
    runner = Runner(Bernoulli(rates), policy)
    assert runner.run(rounds, seed, "python") == runner.run(rounds, seed, "python")


@quick
@given(rates, rounds, rounds, policies, seeds)
def test_a_shorter_run_is_a_prefix_of_a_longer(rates, rounds, more, policy, seed):
    runner = Runner(Bernoulli(rates), policy)
    short, long = (runner.run(n, seed, "python", record=True) for n in (rounds, rounds + more))
    assert short.trace == long.trace[:rounds]


@quick
@given(rates, rounds, policies, seeds)
def test_the_engines_agree_and_leave_the_generator_alike(rates, rounds, policy, seed):
    runner, one, other = Runner(Bernoulli(rates), policy), Random(seed), Random(seed)
    for rng in (one, other):
        rng.gauss()  # leaves a spare normal in the state
    compiled = runner.run(rounds, engine="compiled", rng=one)
    assert compiled == runner.run(rounds, engine="python", rng=other)
    assert one.getstate() == other.getstate()


class Spy(Random):
    """Notes each call, and answers as a plain generator would."""

    def __init__(self, seed):
        self.inner, self.calls = Random(seed), []

    def random(self):
        self.calls.append(("random", value := self.inner.random()))
        return value

    def randrange(self, stop):
        self.calls.append((f"randrange({stop})", value := self.inner.randrange(stop)))
        return value

    def getrandbits(self, bits):
        raise AssertionError("the rule draws in no other way")


@quick
@given(rates, rounds, chances, seeds)
def test_a_spy_sees_exactly_the_specified_calls(rates, rounds, epsilon, seed):
    spy = Spy(seed)
    result = Runner(Bernoulli(rates), EpsilonGreedy(epsilon)).run(rounds, rng=spy, record=True)
    calls = iter(spy.calls)
    for turn in result.trace:
        name, u = next(calls)
        assert (name, u < epsilon) == ("random", turn.explored)
        if turn.explored:
            assert next(calls) == (f"randrange({len(rates)})", turn.arm)
        name, luck = next(calls)
        assert (name, luck < rates[turn.arm]) == ("random", turn.reward)
    assert len(result.trace) == rounds
    assert list(calls) == []


def test_a_first_call_loads_no_heavy_library():
    code = (
        "import time; time.perf_counter = time.process_time;"  # a busy machine must not sway it
        "import sys, manyarms; manyarms.epsilon_greedy([0.3, 0.5, 0.4], 50_000, 0.1, 0);"
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = set(ran.stdout.split())
    assert "manyarms" in loaded
    assert not loaded & {"numpy", "numba", "llvmlite", "scipy", "pandas"}
