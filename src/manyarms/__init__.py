"""Multi-armed bandit simulation: policies in plain Python, at compiled speed."""

from typing import TYPE_CHECKING

from manyarms.core import lazy_exports

if TYPE_CHECKING:
    from manyarms.checks import check_environment as check_environment
    from manyarms.checks import check_policy as check_policy
    from manyarms.core import Environment as Environment
    from manyarms.core import Feedback as Feedback
    from manyarms.core import GeometricDelay as GeometricDelay
    from manyarms.core import Needs as Needs
    from manyarms.core import Policy as Policy
    from manyarms.core import Result as Result
    from manyarms.core import Round as Round
    from manyarms.core import Runner as Runner
    from manyarms.core import Step as Step
    from manyarms.core import UniformDelay as UniformDelay
    from manyarms.core import argmax as argmax
    from manyarms.core import instance_of as instance_of
    from manyarms.core import number as number
    from manyarms.core import one_of as one_of
    from manyarms.core import optional as optional
    from manyarms.core import parameter as parameter
    from manyarms.core import per_arm as per_arm
    from manyarms.core import positive as positive
    from manyarms.core import probability as probability
    from manyarms.core import state as state
    from manyarms.core import whole as whole
    from manyarms.engine import InterpretedWarning as InterpretedWarning
    from manyarms.engine import NotCompilable as NotCompilable
    from manyarms.experiments import compare as compare
    from manyarms.live import Learner as Learner
    from manyarms.policies import IndexPolicy as IndexPolicy
    from manyarms.policies import RandomizedPolicy as RandomizedPolicy
    from manyarms.rule import epsilon_greedy as epsilon_greedy
else:
    __getattr__, __dir__, __all__ = lazy_exports(__name__)
