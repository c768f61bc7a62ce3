"""A folder of results: `study.json`, and a NumPy file for each block. See docs/format.md."""

import errno
import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import attrs
import numpy as np

from manyarms.experiments.tally import FINALS, Played, Tally
from manyarms.text import replacing

FORMAT = 1
_MANIFEST = "study.json"
# What may differ between runs on one folder without changing any number.
_FREE = ("title", "replications", "versions")


@attrs.frozen
class Store:
    """Any file here is either whole or absent. `pair` numbers an environment with a policy."""

    folder: Path

    def manifest(self) -> dict[str, Any]:
        path = self.folder / _MANIFEST
        try:
            manifest: dict[str, Any] = json.loads(path.read_bytes())
            found = manifest["format"]
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is damaged, or was not written by manyarms") from error
        if found != FORMAT:
            raise ValueError(f"{path} is in format {found!r}: upgrade manyarms to open it")
        return manifest

    @contextmanager
    def claim(self, manifest: dict[str, Any]) -> Iterator[None]:
        """Hold the folder for one study, unless it is in use or belongs to another."""
        from filelock import FileLock, Timeout

        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / "study.lock").acquire(blocking=False)
        except Timeout:
            raise OSError(errno.EBUSY, "another run is using it", str(self.folder)) from None
        with lock:
            manifest = {"format": FORMAT, **manifest}
            # A study that never finished a block has left nothing to protect.
            if any(self.folder.glob("blocks/*.npz")):
                stored = self.manifest()
                self._check_same(stored, manifest)
                manifest["versions"] = stored["versions"]
            elif (self.folder / _MANIFEST).exists():
                self.manifest()
            with replacing(self.folder / _MANIFEST) as file:
                file.write(json.dumps(manifest, indent=2).encode() + b"\n")
                file.flush()
                os.fsync(file.fileno())  # blocks have checksums and can be replayed; this cannot
            (self.folder / "blocks").mkdir(exist_ok=True)
            yield

    def read(self, pair: int, first: int) -> Played | None:
        """What is kept of the block that starts at `first`. A damaged file counts as absent."""
        try:
            with self._path(pair, first).open("rb") as file, np.load(file) as saved:
                finals = saved["finals"]
                arrays = [saved[name] for name in ("counts", "means", "squares", "pulls")]
                return Played(Tally(len(finals), finals.ravel(), *arrays), bool(saved["compiled"]))
        except (FileNotFoundError, BadZipFile, EOFError, ValueError, KeyError):
            return None

    def blocks(self, pair: int) -> Iterator[Played]:
        """A pair's blocks, from its first replication up to the first that is missing."""
        first = 0
        while block := self.read(pair, first):
            yield block
            first += block.tally.count

    def write(self, pair: int, first: int, played: Played) -> None:
        tally = played.tally
        arrays = attrs.asdict(tally, filter=attrs.filters.exclude("count"))
        arrays["finals"] = tally.finals.reshape(-1, len(FINALS))[: tally.count]
        archive = io.BytesIO()  # NumPy 2.0 leaves its zip file open when a write fails
        np.savez(archive, compiled=played.compiled, **arrays)
        with replacing(self._path(pair, first)) as file:
            file.write(archive.getvalue())

    def _path(self, pair: int, first: int) -> Path:
        return self.folder / "blocks" / f"{pair}-{first}.npz"

    def _check_same(self, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
        for key, new in wanted.items():
            if key not in _FREE and (old := stored.get(key)) != new:
                raise ValueError(
                    f"{self.folder} holds the results of another study ({_change(key, old, new)}); "
                    "they are left as they are: choose another folder"
                )


def _change(key: str, old: Any, new: Any) -> str:
    if not isinstance(new, list):
        return f"{key} was {old}, and is now {new}"
    before, now = ([entry["label"] for entry in entries] for entries in (old, new))
    if before != now:
        return f"its {key} were {', '.join(before)}"
    edited = [entry["label"] for entry in new if entry not in old]
    return f"the code or parameters of {', '.join(edited)} have changed"
