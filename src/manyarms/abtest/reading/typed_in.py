"""Counts that are given as numbers, and not as a table."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from manyarms.abtest.reading import variants
from manyarms.abtest.reading.counts import Counts, Metric
from manyarms.core import whole


def is_table(value: Any) -> bool:
    return isinstance(value, str) or hasattr(value, "__fspath__") or hasattr(value, "columns")


def from_mapping(counts: Mapping[Any, Any]) -> Counts:
    """From `{name: (visitors, conversions)}` or `{name: (visitors, mean, sd)}`."""
    rows = {}
    for name, row in counts.items():
        if not isinstance(row, tuple | list | np.ndarray) or len(row) not in (2, 3):
            wanted = "(visitors, conversions) or (visitors, mean, sd)"
            raise TypeError(f"{name!r} must have {wanted}, not {row!r}")
        exact = [int(n) if isinstance(n, float) and n.is_integer() else n for n in row]
        n = whole()(f"the visitors of {name!r}", exact[0])
        if len(row) == 2 and whole()(f"the conversions of {name!r}", exact[1]) > n:
            raise ValueError(f"{name!r} has more conversions than visitors: {row!r}")
        if len(row) == 3 and not (math.isfinite(row[1]) and 0 <= row[2] < math.inf):
            raise ValueError(f"{name!r} needs a finite mean, and an sd of 0 or more: {row!r}")
        rows[str(name)] = row
    if not 2 <= len(rows) == len(counts) <= variants.MAX_VARIANTS:
        raise ValueError(f"give from 2 to {variants.MAX_VARIANTS} variants, with different names")
    if len(set(map(len, rows.values()))) > 1:
        raise ValueError("give conversions for every variant, or a mean and an sd for every one")
    names = variants.in_order(rows)
    visitors, value, *sd = np.array([rows[name] for name in names], dtype=float).T[:, None]
    if not sd:
        return Counts(names, visitors, Metric.of_conversions(value))
    squares = np.maximum(visitors - 1, 0) * sd[0] ** 2 + visitors * value**2
    return Counts(names, visitors, Metric("reward", False, visitors * value, squares))
