"""One run, in words and tables."""

from collections.abc import Iterator, Sequence

from manyarms.core import Environment, Result, Round, provides
from manyarms.environments import Bernoulli, Gaussian
from manyarms.text import Table


def known_means(environment: Environment | None) -> list[float] | None:
    """The arms' means, where they are the same in every round of every run."""
    if type(environment) is Bernoulli:
        return environment.rates
    return environment.means if type(environment) is Gaussian else None


def pulls_table(environment: Environment, result: Result) -> Table:
    """Each arm's pulls in a run.

    Args:
        environment: What was played, which may know its means.
        result: The run.
    """
    means, all_pulls = known_means(environment), max(sum(result.pulls), 1)
    columns = {
        "Arm": [str(arm) for arm in range(len(result.pulls))],
        "Mean": [f"{mean:g}" for mean in means or ()],
        "Pulls": [f"{pulls:,}" for pulls in result.pulls],
        "Share": [f"{pulls / all_pulls:.1%}" for pulls in result.pulls],
    }
    shown = {heading: cells for heading, cells in columns.items() if cells}
    return Table(list(shown), list(zip(*shown.values(), strict=True)))


def summary_lines(environment: Environment, result: Result, slate: int) -> Iterator[str]:
    """The totals of a run, in sentences.

    Args:
        environment: What was played.
        result: The run.
        slate: The arms chosen in each round.
    """
    best = "best available" if provides(environment, "available") else "best"
    ideal = f"pulling the {best} arm" if slate == 1 else f"choosing the {best} slate"
    yield f"Total reward: {_amount(result.total_reward)} in {result.rounds:,} rounds"
    if result.regret is not None:
        yield f"Regret: {_amount(result.regret)} (expected loss to always {ideal})"
    if result.recommended is not None:
        yield f"Recommended arm: {result.recommended}"
    if result.undelivered:
        yield f"Rewards that never reached the policy: {result.undelivered:,}"


def trace_lines(trace: Sequence[Round]) -> Iterator[str]:
    """A line for each pull. A trace can be far too long to lay out as a `Table`.

    Args:
        trace: The trace of a recorded run.
    """
    choices = {True: "explore", False: "exploit", None: ""}
    heading = f"{'Round':>6}  {'Arm':>5}  {'Reward':>9}"
    yield heading if trace[0].explored is None else f"{heading}  Choice"
    for turn in trace:
        yield f"{turn.t:6}  {turn.arm:5}  {turn.reward:9.4g}  {choices[turn.explored]}".rstrip()


def _amount(value: float) -> str:
    return f"{value:z,.0f}" if abs(value) >= 1e5 else f"{value:z,.6g}"
