"""The contracts for plug-ins, as checks whose failures name the rule broken."""

from manyarms.checks.environment import check_environment
from manyarms.checks.policy import check_policy
from manyarms.checks.rules import CheckFailed, Rule

__all__ = ["CheckFailed", "Rule", "check_environment", "check_policy"]
