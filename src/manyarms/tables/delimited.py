"""Reads CSV as it is saved or typed, through a copy in strict UTF-8 CSV with a row on each line."""

import csv
import glob
import gzip
import io
import re
import statistics
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import chardet
import duckdb
import numpy as np

from manyarms.tables.grid import HEAD_ROWS, VALUE, Grid, KnownNames, checked_width, has_values

MAX_LINE = 1_000_000  # characters
_BLOCK = 2**17
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]  # those that Excel writes


def read_text(db: duckdb.DuckDBPyConnection, path: Path, copy: Path, known: KnownNames) -> Grid:
    unpack: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with unpack(path, "rb") as file:
        # ASCII is the same in all of them, so the library is shown the first part that is not.
        sample = b""
        while sample.isascii() and (block := file.read(_BLOCK)):
            check_unpacked(file.tell(), path)
            sample = block
        sample += file.read(4)  # the rest of its last letter
        encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
        file.seek(0)
        blocks = _blocks(io.TextIOWrapper(file, encoding or "utf-8"), path)
        first = next(blocks, "")
        separator, width = _shape(first[:100_000], known)
        padded = False
        with copy.open("wb") as strict:
            for text in _requoted(chain([first], blocks), separator, width):
                strict.write(encoded := text.encode())
                padded = padded or (" " in text and _is_padded(encoded, separator))
    return read_strict(db, copy, separator, padded)


def _is_padded(text: bytes, separator: str) -> bool:
    """Whether a cell may begin or end with a space. Trimming is slow, and few files need it."""
    codes = np.frombuffer(b"\n" + text + b"\n", np.uint8)
    space, edge = codes == ord(" "), codes == ord(separator)
    edge |= (codes == ord("\n")) | (codes == ord('"'))
    return bool((space[1:] & edge[:-1]).any() or (space[:-1] & edge[1:]).any())


def read_strict(db: duckdb.DuckDBPyConnection, copy: Path, separator: str, padded: bool) -> Grid:
    with copy.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(islice(file, HEAD_ROWS), delimiter=separator)
        head = [[cell.strip() for cell in row] for row in rows if checked_width(len(row)) >= 0]
    # One column to spare shows a row with too many cells.
    names = [f"c{position}" for position in range(max(map(len, head), default=0) + 1)]
    trimmed = "if({0} LIKE ' %' OR {0} LIKE '% ', nullif(trim({0}), ''), {0}) AS {0}"

    def after(skipped: int) -> duckdb.DuckDBPyRelation:
        rows = db.read_csv(
            glob.escape(str(copy)),
            sep=separator,
            skiprows=skipped,
            columns=dict.fromkeys(names, "VARCHAR"),
            quotechar='"',
            escapechar='"',
            header=False,
            auto_detect=False,
            hive_partitioning=False,
            null_padding=True,
            strict_mode=False,
            max_line_size=4 * MAX_LINE,
            buffer_size=5 * MAX_LINE,
        )
        return rows.select(", ".join(map(trimmed.format, names))) if padded else rows

    return Grid(head, after, separator)


def check_unpacked(size: int, path: Path) -> None:
    if size > 100_000_000 and size > 100 * path.stat().st_size:
        raise ValueError("it unpacks to over 100 MB and 100 times its size, which is the limit")


def _blocks(file: TextIO, path: Path) -> Iterator[str]:
    """Whole lines, a block of them at a time, with every kind of space made plain."""
    size = 0
    while block := file.read(_BLOCK):
        block += file.readline(MAX_LINE)
        if len(block) - block.rfind("\n", 0, -1) > MAX_LINE:
            raise ValueError(f"a line is over the limit of {MAX_LINE:,} characters")
        check_unpacked(size := size + len(block), path)
        yield block.replace("\xa0", " ").replace("\u202f", " ").replace("\ufeff", "")


def _shape(text: str, known: KnownNames) -> tuple[str, int]:
    """The separator and the usual width. DuckDB's own guess fails on a title that holds a comma."""
    lines = text.split("\n")[:HEAD_ROWS]
    tables = {
        mark: [row for line in lines if len(row := next(csv.reader([line], delimiter=mark))) > 1]
        for mark in ",\t;|"
    }

    def merit(mark: str) -> tuple[int, int, int]:
        """The right separator sets the most names and values free: a decimal comma cuts them."""
        rows = tables[mark]
        values = sum(len(cell) for row in rows for cell in row if VALUE.fullmatch(cell.strip()))
        return max(map(known, rows[: HEAD_ROWS // 4]), default=0), values, len(rows)

    separator = max(tables, key=merit)
    return separator, statistics.median_high([len(row) for row in tables[separator]] or [1])


def _requoted(blocks: Iterator[str], separator: str, width: int) -> Iterator[str]:
    """A quote encloses a cell only if it stands at both of its ends. Any other is text."""
    ends = re.escape(separator) + "\n"
    strict = re.compile(f'(?:[^"]++|(?<![^{ends}])(?:"[^"\n]*+")++(?![^{ends}]))*+')
    any_cell = re.compile(f' *+"((?:[^"]++|"")*+)" *+(?![^{ends}])|[^{ends}]*+')
    unclosed = re.compile(' *+"(?:[^"]++|"")*+')
    for text in blocks:
        done = 0
        while '"' in text and (quote := _match(strict, text, done).end()) < len(text):
            start = done + 1 + max(text[done:quote].rfind(mark) for mark in (separator, "\n"))
            yield text[done:start]
            while unclosed.fullmatch(text, start) and len(text) - start < MAX_LINE:
                if not (more := next(blocks, "")):
                    break
                text, start = text[start:] + more, 0
            found = _match(any_cell, text, start)
            cell = found[0].replace('"', '""') if found[1] is None else found[1]
            parts = cell.replace("\n", separator).split(separator)
            if "\n" in cell and cell.count(separator) >= width - 1 and has_values(parts):
                raise ValueError(f"a stray quote would swallow rows, at {found[0][:80]!r}")
            yield '"' + cell.replace("\n", " ") + '"'
            done = found.end()
        yield text[done:]


def _match(pattern: re.Pattern[str], text: str, start: int) -> re.Match[str]:
    return next(pattern.finditer(text, start))  # the patterns match anywhere, if only as ""
