"""The results of `plan`, `analyze` and `replay` as plots and as a page.

Each plot takes a Matplotlib `Axes`, or makes one, and returns it.
"""

from collections.abc import Mapping, Sequence
from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from manyarms.abtest import Analysis, Plan, Replay
from manyarms.report.page import Chart, Page, Section
from manyarms.report.style import COLOURS, GREY, legend, literal, styled
from manyarms.stats import Estimate

MAX_ROWS = 12  # of one plot


def plot_gains(plan: Plan, ax: Axes | None = None) -> Axes:
    """Each design's mean gain over the even split, and its bad case."""
    gains = {each.name: each.gain for each in plan.designs}
    ax = _intervals(gains, ax, "Conversions gained over the even split", mark=plan.recommended)
    bad = [each.bad_case.mean for each in plan.designs[:MAX_ROWS]]
    (crosses,) = ax.plot(bad, range(len(bad)), "x", color=GREY)
    (dots,) = ax.plot([], [], "o", color=COLOURS[0])
    ax.axvline(0, color=GREY, linewidth=1)
    legend(ax, [(dots, "mean"), (crosses, "bad case (1 run in 20)")])
    return ax


def plot_verdicts(plan: Plan, ax: Axes | None = None) -> Axes:
    """How often each design declares a winner, and how often it does among equal variants."""
    declared = {each.name: each.declares_winner for each in plan.designs}
    ax = _intervals(declared, ax, "Runs that declare a winner", mark=plan.recommended)
    false = [each.false_winner.mean for each in plan.designs[:MAX_ROWS]]
    (crosses,) = ax.plot(false, range(len(false)), "x", color=GREY, zorder=3)
    (dots,) = ax.plot([], [], "o", color=COLOURS[0])
    ax.set_xlim(-0.04, 1.04)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    legend(ax, [(dots, "plausible rates"), (crosses, "equal variants")])
    return ax


def plot_leads(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The leader's lead over its closest rivals, in intervals that hold however often one looks."""
    closest = sorted(analysis.differences, key=lambda each: each.lead.low)
    leads = {
        each.name: Estimate(100 * each.lead.mean, 100 * each.lead.low, 100 * each.lead.high)
        for each in closest
    }
    ax = _intervals(leads, ax, f"Lead of {analysis.leader}, in percentage points")
    ax.axvline(0, color=GREY, linewidth=1)
    return ax


def plot_split(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Tomorrow's traffic."""
    arms = sorted(analysis.arms, key=lambda arm: -arm.share)
    ax = _rows([arm.name for arm in arms], ax, "Share of tomorrow's traffic")
    shares = [arm.share for arm in arms[:MAX_ROWS]]
    ax.barh(range(len(shares)), shares, height=0.5, color=COLOURS[0])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


def plot_values(replay: Replay, ax: Axes | None = None) -> Axes:
    """What each policy would have earned (fixed ones by SNIPS), beside what the log did."""
    found = [(each.too_thin, each.name, each.value) for each in replay.learning]
    found += [(each.too_thin, each.name, each.snips) for each in replay.fixed]
    found.sort(key=lambda each: (each[0], -each[2].mean))
    values = {name + " (too thin)" * thin: value for thin, name, value in found}
    ax = _intervals(values, ax, "Reward per visitor")
    if replay.binary:
        ax.xaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 9):zg}%")
    legend(ax, [(ax.axvline(replay.logged.mean, color=GREY, linestyle=":"), "the log itself")])
    return ax


def _rows(names: Sequence[str], ax: Axes | None, xlabel: str) -> Axes:
    shown = [literal(name, 22, lines=2) for name in names[:MAX_ROWS]]
    ax = styled(ax, xlabel, f"{MAX_ROWS} of {len(names)}" * (len(names) > MAX_ROWS))
    ax.set_yticks(range(len(shown)), shown)
    ax.set_ylim(len(shown) - 0.5, -0.5)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return ax


def _intervals(
    values: Mapping[str, Estimate], ax: Axes | None, xlabel: str, mark: str = ""
) -> Axes:
    ax = _rows(list(values), ax, xlabel)
    for row, (name, value) in enumerate(list(values.items())[:MAX_ROWS]):
        ax.plot([value.low, value.high], [row, row], color=COLOURS[0], linewidth=2)
        ax.plot(value.mean, row, "o", color=COLOURS[0])
        if name == mark:
            ax.axhspan(row - 0.45, row + 0.45, color=COLOURS[0], alpha=0.1, linewidth=0)
    return ax


def advice_page(found: Plan | Analysis | Replay, reproduce: Sequence[str] = ()) -> Page:
    """The report of a plan, an analysis or a replay. `reproduce` is the command that made it."""
    if isinstance(found, Plan):
        title, shaded = "Which design to run", "The shaded row is the one recommended."
        charts = [
            Chart("What each design gains", partial(plot_gains, found), shaded),
            Chart("How often it declares a winner", partial(plot_verdicts, found), shaded),
        ]
    elif isinstance(found, Analysis):
        title, rule = "What the test says", "A lead is proven once its bar is clear of zero."
        if found.verdict is None:
            rule = "These bars hold only if the split was constant."
        charts = [
            Chart("Leads", partial(plot_leads, found), rule),
            Chart("Tomorrow's split", partial(plot_split, found), "If the test goes on."),
        ]
    else:
        title = "What other policies would have earned"
        charts = [Chart("Estimated value", partial(plot_values, found), "Bars are 95% intervals.")]
    tables = found.tables()
    sections = [
        Section(tables=tables, charts=charts),
        Section(heading="How to read this", paragraphs=found.notes),
    ]
    return Page(title=title, finding=found.finding, sections=sections, reproduce=reproduce)
