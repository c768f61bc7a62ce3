"""A learner's log: one CSV row for each closed decision, as `analyze` and `replay` read it."""

import csv
import io
from collections.abc import Container, Iterable
from datetime import UTC, datetime
from pathlib import Path

from manyarms.live.saving import OpenDecision
from manyarms.text import inert


class DecisionLog:
    """The file is opened anew for each row, so it may be moved away at any time."""

    def __init__(self, path: Path, n_features: int) -> None:
        self.path = path
        features = [f"x{place}" for place in range(n_features)]
        self._header = _line(["time", "arm", "reward", "probability", "decision", *features])
        with path.open("a+b") as file:
            file.seek(0)
            if file.readline() not in (b"", self._header):
                columns = self._header.decode().strip()
                raise ValueError(f"{path} exists, and is not a log with the columns {columns}")

    def add(self, key: str, decision: OpenDecision, arm: str, reward: float) -> int:
        """Append a whole row or nothing. Return the size that the file had before."""
        time = datetime.fromtimestamp(decision.time, UTC).isoformat(timespec="microseconds")
        row = [time, inert(arm), reward, decision.probability, key, *(decision.context or ())]
        with self.path.open("ab", buffering=0) as file:
            size = file.tell()
            unwritten = _line(row) if size else self._header + _line(row)
            try:
                while unwritten:
                    unwritten = unwritten[file.write(unwritten) :]
            except BaseException:
                file.truncate(size)
                raise
        return size

    def rewards(self, keys: Container[str]) -> dict[str, float]:
        """The logged rewards of these decisions, in the order in which they arrived."""
        with self.path.open(encoding="utf-8", newline="") as file:
            rows = csv.reader(file)
            return {row[4]: float(row[2]) for row in rows if len(row) > 4 and row[4] in keys}


def _line(cells: Iterable[object]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue().encode()
