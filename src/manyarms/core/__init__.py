"""The contracts for policies and environments, and the one loop that drives them."""

from manyarms.core.choice import argmax
from manyarms.core.delays import Delay, GeometricDelay, UniformDelay
from manyarms.core.environment import Environment
from manyarms.core.ledger import Round
from manyarms.core.needs import Needs
from manyarms.core.policy import Policy
from manyarms.core.runner import Result, Runner
from manyarms.core.step import Feedback, Step
from manyarms.core.streams import Seed

__all__ = [
    "Delay",
    "Environment",
    "Feedback",
    "GeometricDelay",
    "Needs",
    "Policy",
    "Result",
    "Round",
    "Runner",
    "Seed",
    "Step",
    "UniformDelay",
    "argmax",
]
