"""Multi-armed bandit simulation: policies in plain Python, at compiled speed."""

from typing import TYPE_CHECKING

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
from manyarms.core.lazy import lazy_names
from manyarms.engine import InterpretedWarning, NotCompilable
from manyarms.policies import IndexPolicy, RandomizedPolicy
from manyarms.rule import epsilon_greedy

if TYPE_CHECKING:
    from manyarms.checks import check_environment, check_policy
    from manyarms.experiments import compare
    from manyarms.live.learner import Learner

_HOMES = {
    "live": ["Learner"],
    "checks": ["check_environment", "check_policy"],
    "experiments": ["compare"],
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

__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
