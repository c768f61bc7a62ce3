"""A learner's file: versioned JSON, described in docs/live.md."""

import json
import os
from pathlib import Path
from typing import Any, Self

import attrs
import cattrs

from manyarms.text import replacing

FORMAT = "manyarms-learner"
VERSION = 1


@attrs.define
class OpenDecision:
    """A choice that awaits its reward."""

    arm: int
    t: int
    context: tuple[float, ...] | None
    probability: float | None
    time: float  # seconds since 1970


@attrs.frozen(kw_only=True)
class Saved:
    """All that the file holds, besides its format and version."""

    policy: dict[str, Any]
    arms: list[str]
    pulls: list[int]
    totals: list[float]
    last_arm: int
    n_features: int
    rounds: int | None
    winner: int | None
    logged: bool
    open: dict[str, OpenDecision]
    state: dict[str, Any] | None
    generator: tuple[int, tuple[int, ...], float | None]

    def __attrs_post_init__(self) -> None:
        arms = {self.last_arm, self.winner or 0, *(each.arm for each in self.open.values())}
        if not len(self.arms) == len(self.pulls) == len(self.totals) or min(self.pulls) < 0:
            raise ValueError("the counts do not fit the arms")
        if not arms <= set(range(len(self.arms))):
            raise ValueError("there is no such arm")

    def write(self, path: Path) -> None:
        content = {"format": FORMAT, "version": VERSION, **cattrs.unstructure(self)}
        with replacing(path, f".{path.name}.{os.urandom(4).hex()}") as file:
            file.write(json.dumps(content, allow_nan=False).encode())
            file.flush()
            os.fsync(file.fileno())

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = json.loads(path.read_bytes())
        except ValueError as error:
            raise ValueError(f"{path} is not a saved learner: {error}") from None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise ValueError(f"{path} is not a saved learner")
        if content.get("version") != VERSION:
            found = content.get("version")
            raise ValueError(f"{path} has format version {found}; this release reads {VERSION}")
        try:
            return cattrs.structure(content, cls)
        except cattrs.BaseValidationError as error:
            raise ValueError(f"{path} is damaged: {cattrs.transform_error(error)[0]}") from None
