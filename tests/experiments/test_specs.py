from pathlib import Path

import pytest
from experiments.support import bits

from manyarms import Environment, GeometricDelay, Policy, UniformDelay, environments, policies
from manyarms.environments import Abrupt, Bernoulli, Gaussian
from manyarms.experiments import (
    Study,
    catalogue,
    describe,
    grid,
    parse_delay,
    parse_environment,
    parse_policies,
    parse_policy,
)
from manyarms.policies import KLUCB, UCB1, EpsilonGreedy, Restarting, Thompson

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"

PLUGIN = """
from manyarms import Policy
from manyarms.policies import UCB1

class MyPolicy(Policy):
    def __init__(self, bonus=1, name="", inner=UCB1()):
        self.bonus, self.name, self.inner = bonus, name, inner

    def select(self, step, rng):
        return 0
"""


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("ucb1", UCB1()),
        ("KL-UCB", KLUCB()),
        ("epsilon_greedy:0.05", EpsilonGreedy(0.05)),
        ("epsilon-greedy:epsilon=0.7%,ties=first", EpsilonGreedy(0.007, "first")),
        (" EpsilonGreedy(Epsilon = 1e-2, ties='random') ", EpsilonGreedy(0.01, "random")),
        ({"name": "thompson:alpha=2", "beta": 3}, Thompson(2, 3)),
        ("restarting:ucb1", Restarting(UCB1())),
        ("restarting:policy=thompson:alpha=2", Restarting(Thompson(2))),
        ("restarting:policy=thompson(alpha=2,beta=3)", Restarting(Thompson(2, 3))),
        (
            {"name": "restarting", "policy": {"name": "thompson", "beta": 3}},
            Restarting(Thompson(1, 3)),
        ),
    ],
)
def test_policies(spec, expected):
    assert parse_policy(spec) == expected
    assert parse_policy(describe(expected)) == expected


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("bernoulli:3%,3.5%", Bernoulli([0.03, 0.035])),
        ("bernoulli:rates=0.5", Bernoulli([0.5])),
        ({"name": "bernoulli", "rates": ["3%", 0.5]}, Bernoulli([0.03, 0.5])),
        ("gaussian:means=[-1, 2],std=3", Gaussian([-1, 2], 3)),
        ("abrupt:means=[0.9,0.1],[0.1,0.9],changes=1e3", Abrupt([[0.9, 0.1], [0.1, 0.9]], [1000])),
    ],
)
def test_environments(spec, expected):
    assert parse_environment(spec) == expected


def test_delays():
    with pytest.raises(ValueError, match="UniformDelay needs a value for high"):
        parse_delay("uniform:1")
    specs = [3, "1_000", "GeometricDelay(mean=2)", {"name": "uniform", "low": 1, "high": 4}]
    assert list(map(parse_delay, specs)) == [3, 1000, GeometricDelay(2), UniformDelay(1, 4)]


def test_the_catalogue_holds_every_built_in():
    listed = {cls.__name__ for cls in catalogue(Environment).values()}
    assert set(environments.__all__) - listed == {"lai_robbins"}
    missing = set(policies.__all__) - {cls.__name__ for cls in catalogue(Policy).values()}
    assert missing == {"IndexPolicy", "RandomizedPolicy"}


def test_labels_and_grids():
    field = parse_policies(["thompson:alpha=1|2,beta=3|4", "ucb1:label=Old faithful", "thompson"])
    assert field == {
        "Thompson": grid(Thompson, alpha=[1, 2], beta=[3, 4]),
        "Old faithful": UCB1(),
        "Thompson #2": Thompson(),
    }


