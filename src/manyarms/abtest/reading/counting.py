"""Visitors and conversions by day and variant: all that `analyze` and `plan` need of a table."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np

from manyarms.abtest.reading import rows
from manyarms.abtest.reading.counts import Counts, Metric, Weighted
from manyarms.abtest.reading.layout import Columns, find_layout, known_names
from manyarms.core.validation import whole
from manyarms.stats import Floats
from manyarms.tables import Source, opened

MAX_CELLS = 200_000  # days x variants
_NAMED_LIKE_A_VARIANT = r"(?i).?|.*(\d|control|original|baseline|varia|version|treatment|\b.\b).*"


def _from_mapping(counts: Mapping[Any, Any]) -> Counts:
    """From `{name: (visitors, conversions)}`."""
    pairs = {}
    for name, pair in counts.items():
        if not isinstance(pair, Sequence | np.ndarray) or len(pair) != 2:
            raise TypeError(f"{name!r} must have (visitors, conversions), not {pair!r}")
        exact = [int(n) if isinstance(n, float) and n.is_integer() else n for n in pair]
        visitors = whole()(f"the visitors of {name!r}", exact[0])
        conversions = whole()(f"the conversions of {name!r}", exact[1])
        if conversions > visitors:
            raise ValueError(f"{name!r} has more conversions than visitors: {pair!r}")
        pairs[str(name)] = visitors, conversions
    if not 2 <= len(pairs) == len(counts) <= rows.MAX_VARIANTS:
        raise ValueError(f"give from 2 to {rows.MAX_VARIANTS} variants, with different names")
    names = rows.in_order(pairs)
    table = np.array([pairs[name] for name in names], dtype=float).T
    return Counts(names, table[:1], Metric.of_conversions(table[1:]))


def read_counts(table: Any, cumulative: bool | None = None, **columns: Unpack[Columns]) -> Counts:
    """Read a path, a data frame or `{name: (visitors, conversions)}`.

    `cumulative` says whether a daily summary holds running totals. It is needed only if the rows
    look as if they might.
    """
    if isinstance(table, Counts | Mapping):
        if cumulative or any(name is not None for name in columns.values()):
            raise TypeError("counts that are given directly have no columns to name")
        return table if isinstance(table, Counts) else _from_mapping(table)
    with opened(table, partial(known_names, columns)) as source:
        layout = find_layout(source, columns)
        days = [(each.position, each.day, "date") for each in layout.clocks if each.day][:1]
        parsed = rows.parse(source, layout, binary=True, extras=days)
        names, sums, lines = _aggregate(parsed, "x0" if days else "0")
        if layout.visitors is not None:
            names, sums, lines = _without_totals(source, names, sums, lines)
            if lines.max() > 1:
                source.notes.append(f"Added up the rows of each variant{' and day' * len(days)}.")
        if layout.arm is not None and (
            layout.visitors is None or not lines.all() or lines.max() > 1
        ):
            rows.refuse_respellings(source, names)
        if len(names) < 2:
            raise source.error(f"a test needs two variants, and there is only {names[0]!r}")
        visitors, conversions, *weights = sums
        if layout.visitors is not None and days:
            visitors, conversions = _per_day(source, sums[:2], lines > 0, cumulative)
        elif cumulative:
            raise source.error("only a summary with a day column can be cumulative")
    weighted = None
    if layout.probability is not None:
        size, won = _effective(visitors, *weights)
        weighted = Weighted(size, Metric.of_conversions(won), (), weights[0], weights[2])
    starts = range(len(visitors) if days else 0)
    periods, reward = [f"day {day + 1}" for day in starts], Metric.of_conversions(conversions)
    return Counts(names, visitors, reward, (), periods, starts, weighted, None, source.notes)


def _aggregate(parsed: rows.Rows, day: str) -> tuple[list[str], Floats, Floats]:
    """Names; day x variant sums of visitors, conversions and weights; and the rows in each."""
    source, layout = parsed.source, parsed.layout
    if layout.arm is None:
        labels = [source.header[place] for place in layout.rewards]
        sums = ", ".join(f"[count(v{i}), sum(v{i})]" for i in range(parsed.values))
    elif layout.visitors is not None:
        sums = "[sum(v0), sum(v1)]"
    else:
        weight = "1 / probability"
        sums = f"[count(*), sum(v0), sum({weight}), sum(v0 * {weight}), sum(pow({weight}, 2))]"
    groups = source.query(
        f"SELECT fault IS NULL, if(fault IS NULL, {day}, NULL), if(fault IS NULL, arm, NULL), "
        f"count(*), [{sums}] FROM parsed GROUP BY 1, 2, 3 LIMIT {MAX_CELLS + 2}"
    )
    if not all(group[0] for group in groups):
        parsed.set_aside()
    found = [
        (when, rows.variant_name(name), [lines, *(value or 0 for value in numbers)])
        for good, when, arm, lines, each in groups
        for name, numbers in zip(labels if layout.arm is None else [arm], each, strict=True)
        if good
    ]
    if not found:
        raise source.error("there are no rows of data")
    days = {when: i for i, when in enumerate(sorted({cell[0] for cell in found}))}
    names = {name: i for i, name in enumerate(rows.in_order(cell[1] for cell in found))}
    if len(names) > rows.MAX_VARIANTS:
        raise rows.too_many_variants(source)
    if max(len(days) * len(names), len(groups) - 1) > MAX_CELLS:
        raise source.error(
            f"days times variants is over {MAX_CELLS:,}: is --time the right column?"
        )
    table = np.zeros((len(found[0][2]), len(days), len(names)))
    for when, name, numbers in found:
        table[:, days[when], names[name]] += numbers
    return list(names), table[1:], table[0]


def _without_totals(
    source: Source, names: list[str], sums: Floats, lines: Floats
) -> tuple[list[str], Floats, Floats]:
    """Drop a "variant" that is the sum of others, whatever it is called and in any language."""
    totals = sums.sum(axis=1)
    pivoted = {f"{name} total".casefold() for name in names}  # as a pivot table has them
    real = np.array([name.casefold() not in pivoted for name in names])
    hinted = np.array([bool(re.fullmatch(rows.PERHAPS_TOTAL, name)) for name in names])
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
                real[arm] = not (rest.all() and np.array_equal(totals[:, arm], rest))
    for arm in np.flatnonzero(~real):
        source.notes.append(f"Set aside {names[arm]!r}: it totals other rows, and is no variant.")
    return [names[arm] for arm in np.flatnonzero(real)], sums[:, :, real], lines[:, real]


def _per_day(source: Source, sums: Floats, present: Any, cumulative: bool | None) -> Floats:
    """Each day's own counts. Adding up running totals would invent evidence."""
    for day in range(1, len(present) if cumulative else 0):
        sums[:, day] = np.where(present[day], sums[:, day], sums[:, day - 1])
    steps = np.diff(sums, axis=1, prepend=0.0)
    rising = bool((steps[1] >= 0).all() and (steps[0] >= steps[1]).all())
    if cumulative and not rising:
        raise source.error("the rows cannot be running totals: a count falls, or outruns visitors")
    growing = len(present) > 2 and (sums[0, -1] >= 0.7 * len(present) * sums[0, 0]).all()
    if cumulative is None and rising and growing and steps[0].all():
        raise source.error(
            "every count rises every day, as running totals do: say whether they are with "
            "--cumulative or --no-cumulative (in Python, cumulative=)"
        )
    return steps if cumulative else sums


def _effective(
    visitors: Floats, weight: Floats, won: Floats, square: Floats
) -> tuple[Floats, Floats]:
    """Kish's effective visitors, converting at the rate weighted by inverse probability.

    A variant's weights should add up to the day's visitors. If they fall clearly short, it went
    unseen for part of the day, and that part counts as one more heavy, unknown observation.
    """
    noise = 3 * np.sqrt(np.maximum(square - weight, 0))
    unseen = np.maximum(visitors.sum(axis=1, keepdims=True) - weight - noise, 0)
    size = weight**2 / np.maximum(square + unseen**2, 1)
    return size, size * won / np.maximum(weight, 1)
