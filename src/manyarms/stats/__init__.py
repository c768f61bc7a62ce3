"""Estimates and their intervals."""

from manyarms.stats.chi_square import clearly_differ
from manyarms.stats.intervals import (
    RISK,
    Estimate,
    Floats,
    estimate,
    margin,
    paired_difference,
    rank,
)

__all__ = [
    "RISK",
    "Estimate",
    "Floats",
    "clearly_differ",
    "estimate",
    "margin",
    "paired_difference",
    "rank",
]
