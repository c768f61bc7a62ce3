"""Replications, their statistics, and studies.

Running
    `compare(environment, policies, rounds, replications, ...)` gives a `Comparison`.
    `Study(environments, policies, rounds, replications, ...)`, or `Study.from_toml(path)`, has
    `run(workers, engine, out=, cluster=, progress=)`, which gives `Results`.
    `grid(EpsilonGreedy, epsilon=[0.01, 0.1])` stands for several policies or environments.
Reading
    `Results` maps each environment's label to a `Comparison`, which maps each policy's label to an
    `Outcome`. `Estimate`, `Curve`, `Sweep` and `Table` are the parts that they hand out.
Naming, as on the command line and in TOML
    `parse_policy(spec)`, `parse_environment(spec)`, `parse_delay(spec)`, `parse_value(text)`;
    `parse_policies(specs)` and `parse_environments(specs)` allow grids too; `catalogue(Policy)` and
    `catalogue(Environment)` map the built-ins' names to their classes; `describe(plugin)`.
Keeping
    `out=folder` stores and resumes, and `load(folder)` gives `Results`. Both `Results` and
    `Comparison` have `to_dict()`, `to_frame(kind)` and `to_csv(path, kind)`, where `kind` is
    "replications", "curves" or "traffic".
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
