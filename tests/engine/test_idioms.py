"""Python as people write it: it compiles and agrees, or is refused with its line and a reason."""

import dataclasses
import math
import operator
import subprocess
import sys
from numbers import Real
from random import Random

import attrs
import numpy as np
import pytest

from manyarms import NotCompilable, Policy, Runner
from manyarms.environments import Bernoulli, Linear

ARMS = Bernoulli([0.2, 0.5, 0.8])
EVENS = range(0, 10, 2)
ENGINES = ("compiled", "python")


class Acts(Policy):
    """Calls a function each round, and keeps the numbers that it returns."""

    scale = 2

    def __init__(self, act):
        self.act, self.seen = act, []

    def select(self, step, rng):
        self.seen.append([value for value in self.act(self, step, rng)])  # noqa: C416
        return 0


def final_states(policy, rounds=300):
    results = [Runner(ARMS, policy).run(rounds, engine=engine) for engine in ENGINES]
    return [result.policy for result in results]


def slices(policy, step, rng):
    items, at = [rng.randrange(4) for _ in range(8)], rng.randint(-9, 9)
    items[:at] = [7, 8, 9]
    del items[:-6]
    items[:] = [2 * item for item in items]
    items.append(5)
    return [items.index(5, -1), items.index(items[1], 1, 3), items[0], items[-2], len(items)]


def numpy_on_plain_numbers(policy, step, rng):
    values, count = [0] * 3, np.array([step.t + 1])[0]
    if step.t % 2:
        values[rng.randrange(3)] = rng.random()
    best = max(range(3), key=values.__getitem__)
    return [
        *(float(count**0.5), float(count**-0.6), float(0.999**count), float(count ** values[0])),
        *(int(np.argmax(values)), float(np.sqrt(values[1])), best, math.fabs(count / 3)),
    ]


def type_tests(policy, step, rng):
    value = rng.choice([1, 2.5, None, True, "a"])
    items = [1] if step.t % 2 else None
    return [
        *(isinstance(value, int), isinstance(value, (float, str)), isinstance(value, Real)),
        *(isinstance(value, float | None), isinstance(items, list), isinstance(policy, Policy)),
    ]


@dataclasses.dataclass
class Tally:
    wins: float
    doubled: float = dataclasses.field(init=False)

    def __post_init__(self):
        self.doubled = 2 * self.wins


@attrs.define
class Rate:
    value: float = attrs.field(
        converter=float, validator=[attrs.validators.ge(0), attrs.validators.le(1)]
    )
    count: int = attrs.field(default=0, validator=attrs.validators.instance_of(int))

    @count.validator
    def _is_small(self, attribute, value):
        if value > 400:
            raise ValueError(f"{attribute.name} is {value}")


def checked_objects(policy, step, rng):
    rate = Rate(1)
    first = rate.value
    rate.value = rng.randrange(2)
    rate.count += step.t
    assert rate.count == step.t, "pytest rewrites this line"
    return [first, rate.value, rate.count, Tally(rng.random()).doubled]


def shorthands(policy, step, rng):
    from math import sqrt as root

    pairs = list(enumerate(map(root, [rng.random(), 0.5])))
    absent = pairs == None, policy != None  # noqa: E711
    return [max(pairs, key=operator.itemgetter(1))[0], type(policy).scale, float("-Inf"), *absent]


@pytest.mark.parametrize(
    "act", [slices, numpy_on_plain_numbers, type_tests, checked_objects, shorthands]
)
def test_every_value_and_its_type_match_the_interpreter(act):
    compiled, interpreted = final_states(Acts(act))
    assert list(map(repr, compiled.seen)) == list(map(repr, interpreted.seen))


def test_a_validator_still_raises():
    with pytest.raises(ValueError, match="count is 401"):
        Runner(ARMS, Acts(checked_objects)).run(500, engine="compiled")


class Ranges(Policy):
    turns = 0

    def __init__(self):
        self.backwards = range(2, -1, -1)

    def reset(self, step):
        self.arms = range(step.n_arms)

    def select(self, step, rng):
        self.turns += 1
        self.scratch = [0.0] * 3000  # fills memory, so that the run is saved and loaded again
        arms = self.arms if self.turns % 2 else self.backwards
        return arms[(rng.choice(self.arms) + EVENS[step.t % 5] + sum(arms)) % len(arms)]


def test_ranges_can_be_kept_and_a_class_attribute_can_be_a_counters_start():
    compiled, interpreted = (Runner(ARMS, Ranges()).run(3000, engine=e) for e in ENGINES)
    assert compiled == interpreted
    assert vars(compiled.policy) == vars(interpreted.policy)


@dataclasses.dataclass
class Clamped:
    value: float

    def __setattr__(self, name, value):
        object.__setattr__(self, name, min(value, 1.0))


