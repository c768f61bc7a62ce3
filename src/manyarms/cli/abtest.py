"""`manyarms plan`, `manyarms analyze` and `manyarms replay`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from manyarms.cli import options, output
from manyarms.live import BURN_IN

if TYPE_CHECKING:
    from manyarms.abtest import Analysis, Plan, Replay


def _column(help: str, *names: str) -> Any:
    return typer.Option(*names, metavar="COLUMN", help=help)


def _share(help: str) -> Any:
    return typer.Option(parser=options.read_share, metavar="SHARE", help=help)


Arm = Annotated[str | None, _column("The column that names the variant.")]
Reward = Annotated[str | None, _column("The column of conversions or rewards.")]
Visitors = Annotated[str | None, _column("In a summary, the column of visitors.")]
Time = Annotated[str | None, _column("The column of days or times.", "--time", "--day")]
Probability = Annotated[str | None, _column("The logged chance of showing the row's variant.")]
Cumulative = Annotated[bool | None, typer.Option(help="Whether daily rows are running totals.")]
ConstantSplit = Annotated[
    bool, typer.Option("--constant-split", help="Vouch that an uneven split never changed.")
]
Floor = Annotated[
    float | None, _share("The least traffic for a variant.  [default: a fifth of an even share]")
]
BurnIn = Annotated[int, options.count("Split evenly until each variant has this many visitors.")]
Policies = Annotated[
    list[str] | None,
    typer.Option(metavar="SPEC", help="A policy: see `manyarms list`. Repeat it for several."),
]


def plan(
    context: typer.Context,
    visitors_per_day: Annotated[int, options.count("Visitors a day, over all variants.")],
    days: Annotated[int, options.count("Days that the choice matters for: test and roll-out.")],
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Past counts, as `analyze` reads them.")
    ] = None,
    baseline: Annotated[float | None, _share("Without a file: the usual rate.")] = None,
    lift: Annotated[
        float | None, _share("How far two variants typically differ, relative to the baseline.")
    ] = None,
    variants: Annotated[
        int | None, options.count("Without a file: how many.  [default: 2]")
    ] = None,
    delay: Annotated[int, options.count("Days until a conversion is known.")] = 0,
    detect: Annotated[
        float | None, _share("The lift to size the fixed test for.  [default: the typical one]")
    ] = None,
    policy: Policies = None,
    floor: Floor = None,
    burn_in: BurnIn = BURN_IN,
    arm: Arm = None,
    reward: Reward = None,
    visitors: Visitors = None,
    time: Time = None,
    probability: Probability = None,
    cumulative: Cumulative = None,
    replications: Annotated[int, options.count("Simulated runs of each design.")] = 1_000,
    seed: options.Seed = 0,
    engine: options.Engine = "auto",
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Bandit or A/B test? Simulate the designs on your traffic, and recommend one.

    \b
    Examples:
      manyarms plan --baseline 4% --lift 15% --variants 3 --visitors-per-day 2000 --days 28
      manyarms plan pilot.csv --visitors-per-day 2000 --days 28 --delay 2 --report plan.html
      manyarms plan pilot.csv --visitors-per-day 500 --days 14 --policy my_file.py:MyPolicy
    """
    from manyarms import abtest
    from manyarms.experiments import parse_policies

    output.check_output(report, ".html", ".htm")
    with output.progress_bar() as bar:
        found = abtest.plan(
            file,
            visitors_per_day=visitors_per_day,
            days=days,
            baseline=baseline,
            lift=lift,
            variants=variants,
            delay=delay,
            detect=detect,
            policies=parse_policies(policy) if policy else None,
            floor=floor,
            burn_in=burn_in,
            replications=replications,
            seed=seed,
            engine=engine,
            progress=bar.update,
            cumulative=cumulative,
            **_columns(context),
        )
    _show(found, context, report, as_json)


