"""One run, in words and tables."""

from collections.abc import Iterator, Sequence

from manyarms.core import Environment, Result, Round
from manyarms.environments import Bernoulli, Gaussian
from manyarms.text import Table


def known_means(environment: Environment | None) -> list[float] | None:
    """The arms' means, where they are the same in every round of every run."""
    if type(environment) is Bernoulli:
        return environment.rates
    return environment.means if type(environment) is Gaussian else None


def pulls_table(environment: Environment, result: Result) -> Table:
    means = known_means(environment)
    rows = [
        [str(arm), *([f"{means[arm]:g}"] if means else []), f"{pulls:,}", f"{share:.1%}"]
        for arm, pulls in enumerate(result.pulls)
        for share in [pulls / max(result.rounds, 1)]
    ]
    return Table(["Arm", *["Mean"] * bool(means), "Pulls", "Share"], rows)


def summary(result: Result) -> Iterator[str]:
    yield f"Total reward: {_amount(result.total_reward)} in {result.rounds:,} rounds"
    if result.regret is not None:
        yield f"Regret: {_amount(result.regret)} (expected loss to always pulling the best arm)"
    if result.recommended is not None:
        yield f"Recommended arm: {result.recommended}"
    if result.undelivered:
        yield f"Rewards that never reached the policy: {result.undelivered:,}"


def trace_lines(trace: Sequence[Round]) -> Iterator[str]:
    """A line for each round. A trace can be far too long to lay out as a `Table`."""
    choices = {True: "explore", False: "exploit", None: ""}
    yield f"{'Round':>6}  {'Arm':>5}  {'Reward':>9}" + "  Choice" * (trace[0].explored is not None)
    for turn in trace:
        yield f"{turn.t:6}  {turn.arm:5}  {turn.reward:9.4g}  {choices[turn.explored]}".rstrip()


def _amount(value: float) -> str:
    return f"{value:z,.0f}" if abs(value) >= 1e5 else f"{value:z,.6g}"
