"""What `study.json` says of a study: enough to load its results, and to tell it from any other."""

from typing import TYPE_CHECKING, Any

import attrs

from manyarms.experiments.design import SWEEPABLE
from manyarms.experiments.entries import Entry
from manyarms.experiments.execution.work import Game, Pair
from manyarms.experiments.storage.fingerprint import fingerprint

if TYPE_CHECKING:
    from manyarms.experiments.study import Study


def manifest(study: "Study", pairs: list[Pair], versions: dict[str, str]) -> dict[str, Any]:
    """The keys are in the order in which a change is best explained. See docs/format.md."""
    designs = [design.to_dict() for design in study.designs]
    settings = {}
    for name in ("replications", "seed", *SWEEPABLE, "checkpoints"):
        values = list(dict.fromkeys(design[name] for design in designs))
        settings[name] = values[0] if len(values) == 1 else values
    started, count = [_started(pair.game) for pair in pairs], len(study.policies)
    environments = [
        _record(entry, started[place * count][0])
        | {"arms": entry.plugin.n_arms, "checkpoints": design.checkpoint_rounds()}
        for place, (entry, design) in enumerate(zip(study.environments, study.designs, strict=True))
    ]
    return {
        "title": study.title,
        "versions": versions,
        "manyarms": versions["manyarms"],
        "python": versions["python"].rpartition(".")[0],
        **settings,
        "checkpoints_fingerprint": fingerprint([one["checkpoints"] for one in environments]),
        "luck_fingerprint": fingerprint([(one.seed, one.delay) for one in study.designs]),
        "environments": environments,
        "policies": [
            _record(entry, [policy for _, policy in started[place::count]])
            for place, entry in enumerate(study.policies)
        ],
        "measures": [
            {"label": name, "fingerprint": fingerprint(function)}
            for name, function in study.measures.items()
        ],
        "rank_by": study.rank_by,
        "lower_is_better": study.lower_is_better,
    }


def _record(entry: Entry, started: Any) -> dict[str, Any]:
    described = attrs.asdict(entry, filter=attrs.filters.exclude("plugin"))
    return described | {"fingerprint": fingerprint((entry.plugin, started))}


def _started(game: Game) -> list[str]:
    """Digests of the environment and the policy as a run begins, with any data that they read.

    State that differs from one start to the next, such as a time, says nothing about the study:
    such a plug-in is taken as it was prepared.
    """
    job = game.job([(range(1), None)] * 2)
    with job.loan.in_use():
        first, second = (block.current_run() for block in job.blocks)
    digests = []
    for name in ("environment", "policy"):
        digest = fingerprint(getattr(first, name))
        steady = digest == fingerprint(getattr(second, name))
        digests.append(digest if steady else fingerprint(getattr(game.template, name)))
    return digests
