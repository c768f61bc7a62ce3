"""From a user's tables to advice."""

from typing import TYPE_CHECKING

from manyarms.core.lazy import lazy_names

if TYPE_CHECKING:
    from manyarms.abtest.analysis.verdict import Analysis, analyze
    from manyarms.abtest.planning.prospects import Plan
    from manyarms.abtest.planning.simulation import plan
    from manyarms.abtest.replaying.evaluation import Replay, replay

# Imported on first use, because they bring DuckDB and SciPy with them.
_HOMES = {
    "analysis.verdict": ["Analysis", "analyze"],
    "planning.simulation": ["plan"],
    "planning.prospects": ["Plan"],
    "replaying.evaluation": ["Replay", "replay"],
}

__all__ = ["Analysis", "Plan", "Replay", "analyze", "plan", "replay"]

__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
