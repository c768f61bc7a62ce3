"""A study in TOML. See docs/studies.md."""

import tomllib
from pathlib import Path
from typing import Any

from manyarms.experiments.specs.building import parse_delay, parse_environments, parse_policies
from manyarms.experiments.specs.names import match

_REQUIRED = ("environments", "policies", "rounds", "replications")
_KEYS = (*_REQUIRED, "title", "seed", "batch", "delay", "checkpoints")
_SINGULAR = {"environment": "environments", "policy": "policies"}


def read_study(path: Path, overrides: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `Study`. Paths in the file start from its own folder."""
    try:
        study = _keyed(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        if missing := [key for key in _REQUIRED if key not in study | overrides]:
            raise ValueError(
                f"a study needs {' and '.join(missing)} (settings go above the tables)"
            )
        for key, parse in ("environments", parse_environments), ("policies", parse_policies):
            if key in study:
                specs = study[key] if isinstance(study[key], list) else [study[key]]
                study[key] = parse(specs, path.parent)
        return study | {"delay": parse_delay(study.get("delay", 0), path.parent)} | overrides
    except (ValueError, TypeError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{path}: {error}") from error


def _keyed(document: dict[str, Any]) -> dict[str, Any]:
    study = {}
    for typed, value in document.items():
        key = match(_SINGULAR.get(typed, typed), _KEYS, "key")
        if key in study:
            raise ValueError(f"{key} is given twice")
        # TOML reads 1e6 as a float.
        study[key] = int(value) if isinstance(value, float) and value.is_integer() else value
    return study
