"""Time and peak memory of `manyarms analyze` on large tables, and on those past a limit.

python tests/benchmarks/reading.py [large] [limits]
"""

import gzip
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

ROWS = 10_000_000
ID, SOME_USER = "i AS user_id", "'u' || hash(i) % 4000000 AS user_id"
DAY = "DATE '2026-03-01' + (i // 400000)::INT AS date"
SECOND = "TIMESTAMP '2026-03-01' + to_seconds(i // 5) AS timestamp"
CONVERTED = "(hash(i, 1) % 25 = 0)::INT AS converted"
REVENUE = "if(hash(i, 1) % 25 = 0, hash(i, 2) % 9999 / 100, 0) AS revenue"


def variant(of="i"):
    return f"['control', 'short form', 'video'][1 + (hash({of}, 3) % 3)::INT] AS variant"


LARGE = {
    "dates.csv": [DAY, variant(), CONVERTED],
    "ids.csv": [ID, variant(), CONVERTED],
    "ids_times_revenue.csv": [ID, SECOND, variant(), REVENUE],
    "ids_dates.parquet": [ID, DAY, variant(), CONVERTED],
    "repeated_users.csv": [SOME_USER, DAY, variant("hash(i) % 4000000"), CONVERTED],
}


def copy(query, path):
    """In a process of its own, since a child's peak memory starts at its parent's."""
    code = "import duckdb, sys; duckdb.execute('SET enable_progress_bar = false;' + sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, f"COPY ({query}) TO '{path}'"], check=True)


def analyze(path):
    began = time.perf_counter()
    command = [sys.executable, "-m", "manyarms", "analyze", path.name]
    process = subprocess.Popen(
        command, cwd=path.parent, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    said = " ".join(process.stderr.read().split())[-110:]
    usage = os.wait4(process.pid, 0)[2]
    took, busy = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
    print(f"| {path.name} | {took:.1f} | {busy:.1f} | {usage.ru_maxrss // 1024} | {said} |")
    path.unlink()


def large(folder):
    for name, columns in LARGE.items():
        copy(f"SELECT {', '.join(columns)} FROM range({ROWS}) AS rows(i)", folder / name)
        analyze(folder / name)


def limits(folder):
    million = b"A,1\nB,0\n" * 2**17
    files = {
        "long_line.csv": [b"variant,converted\nA,", *[b"1" * 2**20] * 200],
        "open_quote.csv": [b'variant,converted\nA,"1\n', *[million] * 20],
        "only_quotes.csv": [b"variant,converted\n", *[b'"' * 999 + b"\n"] * 2000],
        "columns.csv": [b"x," * 100_000 + b"\n"] * 200,
        "bomb.csv.gz": [gzip.compress(b"variant,converted\n"), *[gzip.compress(million)] * 10_000],
    }
    for name, parts in files.items():
        with (folder / name).open("wb") as file:
            file.writelines(parts)
        analyze(folder / name)
    with (
        zipfile.ZipFile(folder / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as book,
        book.open("xl/sharedStrings.xml", "w") as part,
    ):
        part.writelines([million] * 200)
    analyze(folder / "bomb.xlsx")
    wide = ", ".join(f"hash(i, {place}) % 2 AS ad_{place}" for place in range(1999))
    tables = {
        "variants.csv": "SELECT if(i < 9999, i % 2, i) AS variant, 0 AS converted",
        "periods.csv": "SELECT i AS day, i % 2 AS variant, 0 AS converted",
        "totals.csv": "SELECT if(i < 9999, 'A', 'Total') AS variant, 0 AS converted",
    }
    queries = {name: f"{select} FROM range({ROWS}) AS rows(i)" for name, select in tables.items()}
    for name, query in (
        queries | {"side_by_side.csv": f"SELECT {wide} FROM range(500) t(i)"}
    ).items():
        copy(query, folder / name)
        analyze(folder / name)


if __name__ == "__main__":
    print("| Table | Seconds | CPU seconds | MB | Refusal |\n|---|---|---|---|---|")
    for part in sys.argv[1:] or ["large", "limits"]:
        with tempfile.TemporaryDirectory() as name:
            {"large": large, "limits": limits}[part](Path(name))
