"""Replications, their statistics, and studies. See docs/studies.md.

`compare` gives a `Comparison`, which has an `Outcome` for each policy. `Study.run` and `load` give
`Results`, which have a `Comparison` for each environment. The `parse_` functions read the specs
that the command line and study files share.
"""

from typing import TYPE_CHECKING

from manyarms.core import lazy_exports

if TYPE_CHECKING:
    from manyarms.experiments.design import Design as Design
    from manyarms.experiments.entries import Entry as Entry
    from manyarms.experiments.entries import Grid as Grid
    from manyarms.experiments.entries import describe as describe
    from manyarms.experiments.entries import enter as enter
    from manyarms.experiments.entries import grid as grid
    from manyarms.experiments.measures import MEASURES as MEASURES
    from manyarms.experiments.measures import Measure as Measure
    from manyarms.experiments.results.comparison import Comparison as Comparison
    from manyarms.experiments.results.loading import load as load
    from manyarms.experiments.results.outcome import Curve as Curve
    from manyarms.experiments.results.outcome import Outcome as Outcome
    from manyarms.experiments.results.outcome import check_quantiles as check_quantiles
    from manyarms.experiments.results.study_results import Results as Results
    from manyarms.experiments.results.sweep import Sweep as Sweep
    from manyarms.experiments.specs.building import parse_delay as parse_delay
    from manyarms.experiments.specs.building import parse_delays as parse_delays
    from manyarms.experiments.specs.building import parse_environment as parse_environment
    from manyarms.experiments.specs.building import parse_environments as parse_environments
    from manyarms.experiments.specs.building import parse_measures as parse_measures
    from manyarms.experiments.specs.building import parse_policies as parse_policies
    from manyarms.experiments.specs.building import parse_policy as parse_policy
    from manyarms.experiments.specs.names import catalogue as catalogue
    from manyarms.experiments.specs.names import match as match
    from manyarms.experiments.specs.syntax import parse_value as parse_value
    from manyarms.experiments.study import Policies as Policies
    from manyarms.experiments.study import Study as Study
    from manyarms.experiments.study import compare as compare
else:
    __getattr__, __dir__, __all__ = lazy_exports(__name__)
