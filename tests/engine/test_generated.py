"""Hypothesis writes small policies, and the engines must not disagree on any of them."""

import linecache
import traceback

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from manyarms import NotCompilable, Policy, Runner
from manyarms.environments import Bernoulli

ATOMS = st.sampled_from(
    [
        *("0", "1", "2", "-3", "7", "0.0", "0.5", "-2.5", "1e308", "4611686018427387904", "True"),
        *("step.t", "step.pulls[0]", "step.totals[1]", "self.x", "self.n", "y", "rng.random()"),
    ]
)
BINARY = st.sampled_from(["+", "-", "*", "/", "//", "%", "<", "<=", "==", "!=", "and", "or"])
UNARY = st.sampled_from(
    [
        "-{}",
        "abs({})",
        "int({})",
        "float({})",
        "not {}",
        "{} ** 2",
        "math.log({})",
        "self.items[{}]",
    ]
)
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, BINARY, inner),
        st.builds(lambda form, value: f"({form.format(value)})", UNARY, inner),
        st.builds("({} if {} else {})".format, inner, inner, inner),
        st.builds("max({}, {})".format, inner, inner),
    ),
    max_leaves=6,
)
TARGETS = st.sampled_from(["self.x", "self.n", "y", "self.items[step.t % 3]"])
STATEMENTS = st.builds("{} {} {}".format, TARGETS, st.sampled_from(["=", "+=", "-="]), EXPRESSIONS)
VARIANTS = 8

TEMPLATE = """
import math

class Generated(Policy):
    def __init__(self, variant):
        self.variant, self.x, self.n, self.items = variant, 0.25, 0, [0] * 3

    def select(self, step, rng):
        y = 1
{}
        return int(self.x < self.items[1]) + (y > self.n)
"""


def define(bodies):
    """One class holds several policies, so that one compilation serves them all."""
    lines = []
    for variant, body in enumerate(bodies):
        lines += [f"        if self.variant == {variant}:", *(" " * 12 + line for line in body)]
    source = TEMPLATE.format("\n".join(lines))
    name, namespace = f"<generated {hash(source)}>", {"Policy": Policy}
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    exec(compile(source, name, "exec"), namespace)
    return namespace["Generated"]


def outcome(policy, engine):
    try:
        result = Runner(Bernoulli([0.2, 0.5, 0.8]), policy).run(12, seed=3, engine=engine)
    except NotCompilable:
        raise
    except (ArithmeticError, IndexError, TypeError, ValueError) as error:
        return repr(error), traceback.extract_tb(error.__traceback__)[-1].line
    return repr((result.total_reward, result.pulls, vars(result.policy)))


def test_generated_policies_give_the_same_result_or_exception():
    compiled = []

    @settings(
        max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
    )
    @given(
        st.lists(st.lists(STATEMENTS, min_size=1, max_size=3), min_size=VARIANTS, max_size=VARIANTS)
    )
    def agree(bodies):
        cls = define(bodies)
        for variant in range(VARIANTS):
            try:
                ours = outcome(cls(variant), "compiled")
            except NotCompilable as refusal:
                assert "too large" in str(refusal) or "out of range" in str(refusal)
                continue
            assert ours == outcome(cls(variant), "python")
            compiled.append(isinstance(ours, str))

    agree()
    assert compiled.count(True) > 50 and compiled.count(False) > 5
