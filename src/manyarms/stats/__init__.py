"""Estimates and their intervals."""

from manyarms.stats.intervals import (
    RISK,
    Estimate,
    Floats,
    estimate,
    margin,
    paired_difference,
    rank,
)

__all__ = ["RISK", "Estimate", "Floats", "estimate", "margin", "paired_difference", "rank"]
