"""The contracts for plug-ins, as checks whose failures name the rule broken."""

from typing import TYPE_CHECKING

from manyarms.core import lazy_exports

if TYPE_CHECKING:
    from manyarms.checks.environment import check_environment as check_environment
    from manyarms.checks.policy import check_policy as check_policy
    from manyarms.checks.rules import CheckFailed as CheckFailed
    from manyarms.checks.rules import Rule as Rule
else:
    __getattr__, __dir__, __all__ = lazy_exports(__name__)
