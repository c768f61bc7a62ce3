"""From a user's tables to advice, and from advice to live traffic."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from manyarms.abtest.analysis import Analysis, analyze
    from manyarms.abtest.learner import Learner
    from manyarms.abtest.planning import plan
    from manyarms.abtest.prospects import Plan
    from manyarms.abtest.replaying import Replay, replay

# Imported on first use, so that a server with a `Learner` loads neither DuckDB nor SciPy.
_LAZY = {
    "Analysis": "analysis",
    "analyze": "analysis",
    "Learner": "learner",
    "Plan": "prospects",
    "plan": "planning",
    "Replay": "replaying",
    "replay": "replaying",
}

__all__ = ["Analysis", "Learner", "Plan", "Replay", "analyze", "plan", "replay"]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
