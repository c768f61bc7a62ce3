"""`manyarms compare`."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from manyarms import policies
from manyarms.cli import options, output
from manyarms.core import Environment, Policy
from manyarms.core.validation import one_of
from manyarms.environments import Bernoulli

if TYPE_CHECKING:
    from manyarms.experiments import Results, Study

ROUNDS, REPLICATIONS = 10_000, 500
TABLES = ("replications", "curves", "traffic")


def compare(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(metavar="[STUDY.toml]", help="A study, described in a file.")
    ] = None,
    rates: options.Rates = None,
    environment: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="Other arms. Repeat it for several.")
    ] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC", help="A policy: see `manyarms list`. Repeat it for several."),
    ] = None,
    epsilon: options.Epsilon = None,
    rounds: Annotated[int | None, options.count(f"Rounds in a run.  [default: {ROUNDS}]")] = None,
    replications: Annotated[
        int | None, options.count(f"Runs of each policy.  [default: {REPLICATIONS}]")
    ] = None,
    seed: options.Seed = None,
    batch: Annotated[int | None, options.BATCH] = None,
    delay: Annotated[str | None, options.DELAY] = None,
    workers: options.Workers = None,
    engine: options.Engine = "auto",
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask scheduler at ADDRESS.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep results here, and resume from them.")
    ] = None,
    csv: Annotated[
        list[str] | None,
        typer.Option(metavar="[KIND=]FILE", help=f"Export a tidy table: {', '.join(TABLES)}."),
    ] = None,
    plot: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[KIND=]FILE",
            help="Draw a PNG, SVG or PDF: regret, reward, optimal, traffic, spread, sweep.",
        ),
    ] = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Compare policies over many runs, each against the same luck.

    Without --policy, it compares greedy, epsilon-greedy, UCB1 and Thompson sampling. Rounds,
    replications, seed, batch and delay given here override those of a study file.

    \b
    Examples:
      manyarms compare --rates 0.3,0.5,0.4
      manyarms compare --rates 3%,4% --policy thompson --policy my_file.py:MyPolicy
      manyarms compare --rates 3%,4% --plot regret.png --plot spread=tails.pdf
      manyarms compare study.toml --out results --report report.html
    """
    settings = {"rounds": rounds, "replications": replications, "seed": seed, "batch": batch}
    settings["delay"] = None if delay is None else options.read_delay(delay)
    given = {name: value for name, value in settings.items() if value is not None}
    study = _study(file, rates, environment or [], policy or [], epsilon, given)

    tables = [_target(text, TABLES, ".csv", folder=out) for text in csv or []]
    plots = []
    if plot:
        from manyarms.report import study as shown

        plots = [_target(text, shown.KINDS, ".png", ".svg", ".pdf", folder=out) for text in plot]
        for kind, _ in plots:
            shown.check_plot(kind, study)
    output.check_output(report, ".html", ".htm", folder=out)
    if len({path.resolve() for _, path in tables + plots}) < len(tables + plots):
        raise ValueError("each --csv and --plot needs a file of its own")

    with output.progress_bar() as bar:
        results = study.run(workers, engine, out=out, cluster=cluster, progress=bar.update)

    try:
        _print(results, as_json)
    finally:  # a closed pipe must not cost the files
        for kind, path in tables:
            results.to_csv(path, kind)
        for kind, path in plots:
            path.write_bytes(shown.plot_file(results, kind, path.suffix.lower()[1:]))
        if report:
            _write_report(report, results, output.command_line(context), file)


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
    field = parse_policies(players) if players else _usual_field(environments, epsilon)
    given = {"rounds": ROUNDS, "replications": REPLICATIONS} | given
    return Study(environments, field, **given)


def _usual_field(environments: Any, epsilon: float | None) -> dict[str, Policy]:
    """Greedy stands beside epsilon-greedy, so that the worth of exploring shows."""
    from manyarms.experiments import enter

    worlds = [entry.plugin for entry in enter(environments, Environment, "environments")]
    ranges = [world.reward_range or (-math.inf, math.inf) for world in worlds]
    bounded = all(low >= 0 and high <= 1 for low, high in ranges)
    thompson = policies.Thompson() if bounded else policies.GaussianThompson()
    field: list[Policy] = [policies.UCB1(), thompson]
    if all(world.n_features for world in worlds):
        field.append(policies.LinUCB())
    exploring = policies.EpsilonGreedy() if epsilon is None else policies.EpsilonGreedy(epsilon)
    simple = {"greedy": policies.EpsilonGreedy(0), "epsilon-greedy": exploring}
    return simple | {type(policy).__name__: policy for policy in field}


def _target(
    text: str, kinds: Iterable[str], *suffixes: str, folder: Path | None
) -> tuple[str, Path]:
    """Read `[KIND=]FILE`. With no kind, it is the one that the file's name has, or the first."""
    kinds = list(kinds)
    kind, equals, name = text.partition("=")
    if equals and kind.isalpha():
        path = Path(name).expanduser()
        one_of(*kinds)(f"the kind in {text}", kind)
    else:
        path = Path(text)
        kind = next(
            (word for word in re.findall("[a-z]+", path.stem.lower()) if word in kinds), kinds[0]
        )
    output.check_output(path, *suffixes, folder=folder)
    return kind, path


def _write_report(path: Path, results: "Results", command: str, file: Path | None) -> None:
    from manyarms.report.study import study_page

    sources = [] if file is None else [f"# {file}\n{file.read_text('utf-8-sig')}"]
    path.write_text(study_page(results, [command, *sources]).html(), encoding="utf-8")


def _print(results: "Results", as_json: bool) -> None:
    if as_json:
        output.print_json(results.to_dict())
        return
    if results.title:
        output.print_text(results.title)
    for place, comparison in enumerate(results.values()):
        for line in [*[""] * bool(place or results.title), comparison.heading, ""]:
            output.print_text(line)
        output.print_table(comparison.table())
        for line in ["", comparison.finding, *comparison.notes]:
            output.print_text(line)
