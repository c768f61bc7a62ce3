"""Replications, their statistics, and studies. See docs/studies.md.

`compare` gives a `Comparison`, which has an `Outcome` for each policy. `Study.run` and `load` give
`Results`, which have a `Comparison` for each environment. The `parse_` functions read the specs
that the command line and study files share.
"""

from typing import TYPE_CHECKING

from manyarms.core.lazy import lazy_names

if TYPE_CHECKING:
    from manyarms.experiments.comparison import Comparison
    from manyarms.experiments.design import Design
    from manyarms.experiments.entries import Grid, describe, grid
    from manyarms.experiments.names import catalogue
    from manyarms.experiments.outcome import Curve, Outcome
    from manyarms.experiments.results import Results, load
    from manyarms.experiments.specs import (
        parse_delay,
        parse_environment,
        parse_environments,
        parse_policies,
        parse_policy,
    )
    from manyarms.experiments.study import Study, compare
    from manyarms.experiments.sweep import Sweep

# Imported on first use, so that reading a spec or printing a table does not load NumPy.
_HOMES = {
    "comparison": ["Comparison"],
    "design": ["Design"],
    "entries": ["Grid", "describe", "grid"],
    "names": ["catalogue"],
    "outcome": ["Curve", "Outcome"],
    "results": ["Results", "load"],
    "specs": [
        "parse_delay",
        "parse_environment",
        "parse_environments",
        "parse_policies",
        "parse_policy",
    ],
    "study": ["Study", "compare"],
    "sweep": ["Sweep"],
}

__all__ = [
    "Comparison",
    "Curve",
    "Design",
    "Grid",
    "Outcome",
    "Results",
    "Study",
    "Sweep",
    "catalogue",
    "compare",
    "describe",
    "grid",
    "load",
    "parse_delay",
    "parse_environment",
    "parse_environments",
    "parse_policies",
    "parse_policy",
]

__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
