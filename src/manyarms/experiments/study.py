"""Studies: every policy in every environment, many times over."""

import platform
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from functools import cache
from importlib.metadata import version
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, Self

import attrs

from manyarms.core import Delay, Environment, Policy, Runner, Seed, instance_of
from manyarms.core.validation import MAX_ARMS, one_of, optional, whole
from manyarms.engine import ENGINES
from manyarms.experiments.design import Design
from manyarms.experiments.entries import MAX_PAIRS, Entry, Grid, enter
from manyarms.experiments.execution.work import Pair, choose_engines
from manyarms.experiments.execution.workers import Progress, play
from manyarms.experiments.results.comparison import Comparison
from manyarms.experiments.results.study_results import Results
from manyarms.experiments.specs.study_file import read_study
from manyarms.experiments.storage.fingerprint import fingerprint
from manyarms.experiments.storage.store import Store

Policies = Iterable[Policy | Grid] | Mapping[str, Policy | Grid] | Policy | Grid
Environments = Iterable[Environment | Grid] | Mapping[str, Environment | Grid] | Environment | Grid
Folder = str | PathLike[str]

MAX_RUNS = 100_000_000  # environments x policies x replications: 48 bytes each
MAX_TRAFFIC = 200_000_000  # arms x checkpoints, over all environments and policies: 8 bytes each
MAX_WORKERS = 4_096


class Study:
    """Environments x policies. Each is a list, or a dict by label, and may hold grids.

    The other arguments, and those of `run`, are as in `compare`.

    >>> from manyarms.environments import Bernoulli
    >>> from manyarms.policies import UCB1
    >>> worlds = {"easy": Bernoulli([0.1, 0.9]), "hard": Bernoulli([0.4, 0.5])}
    >>> Study(worlds, [UCB1()], rounds=50, replications=3).run()["hard"]["UCB1"].rounds
    array([50, 50, 50])
    """

    def __init__(
        self,
        environments: Environments,
        policies: Policies,
        rounds: int,
        replications: int,
        seed: Seed = 0,
        *,
        batch: int = 1,
        delay: Delay = 0,
        checkpoints: int | None = None,
        title: str = "",
    ) -> None:
        self.title: str = instance_of(str)("title", title)
        self.design = Design(rounds, replications, seed, batch, delay, checkpoints)
        self.environments = enter(environments, Environment, "environments")
        self.policies = enter(policies, Policy, "policies")

    @classmethod
    def from_toml(cls, path: Folder, **overrides: Any) -> Self:
        """The study that a file describes. Keywords, such as `replications`, replace its own."""
        return cls(**read_study(Path(path), overrides))

    def run(
        self,
        workers: int | None = None,
        engine: str = "auto",
        *,
        out: Folder | None = None,
        cluster: Any = None,
        progress: Progress | None = None,
    ) -> Results:
        """Play whatever is not in `out` already."""
        optional(whole(1, MAX_WORKERS))("workers", workers)
        one_of(*ENGINES)("engine", engine)
        if workers is not None and cluster is not None:
            raise ValueError("a cluster brings its own workers: give workers or cluster, not both")
        self._check_size()
        design = self.design
        # Set up first, so that a policy which does not fit is refused before any work is done.
        templates = [
            Runner(world.plugin, policy.plugin, design.batch, design.delay).set_up(design.rounds)
            for world, policy in product(self.environments, self.policies)
        ]
        versions = _versions().copy()
        store = None if out is None else Store(Path(out).expanduser())
        with store.claim(self._manifest(versions)) if store else nullcontext():
            pairs = [Pair.plan(n, template, design, store) for n, template in enumerate(templates)]
            choose_engines(pairs, engine)
            totals = play(pairs, workers, cluster, progress)
        return Results.gather(
            self.title, versions, design, self.environments, self.policies, totals
        )

    def _check_size(self) -> None:
        design, pairs = self.design, len(self.environments) * len(self.policies)
        whole(1, MAX_PAIRS)("environments x policies", pairs)
        whole(1, MAX_RUNS)("environments x policies x replications", pairs * design.replications)
        traffic = sum(self._arms()) * len(self.policies) * len(design.checkpoint_rounds())
        whole(1, MAX_TRAFFIC)("arms x checkpoints x policies", traffic)

    def _arms(self) -> list[int]:
        return [whole(1, MAX_ARMS)("n_arms", world.plugin.n_arms) for world in self.environments]

    def _manifest(self, versions: dict[str, str]) -> dict[str, Any]:
        def record(entry: Entry) -> dict[str, Any]:
            described = attrs.asdict(entry, filter=attrs.filters.exclude("plugin"))
            return described | {"fingerprint": fingerprint(entry.plugin)}

        worlds = zip(self.environments, self._arms(), strict=True)
        return {
            "title": self.title,
            "versions": versions,
            "manyarms": versions["manyarms"],
            "python": versions["python"].rpartition(".")[0],
            **self.design.to_dict(),
            "luck_fingerprint": fingerprint((self.design.seed, self.design.delay)),
            "environments": [record(world) | {"arms": arms} for world, arms in worlds],
            "policies": [record(policy) for policy in self.policies],
        }


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("manyarms", "numpy", "scipy", "numba")}
    return libraries | {"python": platform.python_version()}


def compare(
    environment: Environment,
    policies: Policies,
    rounds: int,
    replications: int,
    seed: Seed = 0,
    workers: int | None = None,
    engine: str = "auto",
    *,
    batch: int = 1,
    delay: Delay = 0,
    checkpoints: int | None = None,
    out: Folder | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> Comparison:
    """Play each policy `replications` times, all against the same luck.

    `policies` is a list, or a dict by label, and may hold grids. Curves are measured at up to
    `checkpoints` rounds. `out` is a folder that keeps results as they finish, and from which the
    same call resumes. Work goes to `workers` cores (by default, all) or to a Dask `cluster`, given
    as an address or a client; neither changes any number. `progress` is told the rounds done and
    the rounds in all, from any thread but one call at a time.

    >>> from manyarms.environments import Bernoulli
    >>> from manyarms.policies import UCB1, Thompson
    >>> comparison = compare(Bernoulli([0.2, 0.8]), [UCB1(), Thompson()], 100, replications=20)
    >>> comparison.best, comparison["UCB1"].regret.shape
    ('Thompson', (20,))
    """
    worlds = [instance_of(Environment)("environment", environment)]
    study = Study(
        worlds,
        policies,
        rounds,
        replications,
        seed,
        batch=batch,
        delay=delay,
        checkpoints=checkpoints,
    )
    (comparison,) = study.run(workers, engine, out=out, cluster=cluster, progress=progress).values()
    return comparison