class Halved:
    def __get__(self, instance, owner):
        return vars(instance)["rate"] / 2

    def __set__(self, instance, value):
        vars(instance)["rate"] = value


class Described:
    rate = Halved()

    def __init__(self):
        self.rate = 1.0


DESCRIBED = Described()
REFUSED = {
    "which has a __setattr__": lambda policy, step, rng: [Clamped(2.0).value],
    "the attribute .rate": lambda policy, step, rng: [DESCRIBED.rate],
    "a set": lambda policy, step, rng: list({step.t, 1}),
    r"open\(\)": lambda policy, step, rng: [len(open(__file__).read())],  # noqa: SIM115
    "keeping a lambda": lambda policy, step, rng: [np.vectorize(lambda x: x)(step.t)],
    r"savetxt\(\)": lambda policy, step, rng: [np.savetxt("counts.txt", step.pulls)],
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_refusal_names_the_line_and_the_reason(reason):
    line = REFUSED[reason].__code__.co_firstlineno
    with pytest.raises(NotCompilable, match=rf"test_idioms\.py:{line}: .*{reason}"):
        Runner(ARMS, Acts(REFUSED[reason])).run(10, engine="compiled")


MISTAKES = [
    lambda policy, step, rng: range(0, 4, step=2),
    lambda policy, step, rng: [step.pulls.index(0, start=1)],
    lambda policy, step, rng: [next((pulls for pulls in step.pulls), default=0)],
]


@pytest.mark.parametrize("act", MISTAKES)
def test_keywords_that_python_rejects_do_not_compile(act):
    with pytest.raises(NotCompilable, match="with these arguments"):
        Runner(ARMS, Acts(act)).run(10, engine="compiled")


WRONG_CALLS = {
    "Cannot specify a default": lambda policy, step, rng: [max(1, 2, default=0)],
    "no keyword arguments": lambda policy, step, rng: [math.log(8, base=2)],
}


@pytest.mark.parametrize("message", WRONG_CALLS)
def test_a_wrong_call_is_pythons_own_error(message):
    with pytest.raises(TypeError, match=message):
        Runner(ARMS, Acts(WRONG_CALLS[message])).run(10, engine="compiled")


def test_the_context_cannot_be_written_to():
    def scribble(policy, step, rng):
        step.context[0] = 1.0
        return [0]

    with pytest.raises(TypeError, match="does not support item assignment"):
        Runner(Linear(2, 2), Acts(scribble)).run(10, engine="compiled")


def test_a_view_and_its_array_are_not_treated_as_two():
    class Viewer(Policy):
        def prepare(self, step):
            self.table = np.zeros(4)
            self.head = self.table[:2]

        def select(self, step, rng):
            self.head[0] += 1
            return int(self.table[0]) % 3

    result = Runner(ARMS, Viewer()).run(10, engine="compiled")
    assert result.pulls == [3, 4, 3]
    assert result.policy.table[0] == 10 and np.shares_memory(
        result.policy.head, result.policy.table
    )


def test_optimised_python_keeps_the_engines_own_checks(tmp_path):
    script = tmp_path / "absent.py"
    script.write_text(
        "from manyarms import Policy, Runner\n"
        "from manyarms.environments import Bernoulli\n"
        "import math\n"
        "class Close(Policy):\n"
        "    def select(self, step, rng):\n"
        "        return int(math.isclose(1.0, 2.0, rel_tol=-1.0))\n"
        "Runner(Bernoulli([0.5]), Close()).run(5, engine='compiled')\n"
    )
    done = subprocess.run([sys.executable, "-O", script], capture_output=True, text=True)
    assert "tolerances must be non-negative" in done.stderr


def test_the_callers_generator_is_left_where_a_late_failure_happened():
    class Blurred(Policy):
        def __init__(self):
            self.ones, self.last = np.ones(1), 0.0

        def select(self, step, rng):
            self.last = self.ones[0]
            self.scratch = [0.0] * 3000
            return 1 // (5000 - step.t)

    def state(engine):
        rng = Random(1)
        with pytest.raises(ZeroDivisionError):
            Runner(ARMS, Blurred()).run(6000, engine=engine, rng=rng)
        return rng.getstate()

    assert state("compiled") == state("python")


def unusual_layouts(policy, step, rng):
    cube = np.arange(24.0).reshape(2, 3, 4) * rng.random()
    turned = cube.transpose(2, 0, 1) * 2.0
    powers = cube[0] ** np.array([[2.0], [0.5], [rng.random()]])
    return [turned.sum(), *turned.strides, powers.sum(), np.exp(cube[0, :, ::-1])[1, 2]]


def test_a_line_with_an_unusual_layout_goes_to_python_and_the_rest_stays_compiled():
    compiled, interpreted = final_states(Acts(unusual_layouts), rounds=20)
    assert list(map(repr, compiled.seen)) == list(map(repr, interpreted.seen))
