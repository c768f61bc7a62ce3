"""A log of decisions, in time order, with the chance that each had of being made."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from manyarms.abtest.reading import fields, variants
from manyarms.abtest.reading.layout import Columns, Layout, find_layout
from manyarms.abtest.reading.summaries import differ_in_split
from manyarms.stats import Floats, clearly_differ
from manyarms.tables import Rows, Source

MAX_ROWS = 20_000_000
MAX_VALUES = 100_000_000  # rows x columns of context or of rewards
_STRETCHES = 10  # of the log, among which a constant split must look constant

Arms = NDArray[np.int64]


@attrs.frozen(eq=False)
class Log:
    """One row for each decision.

    Attributes:
        names: The variants, in order of name.
        arms: The position in `names` of each row's variant.
        rewards: Row x 1; or row x arm if the log is `complete`.
        probabilities: The chance that each row's variant had of being shown.
        contexts: Row x feature.
        notes: How the table was read, and what was set aside.
        reward_name: The column of rewards; empty if the log is `complete`.
    """

    names: list[str]
    arms: Arms
    rewards: Floats
    probabilities: Floats
    contexts: Floats
    notes: Sequence[str]
    reward_name: str = ""

    @property
    def complete(self) -> bool:
        """Whether each row has the reward of every arm, so that `arms` means nothing."""
        return bool(self.rewards.shape[1] > 1)


def read_log(table: Any, columns: Columns, context: Sequence[str], constant_split: bool) -> Log:
    """Read a log. The parameters are those of `replay`."""
    with fields.open_table(table, columns) as source:
        features = [source.position(name) for name in context]
        layout = find_layout(source, columns, features=features)
        if layout.visitors is not None:
            raise source.error("replay needs one row for each visitor, and this is a summary")
        if {layout.arm, *layout.metrics} & set(features):
            raise source.error("a context must not hold the variant or the reward")
        times = {f"t{i}": (c.position, c.order, "time") for i, c in enumerate(layout.clocks)}
        seen = {f"x{i}": (p, source.number(p), "number") for i, p in enumerate(features)}
        rows = fields.parse(source, layout, times | seen)
        optional = {"p": layout.probability, "who": layout.user}
        wanted = [*rows.summed, *times, *seen, *(k for k, v in optional.items() if v is not None)]
        names, read = _columns(rows, layout, wanted)

    if times:
        order = np.lexsort([read.pop(time) for time in reversed(times)])
        read = {name: column[order] for name, column in read.items()}
    else:
        source.notes.append("There is no time column, so the rows were taken in file order.")
    if layout.arm is None:
        headers = [variants.variant_name(source.header[place]) for place in layout.metrics]
        names = variants.in_order(headers)
        every = np.column_stack([read[f"v{headers.index(name)}"] for name in names])
        every = every[~np.isnan(every).all(axis=1)]  # blank rows
        if np.isnan(every).any() or features:
            raise source.error(
                "with one column for each variant, replay needs every cell, and no context"
            )
        arms = np.zeros(len(every), dtype=np.int64)
        return Log(names, arms, every, np.ones(len(arms)), every[:, :0], source.notes)

    variants.refuse_respellings(source, names)
    totals: list[Any] = [np.bincount(read["arm"], weights) for weights in (None, read["v0"])]
    variants.refuse_totals(source, names, *totals)
    read = _by_user(source, read) if "who" in read else read
    arms, rewards = read["arm"], read["v0"][:, None]
    if len(names) < 2 or not np.bincount(arms, minlength=len(names)).all():
        raise source.error(f"a replay needs two variants, and there is only {names[arms[0]]!r}")
    if layout.probability is None:
        probabilities = _from_traffic(source, arms, constant_split)
    else:
        probabilities = np.minimum(read["p"], 1.0)
        _check_probabilities(source, names, arms, probabilities)
    if np.count_nonzero(np.diff(arms)) <= arms.max() < (1 - probabilities).sum() / 20:
        raise source.error("the rows are sorted by variant: replay needs their order in time")
    contexts = np.column_stack([rewards[:, :0], *(read[name] for name in seen)])
    reward_name = source.header[layout.metrics[0]]
    return Log(names, arms, rewards, probabilities, contexts, source.notes, reward_name)


def _columns(rows: Rows, layout: Layout, wanted: list[str]) -> tuple[list[str], dict[str, Any]]:
    """The variants' names, and the fields as arrays in file order, with `arm` as a position."""
    source, limit = rows.source, min(MAX_ROWS, MAX_VALUES // len(wanted))
    first = f"SELECT fault, arm FROM parsed LIMIT {limit + 1}"
    groups = source.query(
        f"SELECT hash(arm), arm, count(*), count(fault) FROM ({first}) GROUP BY arm "
        f"ORDER BY 1 LIMIT {100 * variants.MAX_VARIANTS}"
    )
    if sum(group[2] for group in groups) > limit:
        raise source.error(f"a log of these columns may have at most {limit:,} rows")
    spelled = {key: variants.variant_name(arm or "") for key, arm, n, bad in groups if n > bad}
    variants.refuse_too_many(source, len(spelled))
    if any(group[3] for group in groups):
        fields.set_aside(rows, layout)
    if not spelled:
        raise source.error("there are no rows of data")
    source.db.execute("SET memory_limit = '4GB'")  # unlike counts, a log is held whole
    query = f"SELECT hash(arm) AS arm, {', '.join(wanted)} FROM parsed WHERE fault IS NULL"
    read = {k: np.ma.filled(v, np.nan) for k, v in source.db.execute(query).fetchnumpy().items()}
    names = variants.in_order(spelled.values())
    arms = np.array([names.index(name) for name in spelled.values()])
    read["arm"] = arms[np.searchsorted(np.array(list(spelled), np.uint64), read["arm"])]
    return names, read


def _by_user(source: Source, read: dict[str, Any]) -> dict[str, Any]:
    """A user who keeps their variant was one decision, whose reward is that of all their rows."""
    _, first, user, rows = np.unique(read["who"], True, True, True)
    crossed = np.bincount(user, read["arm"] != read["arm"][first][user]) > 0
    if 5 * crossed.sum() >= (rows > 1).sum():  # each row was a decision of its own
        return read
    totals, kept = np.bincount(user, read["v0"]), np.sort(first[~crossed])
    totals = np.minimum(totals, 1) if np.isin(read["v0"], (0, 1)).all() else totals
    source.notes.append(
        f"Counted {len(user):,} rows as {len(first):,} users, each when first seen, and set aside "
        f"the {crossed.sum():,} seen in two variants."
    )
    return {name: column[kept] for name, column in read.items()} | {"v0": totals[user[kept]]}


def _from_traffic(source: Source, arms: Arms, constant_split: bool) -> Floats:
    """Probabilities for a log that has none, if its traffic allows them to be assumed."""
    totals = np.bincount(arms).astype(float)
    # Few enough stretches for each variant to be expected five times in each.
    parts = np.array_split(arms, int(np.clip(totals.min() // 5, 1, _STRETCHES)))
    remedy = "Log the probability of each choice, and name that column with --probability"
    if differ_in_split(np.array([np.bincount(part, minlength=len(totals)) for part in parts])):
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
