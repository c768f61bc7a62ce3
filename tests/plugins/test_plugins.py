"""Plug-ins that were written with no thought for the engine give one answer on every engine."""

import inspect
import linecache
import re
import subprocess
import sys
import textwrap

import pytest
from exactness import exactly
from plugins import containers, coursework, idioms, outsiders, research, worlds

from manyarms import Environment, NotCompilable, Policy, Runner
from manyarms.environments import Bernoulli

ROUNDS = 400
COINS = Bernoulli([0.3, 0.7, 0.5])
# Each environment rides along with one policy, which saves compiling it separately.
WORLDS = {
    coursework.Boltzmann: worlds.WaitingTimes(),
    coursework.RecentHistory: worlds.Fatigue([0.3, 0.7, 0.5]),
    research.GammaPoisson: worlds.Pricing(),
    research.NoisyRegression: worlds.Segments(),
    research.MatrixPerceptron: worlds.Segments(),
}


def defined_in(base, *modules):
    return [
        cls
        for module in modules
        for cls in vars(module).values()
        if inspect.isclass(cls) and issubclass(cls, base) and cls.__module__ == module.__name__
    ]


def ending(result):
    """The result, and every value that the policy ended with, down to its type."""
    return result, exactly(result.policy)


def assert_compiles_and_agrees(policy, environment=COINS):
    runner = Runner(environment, policy)
    for seed in (0, 1):
        expected = ending(runner.run(ROUNDS, seed, "python"))
        compiled = runner.run(ROUNDS, seed, "compiled")
        assert compiled.engine == "compiled"
        assert ending(compiled) == expected
        assert ending(runner.run(ROUNDS, seed, "auto")) == expected


@pytest.mark.parametrize("cls", defined_in(Policy, containers, coursework, research))
def test_ordinary_python_compiles_and_agrees(cls):
    assert_compiles_and_agrees(cls(), WORLDS.get(cls, COINS))


def test_every_environment_is_played():
    assert {type(world) for world in WORLDS.values()} == set(defined_in(Environment, worlds))


def test_a_class_in_a_function_with_a_closure():
    patience = 3

    def tired(losses):
        return losses >= patience

    class Patient(Policy):
        arm = 0
        losses = 0

        def select(self, step, rng):
            if tired(self.losses):
                self.arm, self.losses = (self.arm + 1) % step.n_arms, 0
            return self.arm

        def update(self, step, feedback):
            self.losses = 0 if feedback.reward else self.losses + 1

    assert_compiles_and_agrees(Patient())


CELL = """\
from manyarms import Policy

PRIOR = 2

class Shrunk(Policy):
    def select(self, step, rng):
        scores = [(w + PRIOR) / (n + PRIOR) for w, n in zip(step.totals, step.pulls)]
        return scores.index(max(scores))
"""


def test_a_class_in_a_notebook_cell(monkeypatch):
    # A notebook has no file: it leaves each cell's text in `linecache`, under a made-up name.
    name, namespace = "<ipython-input-1-0a1b2c3d>", {"__name__": "__main__"}
    monkeypatch.setitem(linecache.cache, name, (len(CELL), None, CELL.splitlines(True), name))
    exec(compile(CELL, name, "exec"), namespace)
    assert_compiles_and_agrees(namespace["Shrunk"]())


def test_a_class_in_a_script(tmp_path):
    script = tmp_path / "homework.py"
    main = """
        from manyarms import Runner
        from manyarms.environments import Bernoulli

        runner = Runner(Bernoulli([0.3, 0.7, 0.5]), Shrunk())
        compiled = runner.run(400, engine="compiled")
        print(compiled.engine, compiled == runner.run(400, engine="python"))
    """
    script.write_text(CELL + textwrap.dedent(main))
    ran = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert ran.stdout.split() == ["compiled", "True"], ran.stderr


@pytest.mark.parametrize("cls", defined_in(Policy, outsiders))
def test_other_python_gives_the_same_result_and_effects(cls, capsys, monkeypatch):
    def play(engine):
        monkeypatch.setattr(outsiders, "CALLS", 0)
        result = Runner(COINS, cls()).run(100, 0, engine)
        assert result.engine == "python"
        return ending(result), outsiders.CALLS, capsys.readouterr().out

    assert play("auto") == play("python")


@pytest.mark.parametrize("cls", defined_in(Policy, outsiders))
def test_other_python_is_refused_by_file_and_line(cls):
    with pytest.raises(NotCompilable) as refusal:
        Runner(COINS, cls()).run(100, 0, "compiled")
    lines, first = inspect.getsourcelines(cls)
    marked = [first + offset for offset, line in enumerate(lines) if "# outside" in line]
    named = re.search(r"outsiders\.py\D{1,10}(\d+)", str(refusal.value))
    assert named and int(named[1]) in marked, str(refusal.value)


def test_a_subclass_of_random_is_honoured():
    runner = Runner(COINS, coursework.Optimist())
    runs = [runner.run(100, engine=e, rng=outsiders.Antithetic(3)) for e in ("auto", "python")]
    assert runs[0] == runs[1] != runner.run(100, seed=3)
    with pytest.raises(NotCompilable, match="Antithetic"):
        runner.run(100, engine="compiled", rng=outsiders.Antithetic(3))


@pytest.mark.parametrize(("cls", "environment"), idioms.PORTS)
def test_numpy_as_people_write_it_compiles_and_agrees(cls, environment):
    runner = Runner(environment, cls())
    compiled, interpreted = (
        ending(runner.run(ROUNDS, engine=engine, replication=1))
        for engine in ("compiled", "python")
    )
    assert compiled == interpreted
