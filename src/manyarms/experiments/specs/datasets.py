"""Tables that a spec names by their file, for environments that are made of data."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from manyarms.tables import (
    TOTAL,
    Rows,
    Rule,
    Source,
    is_word,
    looks_like_a_date,
    opened,
    plain,
)

MAX_VALUES = 100_000_000
MAX_CATEGORIES = 100  # of a column of words
_INDEX = r"index|row( ?(id|number|names?))?|unnamed \d+|((user|visitor) ?)?id|visitor|user"
_TIME = "t|time|timestamp|date ?time|date|day|week|month|hour|period|round|step|trial"
_MISSING = r"(?i)na|n/a|#n/a|nan|null|\?|-|\."


def read_arguments(arguments: dict[str, str], folder: Path) -> dict[str, Any]:
    """Read the file that the first argument names. Each other one takes a column out of it.

    A file that is used whole holds rewards, so each of its cells must be a number. Otherwise it
    holds features, which may be words or be missing.

    Args:
        arguments: The text given for each parameter that takes an array.
        folder: Where a relative path starts.
    """
    (first, file), *others = arguments.items()
    with opened(folder / Path(file).expanduser()) as source:
        taken = {name: source.position(typed) for name, typed in others}
        places = _columns(source, list(taken.values()))
        found = _features(source, places, taken) if taken else (_rewards(source, places), {})
    for note in source.notes:
        if note.startswith(("Set aside", "Filled")):
            warnings.warn(f"{file}: {note}", stacklevel=2)
    return {first: found[0], **found[1]}


def _columns(source: Source, taken: list[int]) -> list[int]:
    """The columns of data: all but those that are `taken`, or that number or date the rows."""
    named, top = any(source.header), [cell for cell in source.sample[0] if cell]
    filled = [p for p, name in enumerate(source.header) if name or source.column(p)]
    filled = [p for p in filled if not named or any(source.header[p:])]  # or a row is too long
    if not named and len(top) > 1 and _counts_up(top):
        raise source.error("the first row may be data or column numbers: name the columns")

    def is_data(place: int) -> bool:
        name, cells = plain(source.header[place]), source.column(place)
        if place == filled[0] and ((named and not name) or (cells[2:] and _counts_up(cells[:-1]))):
            return len(cells) < 4 and bool(name) and not _counts_up(cells)
        dated = re.fullmatch(_TIME, name) or (cells and looks_like_a_date(cells[0]))
        return not re.fullmatch(_INDEX, name) and bool(taken or not dated)

    if not (places := [place for place in filled if place not in taken and is_data(place)]):
        raise source.error("no column holds data, beside those that number or date the rows")
    return places


def _counts_up(cells: Sequence[str]) -> bool:
    """Whether these are row or column numbers, from 0 or from 1."""
    return any(all(c == str(i) for i, c in enumerate(cells, start)) for start in (0, 1))


def _read(rows: Rows, names: list[str]) -> list[Any]:
    source, limit = rows.source, MAX_VALUES // len(names)
    source.db.execute("SET memory_limit = '4GB'")  # the table is held whole
    query = f"SELECT fault IS NULL AS good, {', '.join(names)} FROM parsed LIMIT {limit + 1}"
    good, *columns = source.db.execute(query).fetchnumpy().values()
    if len(good) > limit:
        raise source.error(f"a table of these columns may have at most {limit:,} rows")
    if not good.all():
        rows.set_aside()
    return [column[good] for column in columns]


def _share_of_words(source: Source, place: int) -> float:
    cells = [cell for cell in source.column(place)[:200] if not re.fullmatch(_MISSING, cell)]
    return sum(map(is_word, cells)) / max(len(cells), 1)


def _needs_number(source: Source, place: int, unless: str = "false") -> Rule:
    problem = f"{{}} under {source.listed([place])}, which is not a number"
    return Rule(place, f"if(isfinite(v{place}), true, {unless})", problem)


def _rewards(source: Source, places: list[int]) -> Any:
    for place in [place for place in places if _share_of_words(source, place) == 1]:
        source.notes.append(f"Set aside the column {source.listed([place])}: it holds no number.")
        places.remove(place)
    if not places:
        raise source.error("no column holds numbers")
    fields = {f"v{place}": source.number(place) for place in places}
    rules = [_needs_number(source, place) for place in places]
    rules.append(Rule(0, f"NOT regexp_full_match(coalesce(c0, ''), '{TOTAL}|mean|average')", "{}"))
    table = np.column_stack(_read(Rows.parse(source, fields, rules, list(fields)), list(fields)))
    if (
        len(table) > 20
        and (np.diff(table[:, 0]) > 0).all()
        and table[-1, 0] > table[:, 1:].max(initial=1)
    ):
        raise source.error(
            f"{source.listed(places[:1])} rises with every row, as a time does. If it is one, call "
            "it 'time'; if it is an arm, move it behind another"
        )
    return table


def _features(source: Source, places: list[int], taken: dict[str, int]) -> tuple[Any, Any]:
    """Numbers, with their column's mean where missing; and a column of 0 and 1 for each word."""
    fields, rules, worded = {}, [], []
    for place in [*taken.values(), *places]:
        missing = f"regexp_full_match(coalesce(c{place}, '-'), '{_MISSING}')"
        if place in taken.values():
            beside = ", ".join(f"c{other}" for other in places)
            label = f"NOT regexp_full_match(c{place}, '{TOTAL}') AND coalesce({beside}) IS NOT NULL"
            rules.append(Rule(place, label, "the label {}, and no features"))
        if _share_of_words(source, place) > 0.5:
            worded.append(place)
            fields[f"v{place}"] = f"if({missing} AND {place in places}, '', c{place})"
        else:
            fields[f"v{place}"] = source.number(place)
            rules.append(_needs_number(source, place, missing if place in places else "false"))
    summed = [f"v{place}" for place in places if place not in worded]
    rows = Rows.parse(source, fields, rules, summed, label=next(iter(taken.values())))
    read = dict(zip([*taken.values(), *places], _read(rows, list(fields)), strict=True))

    for place in worded:  # Cat and cat are one word
        read[place] = np.array(
            [unicodedata.normalize("NFKC", x).casefold().rstrip(".") for x in read[place]]
        )
    columns, gaps = [], 0
    for place in places:
        if place not in worded:
            values = np.ma.masked_invalid(np.ma.filled(read[place], np.nan))
            columns.append(values.filled(values.mean() if values.count() else 0.0))
            gaps += len(values) - values.count()
        elif len(kinds := np.setdiff1d(read[place], [""])) <= MAX_CATEGORIES:
            columns += [read[place] == kind for kind in kinds]
        else:
            many = f"it has over {MAX_CATEGORIES} different words"
            source.notes.append(f"Set aside the column {source.listed([place])}: {many}.")
        if len(columns) * len(read[place]) > MAX_VALUES:
            raise source.error(f"its rows times its features are over {MAX_VALUES:,}")
    if gaps:
        source.notes.append(f"Filled missing numbers with their column's mean: {gaps:,}.")
    if not columns:
        raise source.error("no column holds features")
    return np.column_stack(columns).astype(float), {name: read[p] for name, p in taken.items()}
