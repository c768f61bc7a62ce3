"""A study in TOML. See docs/studies.md."""

import tomllib
from pathlib import Path
from typing import Any

from manyarms.experiments.specs.building import (
    parse_delays,
    parse_environments,
    parse_measures,
    parse_policies,
)
from manyarms.experiments.specs.names import match

_REQUIRED = ("environments", "policies", "rounds", "replications")
_SETTINGS = ("title", "seed", "batch", "delay", "slate", "checkpoints")
_KEYS = (*_REQUIRED, *_SETTINGS, "measures", "rank_by", "lower_is_better")
_MAX_BYTES = 10_000_000
_SINGULAR = {"environment": "environments", "policy": "policies"}


def read_study(path: Path, overrides: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `Study`. Paths in the file start from its own folder."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError("a study file takes at most 10 MB: put data in a file of its own")
        study = _keyed(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        if missing := [key for key in _REQUIRED if key not in study | overrides]:
            raise ValueError(
                f"a study needs {' and '.join(missing)} (settings go above the tables)"
            )
        for key, parse in ("environments", parse_environments), ("policies", parse_policies):
            if key in study:
                specs = study[key] if isinstance(study[key], list) else [study[key]]
                study[key] = parse(specs, path.parent)
        study["delay"] = parse_delays(study.get("delay", 0), path.parent)
        study["measures"] = parse_measures(study.get("measures", {}), path.parent)
        measures = study["measures"] | dict(overrides.get("measures") or {})
        if "rank_by" in overrides:
            study.pop("lower_is_better", None)  # which spoke of another measure
        return study | overrides | {"measures": measures}
    except RecursionError:
        raise ValueError(f"{path}: its lists or tables are nested too deeply") from None
    except (ValueError, TypeError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{path}: {error}") from error


def _keyed(document: dict[str, Any]) -> dict[str, Any]:
    study = {}
    for typed, value in document.items():
        key = match(_SINGULAR.get(typed, typed), _KEYS, "key")
        if key in study:
            raise ValueError(f"{key} is given twice")
        study[key] = value if isinstance(value, str) and key in ("title", "seed") else _whole(value)
    return study


def _whole(value: Any) -> Any:
    """TOML reads 1e6 as a float, and "500" as text."""
    if isinstance(value, list):
        return [_whole(item) for item in value]
    if isinstance(value, str) and value.strip().isdecimal():
        return int(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value
