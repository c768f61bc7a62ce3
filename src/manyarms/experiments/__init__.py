"""Replications, their statistics, and studies. See docs/studies.md.

`compare` gives a `Comparison`, which has an `Outcome` for each policy. `Study.run` and `load` give
`Results`, which have a `Comparison` for each environment. The `parse_` functions read the specs
that the command line and study files share.
"""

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
from manyarms.experiments.statistics import Estimate
from manyarms.experiments.study import Study, compare
from manyarms.experiments.sweep import Sweep
from manyarms.experiments.syntax import parse_value
from manyarms.experiments.table import Table

__all__ = [
    "Comparison",
    "Curve",
    "Design",
    "Estimate",
    "Grid",
    "Outcome",
    "Results",
    "Study",
    "Sweep",
    "Table",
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
    "parse_value",
]
