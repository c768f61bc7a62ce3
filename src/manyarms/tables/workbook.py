"""Reads the sheet of an xlsx workbook that holds the table."""

import csv
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import attrs
import duckdb

from manyarms.tables.delimited import check_unpacked, read_strict
from manyarms.tables.grid import HEAD_ROWS, Grid, KnownNames, checked_width, has_values

_MAX_ROWS = 2**20  # as many as Excel has


def read_workbook(
    db: duckdb.DuckDBPyConnection, path: Path, wanted: str, copy: Path, known: KnownNames
) -> Grid:
    from openpyxl import load_workbook

    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(part.file_size for part in archive.infolist()), path)
    with (
        warnings.catch_warnings(action="ignore", category=UserWarning),  # about cell styles
        closing(load_workbook(path, read_only=True)) as typed,
        closing(load_workbook(path, read_only=True, data_only=True)) as saved,
        copy.open("w", encoding="utf-8", newline="") as file,
    ):
        shown = [sheet.title for sheet in typed.worksheets if sheet.sheet_state == "visible"]
        if wanted and wanted not in typed.sheetnames:
            raise ValueError(f"no sheet is called {wanted!r}; there are {typed.sheetnames}")
        heads = {name: list(islice(_rows(typed[name], saved[name]), HEAD_ROWS)) for name in shown}
        # A page of remarks may come before the table.
        tables = [name for name in shown if any(known(row) > 1 for row in heads[name][:50])]
        tables = tables or [name for name in shown if any(map(has_values, heads[name]))]
        if len(tables) > 1 and not wanted:
            example = f"{path.name}#{tables[0]}"
            raise ValueError(f"which sheet is meant, of {tables}? Name it, as in {example!r}")
        chosen = wanted or [*tables, *shown][0]
        csv.writer(file, lineterminator="\n").writerows(_rows(typed[chosen], saved[chosen]))
        sheets = len(typed.sheetnames)
    notes = [f"Of {sheets} sheets, only {chosen!r} was read."] if sheets > 1 else []
    return attrs.evolve(read_strict(db, copy, ",", False), separator=None, notes=notes)


def _rows(typed: Any, saved: Any) -> Iterator[list[str]]:
    """Cells as text. A formula with no saved result stays as typed, so it cannot pass for empty."""
    typed.reset_dimensions()  # some programs state too few rows
    saved.reset_dimensions()
    results = enumerate(saved.iter_rows())  # read only as far as there are formulas
    for place, row in enumerate(typed.iter_rows(values_only=True)):
        if place >= _MAX_ROWS:
            raise ValueError(f"a sheet may have at most {_MAX_ROWS:,} rows")
        checked_width(len(row))
        if any(hasattr(cell, "ref") or str(cell).startswith("=") for cell in row):
            found = next(cells for at, cells in results if at == place)
            row = [
                formula if cell.value is None and cell.data_type == "n" else cell.value
                for formula, cell in zip(row, found, strict=True)
            ]
        yield ["" if cell is None else " ".join(str(cell).splitlines()).strip(" ") for cell in row]
