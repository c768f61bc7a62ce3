"""A log of decisions, in time order, with the chance that each had of being made."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from manyarms.abtest.reading import rows
from manyarms.abtest.reading.layout import Columns, find_layout, known_names, position
from manyarms.stats import Floats, clearly_differ
from manyarms.tables import Source, cells, opened

MAX_ROWS = 20_000_000
MAX_VALUES = 100_000_000  # rows x columns of context or of rewards
_STRETCHES = 10  # of the log, among which a constant split must look constant

Arms = NDArray[np.int64]


@attrs.frozen(eq=False)
class Log:
    """Arms are positions in `names`, which is sorted."""

    names: list[str]
    arms: Arms
    rewards: Floats  # row x 1; or row x arm if the log is `complete`
    probabilities: Floats
    contexts: Floats  # row x feature
    notes: Sequence[str]

    @property
    def complete(self) -> bool:
        """Whether each row has the reward of every arm, so that `arms` means nothing."""
        return bool(self.rewards.shape[1] > 1)


def read_log(table: Any, columns: Columns, context: Sequence[str], constant_split: bool) -> Log:
    with opened(table, partial(known_names, columns)) as source:
        features = [position(source, name) for name in context]
        layout = find_layout(source, columns)
        if layout.visitors is not None:
            raise source.error("replay needs one row for each visitor, and this is a summary")
        if {layout.arm, *layout.rewards} & set(features):
            raise source.error("a context must not hold the variant or the reward")
        extras = [(each.position, each.order, "time") for each in layout.clocks]
        extras += [(place, cells.number(source, place), "number") for place in features]
        parsed = rows.parse(source, layout, binary=False, extras=extras)
        fields = [f"v{i}" for i in range(parsed.values)] + [f"x{i}" for i in range(len(extras))]
        labels, read = _columns(parsed, ["probability", *fields])

    probabilities, *values = read
    rewards, times = values[: parsed.values], values[parsed.values :][: len(layout.clocks)]
    order = np.lexsort(times[::-1]) if times else np.arange(len(probabilities))
    contexts = np.reshape(values[len(values) - len(features) :], (len(features), len(order))).T[
        order
    ]
    if not times:
        source.notes.append("There is no time column, so the rows were taken in file order.")
    if layout.arm is None:
        headers = [rows.variant_name(source.header[place]) for place in layout.rewards]
        names = rows.in_order(headers)
        every = np.column_stack([rewards[headers.index(name)] for name in names])[order]
        every = every[~np.isnan(every).all(axis=1)]  # blank rows
        if np.isnan(every).any() or features:
            raise source.error(
                "with one column for each variant, replay needs every cell, and no context"
            )
        arms = np.zeros(len(every), dtype=np.int64)
        return Log(names, arms, every, np.ones(len(arms)), contexts, source.notes)

    spelled = [rows.variant_name(name) for name in labels.categories]
    names = rows.in_order(spelled)
    rows.refuse_respellings(source, names)
    if len(names) < 2:
        raise source.error(f"a replay needs two variants, and there is only {names[0]!r}")
    arms = np.array([names.index(name) for name in spelled])[labels.codes[order]]
    if layout.probability is None:
        probabilities = _from_traffic(source, arms, constant_split)
    else:
        probabilities = np.minimum(probabilities[order], 1.0)
        _check_probabilities(source, names, arms, probabilities)
    _refuse_sorted_by_arm(source, arms, probabilities)
    return Log(names, arms, rewards[0][order, None], probabilities, contexts, source.notes)


def _columns(parsed: rows.Rows, fields: list[str]) -> tuple[Any, list[Floats]]:
    """The variants as a pandas `Categorical`, and the other fields as arrays, in file order."""
    source, limit = parsed.source, min(MAX_ROWS, MAX_VALUES // len(fields))
    wanted = f"fault IS NULL AS good, arm::VARCHAR AS arm, {', '.join(fields)}"
    source.db.execute("SET memory_limit = '4GB'")  # unlike counts, a log is held whole
    source.db.execute(f"CREATE TABLE log AS SELECT {wanted} FROM parsed LIMIT {limit + 1}")
    ((count, good, variants),) = source.query(
        "SELECT count(*), count(if(good, 1, NULL)), count(DISTINCT if(good, arm, NULL)) FROM log"
    )
    if count > limit:
        raise source.error(f"a log of these columns may have at most {limit:,} rows")
    if variants > rows.MAX_VARIANTS:
        raise rows.too_many_variants(source)
    if good < count:
        parsed.set_aside()
    if not good:
        raise source.error("there are no rows of data")
    named = "SELECT DISTINCT coalesce(arm, '') FROM log WHERE good"
    source.db.execute(f"CREATE TYPE variant_name AS ENUM ({named})")
    frame = source.db.sql(
        f"SELECT arm::variant_name AS arm, {', '.join(fields)} FROM log WHERE good"
    ).df()
    return frame["arm"].array, [frame[field].to_numpy(dtype=float) for field in fields]


def _from_traffic(source: Source, arms: Arms, constant_split: bool) -> Floats:
    """Probabilities for a log that has none, if its traffic allows them to be assumed."""
    totals = np.bincount(arms).astype(float)
    # Few enough stretches for each variant to be expected five times in each.
    parts = np.array_split(arms, int(np.clip(totals.min() // 5, 1, _STRETCHES)))
    seen = np.array([np.bincount(part, minlength=len(totals)) for part in parts])
    expected = np.outer(seen.sum(axis=1), totals / len(arms))
    remedy = "Log the probability of each choice, and name that column with --probability"
    if clearly_differ(seen, expected, (len(parts) - 1) * (len(totals) - 1)):
        raise source.error(
            "the split of traffic changes along the log (or its rows are sorted by variant), and "
            f"no column says how. {remedy}"
        )
    if not clearly_differ(totals, np.full(len(totals), totals.mean()), len(totals) - 1):
        source.notes.append("No probabilities are logged. Traffic looks even, and is taken to be.")
        return np.full(len(arms), 1 / len(totals))
    if not constant_split:
        raise source.error(
            f"traffic is clearly uneven ({totals.min():,.0f} to {totals.max():,.0f} rows each), "
            f"and no column says why. {remedy}; or, if the split was the same for every visitor, "
            "say so with --constant-split (in Python, constant_split=True)"
        )
    source.notes.append("Each variant's probability is taken to be its share of the rows.")
    return np.asarray(totals[arms] / len(arms))


def _check_probabilities(source: Source, names: list[str], arms: Arms, chances: Floats) -> None:
    """A variant's inverse probabilities add up to the number of rows, on average, or to less."""
    weights = np.bincount(arms, 1 / chances)
    noise = np.sqrt(np.bincount(arms, (1 - chances) / chances**2))
    for arm in np.flatnonzero(weights > 1.01 * len(arms) + 5 * noise)[:1]:
        raise source.error(
            f"{names[arm]!r} was shown {weights[arm] / len(arms):.2f} times as often as its logged "
            "probabilities allow. They must be the chance of showing the row's variant, and no "
            "variant's rows may be left out"
        )


def _refuse_sorted_by_arm(source: Source, arms: Arms, chances: Floats) -> None:
    if np.count_nonzero(np.diff(arms)) <= arms.max() < (1 - chances).sum() / 20:
        raise source.error("the rows are sorted by variant: replay needs their order in time")
