"""Studies: every policy in every environment, many times over."""

import platform
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import version
from os import PathLike
from typing import Any

import numpy as np

from manyarms.core import Delay, Environment, Policy, Runner, Seed
from manyarms.core.streams import stream_key
from manyarms.engine import execute
from manyarms.experiments.block import Block, Tally
from manyarms.experiments.comparison import Comparison, Results
from manyarms.experiments.design import Design
from manyarms.experiments.entries import Grid, enter
from manyarms.experiments.merging import absorb
from manyarms.experiments.outcome import Outcome

Policies = Iterable[Policy | Grid] | Mapping[str, Policy | Grid] | Policy | Grid
Environments = Iterable[Environment | Grid] | Mapping[str, Environment | Grid] | Environment | Grid


class Study:
    """Environments x policies, each a list or a dict by label, and each open to grids."""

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
        self.title = title
        self.design = Design(rounds, replications, seed, batch, delay, checkpoints)
        self.environments = enter(environments, Environment, "environments")
        self.policies = enter(policies, Policy, "policies")

    def run(
        self,
        workers: int | None = None,
        engine: str = "auto",
        *,
        out: str | PathLike[str] | None = None,
        cluster: Any = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Results:
        """Play the study. `progress` is told the rounds done and the rounds in all."""
        design, comparisons = self.design, {}
        marks = design.checkpoint_rounds()
        for environment in self.environments:
            outcomes = {}
            for policy in self.policies:
                run = Runner(environment.plugin, policy.plugin, design.batch, design.delay).set_up(
                    design.rounds
                )
                arms = run.step.n_arms
                total = Tally.empty(design.replications, len(marks), arms)
                for span in design.blocks(arms):
                    block, ran = execute(
                        lambda: Block(
                            run,
                            stream_key(design.seed),
                            span.start,
                            len(span),
                            marks,
                            Tally.empty(len(span), len(marks), arms),
                        ),
                        len(span) * design.rounds,
                        engine,
                    )
                    absorb(total, block.tally)
                outcomes[policy.label] = Outcome(policy, ran, np.array(marks), total)
            comparisons[environment.label] = Comparison(environment, design, outcomes)
        return Results(
            self.title,
            {"python": platform.python_version(), "manyarms": version("manyarms")},
            comparisons,
        )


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
    out: str | PathLike[str] | None = None,
    cluster: Any = None,
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Play each policy `replications` times, all against the same luck."""
    study = Study(
        [environment],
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
