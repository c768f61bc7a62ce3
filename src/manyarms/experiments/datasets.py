"""Tables that a spec names by their file, for environments that are made of data."""

from pathlib import Path
from typing import Any

from manyarms.experiments.names import match


def read_arguments(arguments: dict[str, str], folder: Path) -> dict[str, Any]:
    """Read the file that the first argument names. Each other one takes a column out of it."""
    if not arguments:
        return {}
    import duckdb

    (first, file), *others = arguments.items()
    frame = duckdb.read_csv(str(folder / file)).df()
    columns = {name: frame.pop(match(typed, frame, f"column of {file}")) for name, typed in others}
    return {first: frame, **columns}
