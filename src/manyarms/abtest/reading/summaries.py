"""What can be wrong with a summary as a whole, though each of its rows is right."""

import re
from typing import Any

import numpy as np

from manyarms.abtest.reading.layout import Layout
from manyarms.stats import Floats, clearly_differ
from manyarms.tables import PERHAPS_TOTAL, Source

_NAMED_LIKE_A_VARIANT = r"(?i).?|.*(\d|control|original|baseline|varia|version|treatment|\b.\b).*"


def totals_among(names: list[str], totals: Floats) -> Any:
    """Which "variants" are the sum of others, in any language. `totals` is figure x variant."""
    pivoted = {f"{name} total".casefold() for name in names}  # as a pivot table has them
    real = np.array([name.casefold() not in pivoted for name in names])
    hinted = np.array([bool(re.fullmatch(PERHAPS_TOTAL, name)) for name in names])
    for arm in np.argsort(-totals[0], kind="stable"):
        others = real & (np.arange(len(names)) != arm)
        plain = others & ~hinted if (others & ~hinted).sum() > 1 else others
        if real[arm] and plain.sum() > 1 and totals[0, arm] > 0:
            rest = totals[:, plain].sum(axis=1)
            if hinted[arm]:
                average = np.allclose(totals[:, arm], rest / plain.sum(), rtol=0, atol=0.5)
                is_average = average and names[arm].casefold() in ("average", "mean")
                real[arm] = not (is_average or np.allclose(totals[:, arm], rest, rtol=0.05))
            elif not re.fullmatch(_NAMED_LIKE_A_VARIANT, names[arm]):
                real[arm] = not (rest.all() and np.allclose(totals[:, arm], rest, rtol=1e-9))
    return ~real


def own_counts(source: Source, sums: Floats, present: Any, cumulative: bool | None) -> Floats:
    """Each period's own `sums`, the first two of which are visitors and the reward.

    Adding up running totals would invent evidence, so the user is asked about rows that rise.
    """
    latest = np.maximum.accumulate(present * np.arange(len(present))[:, None])
    steps = np.diff(np.take_along_axis(sums, latest[None], axis=1), axis=1, prepend=0.0)
    seen_before = present & (present.cumsum(axis=0) > 1)
    rises, falls = (steps[:2, seen_before] > 0).sum(), (steps[:2, seen_before] < 0).sum()
    if cumulative and (steps[0] < 0).any():
        raise source.error("the rows cannot be running totals: a number of visitors falls")
    # A few counts may well rise by chance, but then not by much. A rare fall may be a correction.
    grown = steps[0, seen_before].sum() > 0.1 * steps[0, ~seen_before].sum()
    if cumulative is None and rises > 10 * falls and (rises >= 6 or grown):
        raise source.error(
            "the counts rise from each period to the next, as running totals do: say whether they "
            "are with --cumulative or --no-cumulative (in Python, cumulative=)"
        )
    return steps if cumulative else sums


def refuse_unsafe_sums(source: Source, layout: Layout) -> None:
    """A variant's rows may be added up if none is there twice, and traffic was split alike."""
    cells = ", ".join(f"c{place}" for place in range(len(source.header)) if place != source.origin)
    twice = f"SELECT [{cells}] FROM parsed WHERE fault IS NULL AND n > 30 GROUP BY arm, 1"
    for (row,) in source.query(f"{twice} HAVING count(*) > 1 LIMIT 1"):
        shown = ", ".join(filter(None, row))[:120]
        raise source.error(f"the row ({shown}) is there twice: delete one, or add them up")
    for place in layout.unused if layout.periods is None else ():
        query = f"SELECT dense_rank() OVER (ORDER BY c{place}), dense_rank() OVER (ORDER BY arm), n"
        levels, arms, n = np.array(source.query(f"{query} FROM parsed WHERE fault IS NULL")).T
        seen = np.zeros((int(levels.max()), int(arms.max())))
        np.add.at(seen, (levels.astype(int) - 1, arms.astype(int) - 1), n)
        # Where most values belong to one variant, the column describes variants, or is a figure.
        if 2 * ((seen > 0).sum(axis=1) > 1).sum() > len(seen) and differ_in_split(seen):
            raise source.error(
                f"traffic was split differently for each {source.listed([place])}, so totals could "
                "favour the wrong variant: compare within each by naming it with --time (in "
                "Python, time=), or delete that column"
            )


def differ_in_split(seen: Floats) -> bool:
    """Whether the rows of counts are clearly not in the same proportions."""
    seen = seen[seen.any(axis=1)][:, seen.any(axis=0)]
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0) / seen.sum())
    return clearly_differ(seen, expected, (len(seen) - 1) * (seen.shape[1] - 1))
