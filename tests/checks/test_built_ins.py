"""Every built-in policy and environment is exported, keeps the rules, and compiles."""

import inspect
import pkgutil
from importlib import import_module

import pytest

from manyarms import (
    Environment,
    Policy,
    Runner,
    check_environment,
    check_policy,
    environments,
    policies,
)
from manyarms.checks.policy import trial
from manyarms.core.plugins import provides
from manyarms.policies import Uniform

ROWS = [[(3 * row + column) % 7 / 6 for column in range(3)] for row in range(300)]
# A value for each parameter that some built-in cannot do without.
ARGUMENTS = {
    "budget": 500,
    "changes": [50],
    "costs": [0.5, 1.0, 0.2],
    "features": ROWS,
    "gamma": 0.1,
    "labels": list("abc") * 100,
    "means": [0.2, 0.6, 0.4],
    "n_arms": 3,
    "n_features": 4,
    "rates": [0.2, 0.6, 0.4],
    "rewards": ROWS,
    "spends": [30, 10, 20],
    "temperature": 0.1,
}
# Where those values, or the defaults, would not fit or would leave code unplayed.
SPECIAL = {
    "Abrupt": {"means": [[0.2, 0.6], [0.7, 0.1]]},
    "Poisson": {"means": [0.2, 6, 4000]},
    "Seasonal": {"rounds_per_day": 10},
}


def exported(package):
    members = [getattr(package, name) for name in package.__all__]
    return [cls for cls in members if inspect.isclass(cls) and not inspect.isabstract(cls)]


def example(cls):
    parameters = inspect.signature(cls).parameters.values()
    required = {
        each.name: ARGUMENTS[each.name] for each in parameters if each.default is each.empty
    }
    return cls(**required | SPECIAL.get(cls.__name__, {}))


@pytest.mark.parametrize(("package", "base"), [(policies, Policy), (environments, Environment)])
def test_every_public_class_is_exported(package, base):
    modules = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    public = {
        cls
        for module in modules
        for name, cls in inspect.getmembers(import_module(module.name), inspect.isclass)
        if issubclass(cls, base) and name[0] != "_" and not inspect.isabstract(cls)
    }
    bases = {parent for cls in exported(package) for parent in cls.__mro__[1:]}
    assert public - bases <= set(exported(package)) <= public


@pytest.mark.parametrize("cls", exported(policies))
def test_policy(cls):
    policy = example(cls)
    check_policy(policy)
    # The run that the check has just compiled, unless it had to leave it to the interpreter.
    runner, rounds = trial(policy)
    options = {"replication": 0, "record": True, "probabilities": provides(policy, "probabilities")}
    assert runner.run(rounds, engine="compiled", **options).engine == "compiled"


@pytest.mark.parametrize("cls", exported(environments))
def test_environment(cls):
    environment = example(cls)
    check_environment(environment)
    result = Runner(environment, Uniform()).run(10, engine="compiled", replication=0, record=True)
    assert result.engine == "compiled"
    assert environment.reward_range is not None
    assert (result.regret is None) == (cls is environments.Budgeted)
