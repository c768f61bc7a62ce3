"""Opens a file or a data frame as rows of text in DuckDB, and finds its header."""

import csv
import glob
import os
import re
import statistics
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs
import duckdb

MAX_COLUMNS = 2_000
_TITLE_ROWS = 50  # the header is among these
_SAMPLE_ROWS = 2_000
# Nothing is downloaded, and nothing is spilled into the user's folder.
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "memory_limit": "400MB",  # or it keeps all of a large file that it has streamed
}

_VALUE = re.compile(r"[-+]?[\d.,]+ ?%?|true|false", re.IGNORECASE)

Row = Sequence[str | None]


@attrs.frozen
class Source:
    """The view `cells` has `place`, from 1, and the columns `c0`, `c1`, ... as text or NULL.

    `lines` also has a sheet's or a text file's header, at place 0.
    Columns go by position, so that no name from a file ever becomes part of a query.
    """

    name: str
    db: duckdb.DuckDBPyConnection
    header: list[str]
    sample: list[Row]  # the first rows that are not blank
    separator: str | None
    notes: list[str]  # how the table was read, and what was set aside

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        return self.db.sql(sql).fetchall()

    def column(self, position: int) -> list[str]:
        """The sample's filled cells in one column."""
        return [cell for row in self.sample if (cell := row[position])]

    def error(self, problem: str) -> ValueError:
        return ValueError(f"{self.name}: {problem}")


@contextmanager
def opened(table: Any, known_names: Callable[[Row], int] = lambda row: 0) -> Iterator[Source]:
    """Open a path or a data frame. `known_names` counts the column names that a row holds."""
    is_path = isinstance(table, str | os.PathLike)
    name = os.fspath(table) if is_path else "the data frame"
    with duckdb.connect(config=_SETTINGS) as db:
        db.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        try:
            read = _file(db, Path(name).expanduser(), known_names) if is_path else _frame(db, table)
            yield _find_header(name, db, read, known_names)
        except (duckdb.Error, zipfile.BadZipFile) as error:
            cause = str(error).splitlines()[0]
            if "unicode" in str(error).lower():
                cause = "it is not UTF-8 text; save it as CSV UTF-8, xlsx or Parquet"
            raise ValueError(f"{name} cannot be read as a table: {cause}") from None


@attrs.frozen
class _Read:
    rows: duckdb.DuckDBPyRelation
    names: list[str] | None = None  # where the format keeps them apart from the rows
    separator: str | None = None
    notes: Sequence[str] = ()


def _file(db: duckdb.DuckDBPyConnection, path: Path, known_names: Callable[[Row], int]) -> _Read:
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not a file")
    path.open("rb").close()
    exactly = glob.escape(str(path.resolve()))
    if path.suffix.lower() in (".parquet", ".pq"):
        rows = db.read_parquet(exactly, hive_partitioning=False)
        return _Read(rows, rows.columns)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _workbook(db, path, known_names)
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".json", ".jsonl"):
        raise ValueError(f"{path} is not a CSV, TSV, xlsx or Parquet file: save it as one")
    separator, width = _shape(path, known_names)
    rows = db.read_csv(
        exactly,
        sep=separator,
        # One column to spare shows a row with too many cells.
        columns={f"c{position}": "VARCHAR" for position in range(width + 1)},
        quotechar='"',
        escapechar='"',
        header=False,
        auto_detect=False,
        hive_partitioning=False,
        null_padding=True,
        strict_mode=False,
        parallel=False,  # which short rows and quoted line breaks rule out
    )
    return _Read(rows, separator=separator)


def _shape(path: Path, known_names: Callable[[Row], int]) -> tuple[str, int]:
    """The separator and the widest row. DuckDB's own guess fails on a title that holds a comma."""
    with path.open(encoding="utf-8", errors="replace") as file:
        lines = file.read(100_000).splitlines(keepends=True)
    tables = {separator: list(csv.reader(lines, delimiter=separator)) for separator in ",\t;|"}

    def merit(separator: str) -> tuple[int, int, int]:
        """The right separator sets the most names and values free: a decimal comma cuts them."""
        split = [row for row in tables[separator][:_SAMPLE_ROWS] if len(row) > 1]
        values = sum(len(cell) for row in split for cell in row if _VALUE.fullmatch(cell.strip()))
        return max(map(known_names, split[:_TITLE_ROWS]), default=0), values, len(split)

    separator = max(tables, key=merit)
    return separator, max(map(len, tables[separator]), default=1)


