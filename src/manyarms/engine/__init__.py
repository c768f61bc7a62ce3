"""Runs a job's own Python methods, interpreted or compiled, with the same result."""

from manyarms.engine.constants import constant
from manyarms.engine.driver import ENGINES, Job, choose, execute
from manyarms.engine.errors import InterpretedWarning, NotCompilable
from manyarms.engine.seeding import reseed

__all__ = [
    "ENGINES",
    "InterpretedWarning",
    "Job",
    "NotCompilable",
    "choose",
    "constant",
    "execute",
    "reseed",
]
