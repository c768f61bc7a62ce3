"""`manyarms compare`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from manyarms import experiments, policies
from manyarms.cli import options, output
from manyarms.cli.files import PLOTS, TABLES, Files
from manyarms.core import Environment, Policy, provides
from manyarms.environments import Bernoulli, Budgeted

if TYPE_CHECKING:
    from manyarms.experiments import Results, Study

ROUNDS, REPLICATIONS = 10_000, 500


def _option(metavar: str | None, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


def compare(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(metavar="[STUDY.toml]", help="A study, described in a file.")
    ] = None,
    rates: options.Rates = None,
    environment: Annotated[
        list[str] | None,
        options.spec("An environment, in place of --rates. Repeatable."),
    ] = None,
    policy: options.Policies = None,
    epsilon: options.Epsilon = None,
    rounds: Annotated[Any, options.counts(f"Rounds in a run.  [default: {ROUNDS}]")] = None,
    replications: Annotated[
        int | None, options.count(f"Runs of each policy.  [default: {REPLICATIONS}]")
    ] = None,
    seed: options.Seed = None,
    batch: Annotated[Any, options.counts(options.BATCH_HELP)] = None,
    delay: Annotated[str | None, options.DELAY] = None,
    slate: Annotated[Any, options.counts(options.SLATE_HELP)] = None,
    checkpoints: Annotated[
        str | None, _option("N|log|LIST", "Where curves are measured: 50, log or 10,100,1000.")
    ] = None,
    measure: Annotated[
        list[str] | None,
        _option("[NAME=]FILE.py:FUNCTION", "Your own measure of a run's Result. Repeatable."),
    ] = None,
    rank_by: Annotated[
        str | None, _option("MEASURE", "Such as regret, total_reward, error, or your own.")
    ] = None,
    lower_is_better: Annotated[
        bool | None,
        _option(None, "Which end of --rank-by wins.", "--lower-is-better/--higher-is-better"),
    ] = None,
    workers: options.Workers = None,
    engine: options.Engine = "auto",
    cluster: Annotated[str | None, _option("ADDRESS", "Run on this Dask scheduler.")] = None,
    out: Annotated[Path | None, _option("DIR", "Keep results here, and resume from them.")] = None,
    csv: Annotated[
        list[str] | None, _option("[KIND=]FILE", f"Export a tidy table: {', '.join(TABLES)}.")
    ] = None,
    plot: Annotated[
        list[str] | None, _option("[KIND=]FILE", f"Draw a PNG, SVG or PDF: {', '.join(PLOTS)}.")
    ] = None,
    log_x: Annotated[
        bool | None,
        _option(None, "The scale of rounds, or of a swept parameter.", "--log-x/--linear-x"),
    ] = None,
    log_y: Annotated[
        bool | None, _option(None, "Plot regret on a logarithmic scale.", "--log-y")
    ] = None,
    quantiles: Annotated[
        str | None, _option("LOW,HIGH", "Bands of single runs around regret: 5%,95%.")
    ] = None,
    bound: Annotated[
        bool | None, _option(None, "The Lai-Robbins line.  [default: where it fits]")
    ] = None,
    against: Annotated[str | None, _option("NAME", "The parameter along a sweep's axis.")] = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Compare policies over many runs, all on the same random streams.

    Without --policy, it compares greedy, epsilon-greedy, UCB1 and Thompson sampling. Settings given
    here override those of a study file. Alternatives, as in --delay '0|10|100', make a sweep.

    \b
    Examples:
      manyarms compare --rates 0.3,0.5,0.4
      manyarms compare --rates 3%,4% --policy thompson --policy my_file.py:MyPolicy
      manyarms compare --rates 3%,4% --plot regret.png --checkpoints log --quantiles 5%,95%
      manyarms compare --rates 3%,4% --delay '0|100|1000' --plot sweep.png
      manyarms compare study.toml --out results --report report.html
    """
    settings = _given(
        rounds=rounds,
        replications=replications,
        seed=seed,
        batch=batch,
        delay=delay and experiments.parse_delays(delay),
        slate=slate,
        checkpoints=checkpoints and _read_checkpoints(checkpoints),
        measures=measure and _read_measures(measure),
        rank_by=rank_by,
        lower_is_better=lower_is_better,
    )
    study = _study(file, rates, environment or [], policy or [], epsilon, settings)
    band = None if quantiles is None else options.read_rates(quantiles, "--quantiles")
    drawing = _given(log_x=log_x, log_y=log_y, quantiles=band, bound=bound, against=against)
    files = Files.checked(study, csv or [], plot or [], report, drawing, out)

    with output.progress_bar() as bar:
        results = study.run(workers, engine, out=out, cluster=cluster, progress=bar.update)

    try:
        _print(results, as_json)
    finally:  # a closed pipe must not cost the files
        sources = [] if file is None else [f"# {file}\n{file.read_text('utf-8-sig')}"]
        files.write(results, [output.command_line(context), *sources])


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _read_checkpoints(text: str) -> Any:
    """A count, a word or a list. "1,000" is a count, since no round is written 000."""
    if "," in text and not any(part.startswith("0") for part in text.split(",")[1:]):
        return experiments.parse_value(text)
    return options.read_count(text) if text[0].isdigit() else experiments.parse_value(text)