def _workbook(
    db: duckdb.DuckDBPyConnection, path: Path, known_names: Callable[[Row], int]
) -> _Read:
    import pandas

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about cell styles
        try:
            sheets = pandas.read_excel(
                path, None, header=None, dtype=str, na_filter=False, engine="openpyxl"
            )
        except (KeyError, SyntaxError) as error:
            raise ValueError(f"{path} is not an xlsx workbook: {error}") from None
    filled = {name: sheet for name, sheet in sheets.items() if len(sheet) > 1}
    if not filled:
        raise ValueError(f"{path} has no rows of data")
    # The first sheet with a header that we know, since a page of remarks may come before it.
    tops = {name: sheet.head(_TITLE_ROWS).to_numpy().tolist() for name, sheet in filled.items()}
    chosen = max(tops, key=lambda name: any(known_names(row) > 1 for row in tops[name]))
    notes = [f"Of {len(filled)} sheets, only {chosen!r} was read."] * (len(filled) > 1)
    return _Read(_frame(db, filled[chosen]).rows, notes=notes)


def _frame(db: duckdb.DuckDBPyConnection, frame: Any) -> _Read:
    if hasattr(frame, "__arrow_c_stream__") and not hasattr(frame, "reset_index"):
        rows = db.from_arrow(frame)  # Polars, Arrow and their like
        return _Read(rows, rows.columns)
    if not hasattr(frame, "reset_index") or not hasattr(frame, "columns"):
        raise TypeError(f"a table must be a path or a data frame, not {type(frame).__name__}")
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":  # as `groupby` leaves it
        frame = frame.reset_index(allow_duplicates=True)
    names = [str(name) for name in frame.columns]
    if not names:
        raise ValueError("the data frame has no columns")
    rows = db.from_df(frame.set_axis([f"c{place}" for place in range(len(names))], axis=1))
    return _Read(rows, names)


def _find_header(
    name: str, db: duckdb.DuckDBPyConnection, read: _Read, known_names: Callable[[Row], int]
) -> Source:
    names, width = read.names, len(read.rows.columns)
    if width > MAX_COLUMNS:
        raise ValueError(f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
    read.rows.create_view("raw")
    text = ", ".join(f"nullif(trim(#{i + 1}::VARCHAR), '') AS c{i}" for i in range(width))
    head: list[Row] = [names] if names else []
    head += db.sql(f"SELECT {text} FROM raw LIMIT {_SAMPLE_ROWS}").fetchall()

    # A title reaches less far to the right than the data does, or holds fewer usual names.
    reaches = [max((i + 1 for i, cell in enumerate(row) if cell), default=0) for row in head]
    filled = [reach for reach in reaches if reach]
    if len(filled) < 2:
        raise ValueError(f"{name} has no rows of data")
    usual = statistics.median_high(filled[len(filled) // 2 :])

    def merit(place: int) -> tuple[int, bool]:
        known, full = known_names(head[place]), reaches[place] >= usual
        words = not any(_VALUE.fullmatch(cell or "") for cell in head[place])
        return known if known > 1 or (full and words) else 0, full

    top = max(range(min(len(head), _TITLE_ROWS)), key=merit)
    header = [(cell or "").strip() for cell in head[top]]
    sample = [row for row in head[top + 1 :] if any(row)]
    if not sample:
        raise ValueError(f"{name} has no rows of data")
    titles = sum(map(bool, reaches[:top]))
    notes = [f"Skipped {titles} row{'s' * (titles > 1)} above the header."] * bool(titles)
    skipped = top + (not names)
    numbered = f"SELECT {text}, row_number() OVER () - {skipped} AS place FROM raw"
    db.execute(f"CREATE VIEW lines AS FROM ({numbered}) WHERE place >= 0")
    db.execute("CREATE VIEW cells AS FROM lines WHERE place > 0")
    return Source(name, db, header, sample, read.separator, [*read.notes, *notes])