def test_plugins_from_a_file_or_a_module(tmp_path):
    path = tmp_path / "my work (2)" / "random.py"
    path.parent.mkdir()
    path.write_text(PLUGIN)
    policy = parse_policy(f"{path}:MyPolicy:bonus=2,name='a, b',inner=thompson")
    assert (policy.bonus, policy.name, policy.inner) == (2, "a, b", Thompson())
    assert parse_policy("random.py:bonus=3", path.parent).bonus == 3
    assert parse_policy(f"restarting:policy={path}:MyPolicy(bonus=4)").policy.bonus == 4
    assert parse_policy("experiments.support:Always:arm=2").arm == 2
    with pytest.raises(ValueError, match="did you mean 'MyPolicy'"):
        parse_policy(f"{path}:MyPolcy")
    path.write_text(PLUGIN.replace("bonus=1", "bonus=5"))
    assert parse_policy(str(path)).bonus == 5


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("thomson", "unknown policy 'thomson': did you mean 'thompson'"),
        ("restartin:ucb1", "did you mean 'restarting'"),
        ("", "unknown policy '': choose from"),
        ("epsilon-greedy:epsilom=0.1", "parameter 'epsilom': did you mean 'epsilon'"),
        ("epsilon-greedy:epsilon=2", "epsilon must be at least 0 and at most 1, not 2"),
        ("epsilon-greedy:epsilon=nan", "not nan"),
        ("epsilon-greedy:epsilon=", "epsilon must be a number"),
        ("epsilon-greedy:0.1,epsilon=0.2", "given twice"),
        ("epsilon-greedy:epsilon=0.1:ties=first", "separate parameters with commas"),
        ("epsilon-greedy:epsilon=[0.1", "']' is missing"),
        ("epsilon-greedy(0.1", "write name:key=value"),
        ("epsilon-greedy:0|1", "a grid has no use here"),
        ("missing.py:Mine", "missing.py"),
        ("fractions:Fraction", "Fraction is not a subclass of Policy"),
        ({"epsilon": 0.1}, "the key 'name'"),
    ],
)
def test_a_bad_spec_names_its_cause(spec, message):
    with pytest.raises((ValueError, TypeError, OSError), match=message):
        parse_policy(spec)


STUDY = """
title = "Tuning"
rounds = 2e1
replications = 4
seed = 5
batch = "2"
delay = "geometric:2"

[[environments]]
name = "bernoulli"
label = "page"
grid = { rates = [["3%", "60%"], [0.5, 0.4]] }

[[policies]]
name = "epsilon-greedy"
grid = { epsilon = [0, 0.5] }

[[policies]]
name = "mine.py:MyPolicy"
"""


