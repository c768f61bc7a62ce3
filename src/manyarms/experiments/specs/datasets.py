"""Tables that a spec names by their file, for environments that are made of data."""

from pathlib import Path
from typing import Any

import numpy as np

from manyarms.experiments.specs.names import match
from manyarms.tables import Source, cells, opened


def read_arguments(arguments: dict[str, str], folder: Path) -> dict[str, Any]:
    """Read the file that the first argument names. Each other one takes a column out of it."""
    (first, file), *others = arguments.items()
    with opened(folder / Path(file).expanduser()) as source:
        text, numbers = _under_header(source)
    columns = {}
    for name, typed in others:
        column = match(typed, text, f"column of {file}")
        words, values = text.pop(column), numbers.pop(column)
        if words.isna().any():
            raise source.error(f"data row {words.isna().idxmax():,} has nothing under {column!r}")
        # Cat and cat are one label.
        columns[name] = words.str.normalize("NFKC").str.casefold() if values.hasnans else values
    table = numbers.to_numpy(float)
    for row, place in np.argwhere(~np.isfinite(table))[:1]:
        raise source.error(
            f"data row {text.index[row]:,} needs a number under {text.columns[place]!r}, "
            f"not {text.fillna('').iat[row, place]!r}"
        )
    numbered = len(table) > 2 and table.shape[1] > 1 and _counts_up(table[:, 0])
    return {first: table[:, 1:] if numbered else table, **columns}


def _under_header(source: Source) -> tuple[Any, Any]:
    """Data frames of the cells as text and as numbers, without empty rows and columns."""
    places = range(len(source.header))
    numbers = [cells.number(source, place) for place in places]
    text, values = (
        source.db.sql(f"SELECT place, {', '.join(fields)} FROM lines").df().set_index("place")
        for fields in ([f"c{place}" for place in places], numbers)
    )
    names = source.header
    if 0 in values.index and len(top := values.loc[0].dropna()):
        if len(top) > 1 and _counts_up(top):
            raise source.error("the first row may be data or column numbers: name the columns")
        names = [""] * len(names)  # there is no header
        text.index = values.index = text.index + 1
    names = [name or f"column {place + 1}" for place, name in enumerate(names)]
    filled = text.notna().to_numpy() & (text.index > 0)[:, None]
    rows, columns = filled.any(axis=1), filled.any(axis=0)
    text, values = (each.set_axis(names, axis=1).loc[rows, columns] for each in (text, values))
    return text, values


def _counts_up(values: Any) -> bool:
    """Whether these are row or column numbers, from 0 or from 1."""
    return any(np.array_equal(values, np.arange(len(values)) + start) for start in (0, 1))