def analyze(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV, TSV, xlsx or Parquet.")],
    arm: Arm = None,
    reward: Reward = None,
    visitors: Visitors = None,
    time: Time = None,
    probability: Probability = None,
    cumulative: Cumulative = None,
    constant_split: ConstantSplit = False,
    policy: Annotated[
        str | None,
        typer.Option(
            metavar="SPEC",
            help="Splits tomorrow's traffic.  [default: thompson]",
        ),
    ] = None,
    floor: Floor = None,
    burn_in: BurnIn = BURN_IN,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Say whether to stop a test or go on, and how to split tomorrow's traffic.

    It is safe to run every day. FILE is a summary (variant, visitors, conversions, and best of all
    a day), one row for each visitor, or one reward column for each variant.

    \b
    Examples:
      manyarms analyze results.csv
      manyarms analyze players.xlsx --arm version --reward retention_7 --report results.html
      manyarms analyze results.csv --policy top-two-thompson --floor 5% --json
    """
    from manyarms import abtest
    from manyarms.experiments import parse_policy

    output.check_output(report, ".html", ".htm")
    found = abtest.analyze(
        file,
        constant_split=constant_split,
        policy=parse_policy(policy) if policy else None,
        floor=floor,
        burn_in=burn_in,
        cumulative=cumulative,
        **_columns(context),
    )
    _show(found, context, report, as_json)


def replay(
    context: typer.Context,
    log: Annotated[Path, typer.Argument(metavar="LOG", help="One row for each visitor.")],
    policy: Policies = None,
    split: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=SHARE,...", help="Another fixed split: old=10%,new=90%."),
    ] = None,
    features: Annotated[
        list[str] | None,
        _column("A column of numbers for policies to see. Repeat it.", "--context"),
    ] = None,
    arm: Arm = None,
    reward: Reward = None,
    time: Time = None,
    probability: Probability = None,
    constant_split: ConstantSplit = False,
    batch: Annotated[int, options.BATCH] = 1,
    delay: Annotated[str, options.DELAY] = "0",
    replications: Annotated[int, options.count("Replays of each learning policy.")] = 30,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    engine: options.Engine = "auto",
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Estimate from a log what other policies would have earned.

    Without --policy, it replays epsilon-greedy, UCB1 and Thompson sampling. The even split and
    each single variant are always valued.

    \b
    Examples:
      manyarms replay log.csv
      manyarms replay log.csv --policy my_file.py:MyPolicy --split old=10%,new=90%
      manyarms replay log.parquet --probability p --context age --policy linucb
    """
    from manyarms import abtest
    from manyarms.experiments import parse_policies

    output.check_output(report, ".html", ".htm")
    with output.progress_bar() as bar:
        found = abtest.replay(
            log,
            parse_policies(policy) if policy else None,
            splits={text: _read_split(text) for text in split or []},
            context=features or [],
            constant_split=constant_split,
            batch=batch,
            delay=options.read_delay(delay),
            replications=replications,
            seed=seed,
            workers=workers,
            engine=engine,
            progress=bar.update,
            **_columns(context),
        )
    _show(found, context, report, as_json)


def _columns(context: typer.Context) -> dict[str, Any]:
    roles = ("arm", "reward", "visitors", "time", "probability")
    return {role: name for role in roles if (name := context.params.get(role)) is not None}


def _read_split(text: str) -> dict[str, float]:
    parts = [part.rpartition("=") for part in text.split(",")]
    try:
        if all(name for name, _, _ in parts):
            return {name.strip(): options.read_share(share) for name, _, share in parts}
    except typer.BadParameter as error:
        raise ValueError(f"--split: {error.message}") from None
    raise ValueError(f"--split takes variants and their shares, as in old=10%,new=90%, not {text}")


def _show(
    found: "Plan | Analysis | Replay", context: typer.Context, report: Path | None, as_json: bool
) -> None:
    if as_json:
        output.print_json(found.to_dict())
    else:
        output.print_text(found.finding)
        for table in found.tables():
            output.print_text("")
            output.print_table(table)
        for line in ["", *found.notes]:
            output.print_text(line)
    if report:
        from manyarms.report.advice import advice_page

        output.check_output(report, ".html", ".htm")  # now that the inputs are known
        page = advice_page(found, [output.command_line(context)])
        report.write_text(page.html(), encoding="utf-8")