def test_a_study_file_equals_the_same_study_in_python(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "study.toml").write_text(STUDY, encoding="utf-8-sig", newline="\r\n")
    found = Study.from_toml(tmp_path / "study.toml", replications=3).run(1, "python")
    expected = Study(
        {"page": grid(Bernoulli, rates=[[0.03, 0.6], [0.5, 0.4]])},
        [grid(EpsilonGreedy, epsilon=[0, 0.5]), parse_policy("mine.py", tmp_path)],
        20, 3, 5, batch=2, delay=GeometricDelay(2), title="Tuning",
    ).run(1, "python")  # fmt: skip
    assert list(found) == ["page(rates=[0.03, 0.6])", "page(rates=[0.5, 0.4])"]
    assert list(map(bits, found.values())) == list(map(bits, expected.values()))
    assert str(found) == str(expected)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("seed", "sead", "unknown key 'sead': did you mean 'seed'"),
        ("replications = 4", "", "needs replications"),
        ("label", "lable", "Bernoulli parameter 'lable': did you mean 'label'"),
        ("{ epsilon", "{ eps", "'eps': did you mean 'epsilon'"),
        ("grid = { eps", "gird = { eps", "'gird': did you mean 'grid'"),
        ('name = "bernoulli"', 'nme = "bernoulli"', "the key 'name'"),
        ("[0, 0.5]", "0.5", "needs a list of values for epsilon"),
        ("= 4", "= 4 4", "line 4"),
        ("= 4", "= 4.5", "replications must be a whole number"),
    ],
)
def test_a_typo_in_a_study_file_is_named(tmp_path, right, wrong, message):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "study.toml").write_text(STUDY.replace(right, wrong))
    with pytest.raises((ValueError, TypeError), match=message):
        Study.from_toml(tmp_path / "study.toml")


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1,0.5\n0,2.25\n0,1\n",
        "1,0.5\n  \n0,2.25\n0,1\n",
        "\ufeffa;b\r\nTRUE;0,5\r\n;\r\nFALSE;2,25\r\nFALSE;1\r\n",
        "Clicks in May\n\na\tb\t\n1\t 0.5\t\n0\t2.25\t\n0\t1\t\n",
        ",a,b\n0,1,0.5\n1,0,2.25\n2,0,1\n",
        "round,a,b\n1,1,0.5\n2,0,2.25\n3,0,1\n",
    ],
)
def test_a_table_of_rewards_from_a_file(tmp_path, text):
    (tmp_path / "ads[1].csv").write_text(text, encoding="utf-8", newline="")
    table = parse_environment("reward-table:rewards=ads[1].csv", tmp_path)
    assert table.rewards.tolist() == [[1, 0.5], [0, 2.25], [0, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,0\n0,n/a\n", "data row 2 .* 'n/a' under 'b', which is not a number"),
        ("a,b\n1,0\n0,\n", "data row 2 .* nothing under 'b'"),
        ("a,b\nn/a,n/a\n1,0\n", "data row 1 .* 'n/a' under 'a'"),
        ("a,b\n1,0\n0,1,1\n1,1\n0,0\n", "data row 2 .* more cells than the header"),
        ("0,1,2\n1,0,0\n", "name the columns"),
        ("a,b\n", "no rows of data"),
        ("", "no rows of data"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, message):
    (tmp_path / "ads.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        parse_environment("resampled-table:ads.csv", tmp_path)


def test_labelled_data_from_a_file(tmp_path):
    (tmp_path / "pets.csv").write_text("Weight,Kind,Legs\n4.5,cat,4\n0.1,bird,2\n3,Cat,4\n")
    world = parse_environment("classification:pets.csv,labels=kind", tmp_path)
    assert world.features.tolist() == [[4.5, 4], [0.1, 2], [3, 4]]
    assert world.labels.tolist() == [1, 0, 1]


def test_the_testbed_study_shows_what_the_book_does():
    (testbed,) = Study.from_toml(EXAMPLES / "testbed.toml").run().values()
    greedy, exploring = testbed["greedy"], testbed["ε = 0.1"]
    assert testbed.ranking == ["ε = 0.1", "ε = 0.01", "greedy"]
    assert greedy.curve("reward").mean[-100:].mean() == pytest.approx(1, abs=0.1)
    assert greedy.curve("optimal").mean[-1] == pytest.approx(1 / 3, abs=0.05)
    assert 0.75 < exploring.curve("optimal").mean[-1] < 0.91


def nested_table(depth):
    spec = "ucb1"
    for _ in range(depth):
        spec = {"name": "restarting", "policy": spec}
    return spec


@pytest.mark.parametrize(
    "spec",
    [
        "restarting:" * 2000 + "ucb1",
        "restarting(" * 2000 + "ucb1" + ")" * 2000,
        "thompson:alpha=" + "[" * 2000 + "]" * 2000,
        nested_table(2000),
    ],
    ids=["colons", "brackets", "lists", "tables"],
)
def test_a_deeply_nested_spec_is_refused_in_a_sentence(spec):
    with pytest.raises(ValueError, match=r"^a spec may be nested at most 20 deep$"):
        parse_policy(spec)


def test_the_deepest_spec_and_a_circular_plugin_can_be_described():
    policy = parse_policy("restarting:" * 19 + "ucb1")
    assert describe(policy).count("Restarting") == 19
    policy.policy = [policy, policy]
    assert len(describe(policy)) < 10_000


def test_a_deeply_nested_study_file_is_refused_in_a_sentence(tmp_path):
    (tmp_path / "study.toml").write_text("policies = " + "[" * 2000 + "]" * 2000)
    with pytest.raises(ValueError, match="nested too deeply"):
        Study.from_toml(tmp_path / "study.toml")


def test_too_many_grids_are_refused_before_the_rest_are_read():
    def specs():
        yield from [{"name": "ucb1", "grid": {"scale": range(900)}}] * 2
        pytest.fail("a third grid was read")

    with pytest.raises(ValueError, match="at most 1,000 policies"):
        parse_policies(specs())


TYPED = """
import typing
from manyarms import Policy
if typing.TYPE_CHECKING:
    from numpy.typing import NDArray

class Typed(Policy):
    def __init__(self, inner: typing.Optional[Policy] = None, team: list[Policy] | None = None,
                 policy_name: str = "", size: int = 1, table: "NDArray[float]" = None):
        self.given = inner, team, policy_name, table

    def select(self, step, rng):
        return 0
"""


@pytest.mark.parametrize("first_line", ["", "from __future__ import annotations"])
def test_annotations_say_what_a_value_is(tmp_path, first_line):
    (tmp_path / "typed.py").write_text(first_line + TYPED)
    (tmp_path / "t.csv").write_text("a,b\n3,5\n")
    policy = parse_policy(
        "typed.py:inner=ucb1,team=thompson,policy-name=ucb1,table=t.csv", tmp_path
    )
    assert policy.given[:3] == (UCB1(), [Thompson()], "ucb1")
    assert policy.given[3].tolist() == [[3, 5]]
    with pytest.raises(TypeError, match="size must be one number"):
        parse_policy("typed.py:size=1,2", tmp_path)
