"""Multi-armed bandit simulation: policies in plain Python, at compiled speed."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from manyarms.core import (
    Environment,
    Feedback,
    GeometricDelay,
    Needs,
    Policy,
    Result,
    Round,
    Runner,
    Step,
    UniformDelay,
    argmax,
)
from manyarms.engine import InterpretedWarning, NotCompilable
from manyarms.policies import IndexPolicy, RandomizedPolicy
from manyarms.rule import epsilon_greedy

if TYPE_CHECKING:
    from manyarms.abtest.learner import Learner
    from manyarms.checks import check_environment, check_policy
    from manyarms.experiments import compare

# Imported on first use, because they bring NumPy and more with them.
_LAZY = {
    "Learner": "abtest.learner",
    "check_environment": "checks",
    "check_policy": "checks",
    "compare": "experiments",
}

__all__ = [
    "Environment",
    "Feedback",
    "GeometricDelay",
    "IndexPolicy",
    "InterpretedWarning",
    "Learner",
    "Needs",
    "NotCompilable",
    "Policy",
    "RandomizedPolicy",
    "Result",
    "Round",
    "Runner",
    "Step",
    "UniformDelay",
    "argmax",
    "check_environment",
    "check_policy",
    "compare",
    "epsilon_greedy",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'manyarms' has no attribute {name!r}")
    return getattr(import_module(f"manyarms.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
