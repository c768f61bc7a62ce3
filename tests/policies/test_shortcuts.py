"""Searches that skip work choose exactly as the scan does, and only while their premise holds."""

import inspect
from random import Random

import pytest
from policies.playing import CATALOGUE, problem_for

from manyarms import GeometricDelay, Policy, Runner, Step, argmax
from manyarms.environments import Bernoulli, Cascade, Gaussian, Linear, Poisson, Sleeping
from manyarms.policies import KLUCB, UCB1, BayesUCB, DecayingEpsilonGreedy, EpsilonGreedy, LinUCB
from manyarms.policies.search import Scan

RATES = [[0.3, 0.5, 0.4], [0.5] * 6, [0.02] * 12, [0.0, 1.0, 1.0, 0.97], [0.7]]
FEEDBACK = [{}, {"batch": 7}, {"delay": GeometricDelay(5)}]
QUICK = [UCB1(), KLUCB(), BayesUCB(), EpsilonGreedy(), DecayingEpsilonGreedy(2)]


class Wrapper(Policy):
    def __init__(self, inner):
        self.inner = inner

    def prepare(self, step):
        self.inner.prepare(step)

    def reset(self, step):
        self.inner.reset(step)

    def select(self, step, rng):
        return self.inner.select(step, rng)

    def update(self, step, feedback):
        self.inner.update(step, feedback)


def choices(environment, policy, rounds=600, **options):
    runner = Runner(environment, policy, **options)
    trace = runner.run(rounds, engine="python", replication=0, record=True).trace
    return [turn.arm for turn in trace]


def search_of(policy):
    return Runner(problem_for(policy), policy).set_up(10).policy.search


@pytest.mark.parametrize("policy", [*QUICK, LinUCB()], ids=repr)
def test_only_a_policy_that_the_runner_calls_directly_takes_its_shortcut(policy):
    assert type(search_of(policy)) is policy.shortcut is not Scan
    runner = Runner(problem_for(policy), Wrapper(policy))
    assert runner.set_up(10).policy.inner.search == Scan()
    assert Runner(problem_for(policy), policy).run(10).policy.search == Scan()


@pytest.mark.parametrize("feedback", FEEDBACK)
@pytest.mark.parametrize(
    ("policy", "environment"),
    [(policy, Bernoulli(rates)) for policy in QUICK for rates in RATES]
    + [(policy, Sleeping([0.3, 0.5, 0.5, 0.4], 0.6)) for policy in QUICK]
    + [
        (UCB1(), Gaussian([-1e9, -1e9 + 1, -1e9])),
        (UCB1(0), Bernoulli([0.5] * 4)),
        (UCB1(1e-20), Gaussian([0, 1e-20, 0], 1e-20)),
        (KLUCB(c=3), Bernoulli([0.1, 0.05, 0.1])),
        (KLUCB(family="gaussian", std=2), Gaussian([-1e9, -1e9 + 1, -1e9], 2)),
        (KLUCB(family="poisson"), Poisson([0.1, 3, 3.2])),
        (BayesUCB([1, 5, 0.5], [1, 5, 0.5]), Bernoulli([0.5] * 3)),
        (EpsilonGreedy(0.3, ties="first"), Bernoulli([0.02] * 5)),
        (LinUCB(), Linear(5, 3)),
        (LinUCB(0.1, ridge=0.01), Linear(8, 2, noise=1)),
    ],
)
def test_a_search_equals_the_scan(policy, environment, feedback):
    rounds = 250 if isinstance(policy, BayesUCB) else 600
    expected = choices(environment, Wrapper(policy), rounds, **feedback)
    assert choices(environment, policy, rounds, **feedback) == expected


@pytest.mark.parametrize("policy", [*QUICK, LinUCB()], ids=repr)
@pytest.mark.parametrize("delay", [0, 3])
def test_a_search_equals_the_scan_in_slates(policy, delay):
    arms = Linear(5, 2) if policy.needs.context else Cascade([0.2, 0.3, 0.1, 0.3, 0.05])
    expected = choices(arms, Wrapper(policy), 150, slate=3, delay=delay)
    assert choices(arms, policy, 150, slate=3, delay=delay) == expected


@pytest.mark.parametrize("policy", [UCB1(), KLUCB(), BayesUCB(), EpsilonGreedy(0)], ids=repr)
@pytest.mark.parametrize("start", [0, 10_000])
def test_a_search_catches_up_with_whatever_happened_between_two_picks(policy, start):
    """As in a `Learner`, where other processes choose too, and arms are paused for one choice."""
    step, events = Step.from_counts([start] * 4, [0.3 * start] * 4), Random(0)
    search, mine, theirs = policy.shortcut(), Random(1), Random(1)
    search.reset(policy, step)
    for _ in range(800):
        step.restricted = events.random() < 0.1
        absent = events.randrange(4)
        step.offer(absent, not step.restricted)
        arm = search.pick(policy, step, mine)
        assert arm == Scan().pick(policy, step, theirs)
        step.offer(absent, True)
        step.pending[arm if events.random() < 0.9 else events.randrange(4)] += 1
        step.t += 1
        for paid in range(4):
            while step.pending[paid] and events.random() < 0.7:
                step.pending[paid] -= 1
                step.record(paid, float(events.random() < 0.3))


