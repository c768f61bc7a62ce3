"""Estimates and their intervals."""

from typing import TYPE_CHECKING

from manyarms.core import lazy_exports

if TYPE_CHECKING:
    from manyarms.stats.chi_square import clearly_differ as clearly_differ
    from manyarms.stats.intervals import RISK as RISK
    from manyarms.stats.intervals import Estimate as Estimate
    from manyarms.stats.intervals import Floats as Floats
    from manyarms.stats.intervals import estimate as estimate
    from manyarms.stats.intervals import fewest_runs as fewest_runs
    from manyarms.stats.intervals import margin as margin
    from manyarms.stats.intervals import paired_difference as paired_difference
    from manyarms.stats.intervals import proportion as proportion
    from manyarms.stats.intervals import rank as rank
    from manyarms.stats.intervals import runs_to_trust as runs_to_trust
else:
    __getattr__, __dir__, __all__ = lazy_exports(__name__)
