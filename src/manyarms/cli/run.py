"""`manyarms run`."""

from typing import Annotated

import attrs
import typer

from manyarms import report
from manyarms.cli import options, output
from manyarms.core import Environment, Policy, Runner
from manyarms.environments import Bernoulli
from manyarms.policies import EpsilonGreedy

MAX_TRACE = 1_000_000


def run(
    rates: options.Rates = None,
    environment: Annotated[str | None, options.spec("An environment, in place of --rates.")] = None,
    epsilon: options.Epsilon = None,
    policy: Annotated[str | None, options.spec("Another policy: see `manyarms list`.")] = None,
    rounds: Annotated[int, options.count("Rounds to play.")] = 2000,
    seed: options.Seed = 0,
    batch: Annotated[int, options.BATCH] = 1,
    delay: Annotated[str, options.DELAY] = "0",
    slate: Annotated[int, options.count(options.SLATE_HELP)] = 1,
    engine: options.Engine = "auto",
    trace: Annotated[bool, typer.Option("--trace", help="Show every round.")] = False,
    as_json: options.Json = False,
) -> None:
    """Play one seeded run; by default, of epsilon-greedy.

    \b
    Examples:
      manyarms run --rates 0.3,0.5,0.4 --rounds 2000 --epsilon 0.1 --seed 0
      manyarms run --rates 0.3,0.5,0.4 --rounds 10 --trace
      manyarms run --rates 3%,5% --policy thompson --rounds 1e6 --json
    """
    if trace and rounds * slate > MAX_TRACE:
        raise ValueError(f"--trace shows at most {MAX_TRACE:,} rounds, not {rounds * slate:,}")
    arms, player = _environment(rates, environment), _policy(epsilon, policy)
    runner = Runner(arms, player, batch, options.read_delay(delay), slate)
    with output.progress_bar() as bar:
        result = runner.run(
            rounds, seed, engine, record=trace, progress=lambda done: bar.advance(done, rounds)
        )
    if as_json:
        left_out = ["policy"] if trace else ["policy", "trace"]
        found = attrs.asdict(result, filter=attrs.filters.exclude(*left_out))
        if result.total_reward % 1 == 0:
            found["total_reward"] = int(result.total_reward)
        output.print_json(found)
        return
    if result.trace:
        typer.echo("\n".join(report.trace_lines(result.trace)) + "\n")
    output.print_table(report.pulls_table(arms, result))
    for line in ["", *report.summary_lines(arms, result, slate)]:
        output.print_text(line)


def _environment(rates: str | None, spec: str | None) -> Environment:
    if rates is not None and spec is None:
        return Bernoulli(options.read_rates(rates))
    if rates is not None or spec is None:
        raise ValueError("give either --rates, such as --rates 0.3,0.5,0.4, or --environment")
    from manyarms.experiments import parse_environment

    return parse_environment(spec)


def _policy(epsilon: float | None, spec: str | None) -> Policy:
    if spec is None:
        return EpsilonGreedy() if epsilon is None else EpsilonGreedy(epsilon=epsilon)
    if epsilon is not None:
        raise ValueError("give either --epsilon or --policy, which takes its own parameters")
    from manyarms.experiments import parse_policy

    return parse_policy(spec)