@pytest.mark.parametrize("policy", [UCB1(), EpsilonGreedy(), EpsilonGreedy(ties="first")], ids=repr)
@pytest.mark.parametrize("feedback", FEEDBACK)
def test_a_search_equals_the_scan_in_slates_of_arms_that_come_and_go(policy, feedback):
    arms = Sleeping([0.3, 0.5, 0.5, 0.4, 0.45, 0.1], 0.7)
    expected = choices(arms, Wrapper(policy), 200, slate=3, **feedback)
    assert choices(arms, policy, 200, slate=3, **feedback) == expected


class TextbookEpsilonGreedy(Policy):
    def select(self, step, rng):
        if rng.random() < 0.1:
            return rng.randrange(step.n_arms)
        arms = range(step.n_arms)
        return argmax([step.mean(a) if step.pulls[a] else float("inf") for a in arms], rng)


@pytest.mark.parametrize("rates", RATES)
def test_epsilon_greedy_equals_the_textbook(rates):
    expected = choices(Bernoulli(rates), TextbookEpsilonGreedy())
    assert choices(Bernoulli(rates), EpsilonGreedy(0.1)) == expected


def overriding(cls, name, method):
    """The same override by a subclass, by a mix-in on either side, and on the instance."""
    yield type("Direct", (cls,), {name: method})()
    mix_in = type("MixIn", (), {name: method})
    yield type("MixedInFirst", (mix_in, cls), {})()
    if name not in vars(cls) and name in vars(Policy) and getattr(cls, name) is vars(Policy)[name]:
        yield type("MixedInLast", (cls, type("Later", (Policy,), {name: method})), {})()
    patched = cls()
    setattr(patched, name, method.__get__(patched))
    yield patched


@pytest.mark.parametrize("cls", CATALOGUE)
def test_overriding_any_method_takes_effect(cls):
    """An override is called as often as it is under a wrapper, where nothing is skipped."""
    environment = problem_for(cls())
    for name, original in inspect.getmembers_static(cls, inspect.isfunction):
        if name.startswith("__") or name in ("adapt_to_run", "finished", "recommend"):
            continue
        calls = []

        def counted(self, *arguments, original=original, calls=calls):
            calls.append(None)
            return original(self, *arguments)

        for policy in overriding(cls, name, counted):
            assert not hasattr(policy, "search") or search_of(policy) == Scan()
            if hasattr(policy, "search"):
                calls.clear()
                direct = choices(environment, policy, 12), len(calls)
                calls.clear()
                assert (choices(environment, Wrapper(policy), 12), len(calls)) == direct


@pytest.mark.parametrize("cls", [cls for cls in CATALOGUE if hasattr(cls, "indices")])
def test_overridden_indices_decide_the_arm(cls):
    def alternate(self, step):
        return [float(arm == step.t % 2) for arm in range(step.n_arms)]

    for policy in overriding(cls, "indices", alternate):
        if isinstance(policy, EpsilonGreedy):
            policy.epsilon = policy.scale = 0.0
        assert choices(problem_for(policy), policy, 20) == [0, 1] * 10


@pytest.mark.parametrize("cls", [UCB1, KLUCB, BayesUCB])
def test_an_index_that_is_a_class_method_is_obeyed(cls):
    class Turncoat(cls):
        @classmethod
        def index(cls, step, arm):
            return float(arm == step.t % 2)

    assert Runner(Bernoulli([0.0, 1.0]), Turncoat()).run(100).pulls == [50, 50]


def test_a_parameter_that_a_wrapper_changes_takes_effect_at_once():
    class Tuning(Wrapper):
        def select(self, step, rng):
            self.inner.scale = 30.0 if step.t % 100 >= 95 else 0.0
            arm, scores = super().select(step, rng), self.inner.indices(step)
            assert scores[arm] == max(scores)
            return arm

    assert len(set(choices(Bernoulli([0.1, 0.5, 0.9]), Tuning(UCB1()))[100:])) == 3


def test_a_new_method_keeps_the_shortcut():
    class Labelled(UCB1):
        def label(self):
            return "mine"

    assert type(search_of(Labelled())) is UCB1.shortcut


def test_a_wrapped_epsilon_greedy_follows_the_exact_rule_in_a_plain_run():
    runner = Runner(Bernoulli([0.3, 0.5, 0.4]), Wrapper(EpsilonGreedy(0.2)))
    assert runner.run(10, seed=1).pulls == [6, 3, 1]
