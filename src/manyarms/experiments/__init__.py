"""Replications, their statistics, and studies. See docs/studies.md.

`compare` gives a `Comparison`, which has an `Outcome` for each policy. `Study.run` and `load` give
`Results`, which have a `Comparison` for each environment. The `parse_` functions read the specs
that the command line and study files share.
"""

from typing import TYPE_CHECKING

from manyarms.core.lazy import lazy_names

if TYPE_CHECKING:
    from manyarms.experiments.design import Design
    from manyarms.experiments.entries import Entry, Grid, describe, enter, grid
    from manyarms.experiments.own_code import is_own_file
    from manyarms.experiments.results.comparison import Comparison
    from manyarms.experiments.results.outcome import MEASURES, Curve, Outcome
    from manyarms.experiments.results.study_results import Results, load
    from manyarms.experiments.results.sweep import Sweep
    from manyarms.experiments.specs.building import (
        parse_delay,
        parse_environment,
        parse_environments,
        parse_policies,
        parse_policy,
    )
    from manyarms.experiments.specs.names import catalogue, match
    from manyarms.experiments.specs.syntax import parse_value
    from manyarms.experiments.study import Policies, Study, compare

# Imported on first use, so that reading a spec or printing a table does not load NumPy.
_HOMES = {
    "design": ["Design"],
    "entries": ["Entry", "Grid", "describe", "enter", "grid"],
    "own_code": ["is_own_file"],
    "results.comparison": ["Comparison"],
    "results.outcome": ["MEASURES", "Curve", "Outcome"],
    "results.study_results": ["Results", "load"],
    "results.sweep": ["Sweep"],
    "specs.building": [
        "parse_delay",
        "parse_environment",
        "parse_environments",
        "parse_policies",
        "parse_policy",
    ],
    "specs.names": ["catalogue", "match"],
    "specs.syntax": ["parse_value"],
    "study": ["Policies", "Study", "compare"],
}

__all__ = [
    "MEASURES",
    "Comparison",
    "Curve",
    "Design",
    "Entry",
    "Grid",
    "Outcome",
    "Policies",
    "Results",
    "Study",
    "Sweep",
    "catalogue",
    "compare",
    "describe",
    "enter",
    "grid",
    "is_own_file",
    "load",
    "match",
    "parse_delay",
    "parse_environment",
    "parse_environments",
    "parse_policies",
    "parse_policy",
    "parse_value",
]

__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