def _read_measures(texts: list[str]) -> dict[str, Any]:
    specs = {}
    for text in texts:
        name, _, spec = text.rpartition("=")
        name = name.strip() or spec.rpartition(":")[2]
        if name in specs:
            raise ValueError(f"two measures are called {name!r}: write NAME=FILE.py:FUNCTION")
        specs[name] = spec
    return experiments.parse_measures(specs)


def _study(
    file: Path | None,
    rates: str | None,
    arms: list[str],
    players: list[str],
    epsilon: float | None,
    given: dict[str, Any],
) -> "Study":
    from manyarms.experiments import Study, parse_environments, parse_policies

    if [file is not None, rates is not None, bool(arms)].count(True) != 1:
        raise ValueError("give one of: --rates (such as 0.3,0.5,0.4), --environment, a study file")
    if epsilon is not None and (players or file):
        raise ValueError("--epsilon is for the default policies: write epsilon-greedy:epsilon=...")
    if file is not None:
        if players:
            raise ValueError(f"{file} names the policies: add to it, and leave out --policy")
        return Study.from_toml(file, **given)
    environments = (
        parse_environments(arms) if rates is None else [Bernoulli(options.read_rates(rates))]
    )
    compared = parse_policies(players) if players else _usual_policies(environments, epsilon)
    given = {"rounds": ROUNDS, "replications": REPLICATIONS} | given
    return Study(environments, compared, **given)


def _usual_policies(environments: Any, epsilon: float | None) -> dict[str, Policy]:
    """Greedy stands beside epsilon-greedy, so that the worth of exploring shows."""
    entries = experiments.enter(environments, Environment, "environments")
    played = [entry.plugin for entry in entries]
    ranges = [each.reward_range or (-math.inf, math.inf) for each in played]
    bounded = all(low >= 0 and high <= 1 for low, high in ranges)
    thompson = policies.Thompson() if bounded else policies.GaussianThompson()
    usual: list[Policy] = [policies.UCB1(), thompson]
    if all(provides(each, "context") for each in played):
        usual.append(policies.LinUCB())
    if all(provides(each, "arm_features") for each in played):
        usual.append(policies.SharedLinUCB())
    if all(isinstance(each, Budgeted) for each in played):
        usual.append(policies.BudgetedUCB())
    exploring = (
        policies.EpsilonGreedy() if epsilon is None else policies.EpsilonGreedy(epsilon=epsilon)
    )
    simple = {"greedy": policies.EpsilonGreedy(epsilon=0), "epsilon-greedy": exploring}
    return simple | {type(policy).__name__: policy for policy in usual}


def _print(results: "Results", as_json: bool) -> None:
    if as_json:
        output.print_json(results.to_dict())
        return
    if results.title:
        output.print_text(results.title)
    for place, comparison in enumerate(results.values()):
        if place or results.title:
            output.print_text("")
        for line in [comparison.heading, ""]:
            output.print_text(line)
        output.print_table(comparison.table())
        for line in ["", comparison.finding, *comparison.notes]:
            output.print_text(line)
