"""Tables that a spec names by their file, for environments that are made of data."""

import glob
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from manyarms.experiments.names import match

if TYPE_CHECKING:
    import pandas as pd

_SNIFF = """SELECT Delimiter, len(Columns)
    FROM sniff_csv(?, all_varchar = true, strict_mode = false, ignore_errors = ?)"""
# Every row is read, because the sniffer would skip those that it takes for titles.
_READ = """FROM read_csv(?, sep = ?, columns = ?, auto_detect = false, header = false,
    null_padding = true, strict_mode = false, parallel = false, hive_partitioning = false)"""


def read_arguments(arguments: dict[str, str], folder: Path) -> dict[str, Any]:
    """Read the file that the first argument names. Each other one takes a column out of it."""
    if not arguments:
        return {}
    (first, file), *others = arguments.items()
    cells = _under_header(_cells(folder / Path(file).expanduser()), file)
    columns = {}
    for name, typed in others:
        text = cells.pop(match(typed, cells, f"column of {file}"))
        text = text.str.normalize("NFKC").str.casefold()  # Cat and cat are one label
        columns[name] = text if _numbers(text).isna().any() else _numbers(text)
    numbers = cells.apply(_numbers).to_numpy(float)
    if not np.isfinite(numbers).all():
        row, column = np.argwhere(~np.isfinite(numbers))[0]
        place = f"row {cells.index[row] + 1} of column {cells.columns[column]!r}"
        raise ValueError(
            f"{file}: {place} needs a number, not {cells.fillna('').iat[row, column]!r}"
        )
    numbered = len(numbers) > 2 and numbers.shape[1] > 1 and _counts_up(numbers[:, 0])
    return {first: numbers[:, 1:] if numbered else numbers, **columns}


def _cells(path: Path) -> "pd.DataFrame":
    """The file as text, without its empty rows and columns."""
    import duckdb

    path.open("rb").close()
    exactly = glob.escape(str(path.resolve()))
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            # The strict guess sees past titles, and the lenient one past lines of spaces.
            guesses = [
                database.execute(_SNIFF, [exactly, lenient]).fetchall()[0]
                for lenient in (False, True)
            ]
            separator, width = max(guesses, key=lambda guess: guess[1] > 1)
            if width < 2:
                raise ValueError(f"{path} must have two or more columns, in equally long rows")
            # One column to spare shows a row with too many cells.
            columns = {f"c{place}": "VARCHAR" for place in range(width + 1)}
            cells = database.execute(_READ, [exactly, separator, columns]).df()
    except duckdb.Error as error:
        raise ValueError(f"{path} is not CSV in UTF-8: {str(error).splitlines()[0]}") from None
    cells = cells.astype("string").apply(lambda column: column.str.strip())
    return cells.mask(cells.fillna("") == "").dropna(how="all").dropna(how="all", axis=1)


def _under_header(cells: "pd.DataFrame", file: str) -> "pd.DataFrame":
    """The rows of data. Above them may be titles, and then the names of the columns."""
    numeric = cells.head(50).apply(_numbers).notna().any(axis=1).to_numpy()
    if not numeric.any():
        raise ValueError(f"{file} has no rows of numbers")
    rows = cells.iloc[numeric.argmax() :].dropna(how="all", axis=1)
    for place in range(numeric.argmax()):
        # A title fills fewer cells, and pandas leaves the first name out.
        if cells.iloc[place][rows.columns[1:]].notna().all():
            return cells.iloc[place + 1 :].set_axis(cells.iloc[place].fillna(""), axis=1)
    if _counts_up(_numbers(rows.iloc[0]).to_numpy(float)):
        raise ValueError(f"{file} starts with what may be data or column numbers: name the columns")
    return rows.set_axis([f"column {n + 1}" for n in range(len(rows.columns))], axis=1)


def _numbers(text: "pd.Series") -> "pd.Series":
    """NaN for what is no number, and for 1,204, whose comma could mean two things."""
    import pandas as pd

    plain = text.str.lower().replace({"true": "1", "false": "0"})
    plain = plain.str.replace(r"^(?!-?[1-9]\d{0,2},\d{3}$)(-?\d+),(\d+)$", r"\1.\2", regex=True)
    return plain.where(pd.to_numeric(plain, errors="coerce").notna()).astype("Float64")


def _counts_up(values: Any) -> bool:
    """Whether these are row or column numbers, from 0 or from 1."""
    return any(np.array_equal(values, np.arange(len(values)) + start) for start in (0, 1))
