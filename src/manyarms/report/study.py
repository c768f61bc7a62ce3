"""A study's results as plot files and as a page."""

from collections.abc import Callable, Sequence
from functools import partial

import attrs

from manyarms.core.plugins import provides
from manyarms.environments.bounds import lai_robbins
from manyarms.experiments import Comparison, Results, Study
from manyarms.report import plots
from manyarms.report.page import Chart, Page, Section
from manyarms.report.style import render

KINDS = ("regret", "reward", "optimal", "traffic", "spread", "sweep")
MAX_ENVIRONMENTS = 24  # that are plotted
_PANELS = 4  # of traffic, and of sweeps, for one environment


def charts(comparison: Comparison) -> dict[str, list[Chart]]:
    """Every chart that a comparison can have, by kind, in the order of a report."""

    def chart(title: str, plot: Callable[..., object], caption: str, **options: str) -> Chart:
        return Chart(title, partial(plot, comparison, **options), caption)

    measure, bands = (
        comparison.measures[comparison.measure].title,
        "Bands are 95% intervals of the mean.",
    )
    regret = f"Reward lost to always pulling the best arm. Lower is better. {bands}"
    if lai_robbins(comparison.environment.plugin):
        regret += " The Lai-Robbins bound holds only in the long run: a curve may lie below it."
    spread = "Dots are single runs. A long tail is a risk that the mean hides."
    sweep = "Values are evenly spaced. Bars are 95% intervals of the mean."
    traffic = "Each arm's share of the pulls, averaged over runs."
    found = {
        "regret": [chart("Regret", plots.plot_regret, regret)],
        "spread": [chart(f"Spread of {measure}", plots.plot_spread, spread)],
        "optimal": [chart("Optimal pulls", plots.plot_optimal, f"Pulls of a best arm. {bands}")],
        "reward": [chart("Average reward", plots.plot_reward, f"Per round. {bands}")],
        "sweep": [
            chart(f"Sweep of {each.name}", plots.plot_sweep, sweep, grid=each.name)
            for each in comparison.sweeps
        ],
        "traffic": [
            chart(f"Traffic under {label}", plots.plot_traffic, traffic, policy=label)
            for label in plots.leading(comparison, _PANELS)
        ],
    }
    if comparison[comparison.best].regret is None:
        found["regret"] = found["optimal"] = []
    return found


def check_plot(kind: str, study: Study) -> None:
    """Refuse a plot that the study could not give, before it is run."""
    if len(study.environments) > MAX_ENVIRONMENTS:
        count = len(study.environments)
        raise ValueError(f"a plot holds at most {MAX_ENVIRONMENTS} environments, not {count}")
    if kind == "sweep" and not any(entry.grid for entry in study.policies):
        raise ValueError("a sweep plot needs a grid among the policies")
    known = any(provides(entry.plugin, "mean") for entry in study.environments)
    if kind in ("regret", "optimal") and not known:
        raise ValueError(f"the {kind} plot needs an environment with `mean`: plot reward instead")


def plot_file(results: Results, kind: str, file_format: str) -> bytes:
    """One kind of plot, with a panel for each environment, as a "png", "svg" or "pdf" file."""
    panels = []
    for label, comparison in results.items():
        for chart in charts(comparison)[kind]:
            title = [label] * (len(results) > 1) + [chart.title] * (kind in ("traffic", "sweep"))
            panels.append((": ".join(title), chart.draw))
    return render(panels, file_format)


def study_page(results: Results, reproduce: Sequence[str] = ()) -> Page:
    """The report of a study. `reproduce` is the command or code that ran it."""
    if isinstance(results, Comparison):
        raise TypeError("a page needs the results of Study(...).run(), not those of compare")
    sections = []
    several = len(results) > 1
    for place, comparison in enumerate(results.values()):
        table, drawn = comparison.table(), place < MAX_ENVIRONMENTS
        plotted = [chart for kind in charts(comparison).values() for chart in kind]
        paragraphs = [f"{comparison.environment.description}: {comparison.design}."]
        paragraphs += [comparison.finding] * several
        paragraphs += [f"Only the first {MAX_ENVIRONMENTS} environments are plotted."] * (not drawn)
        sections.append(
            Section(
                heading=comparison.environment.label * several,
                paragraphs=paragraphs,
                tables=[attrs.evolve(table, note=" ".join(comparison.notes))],
                charts=plotted * drawn,
            )
        )
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    return Page(
        title=results.title or "Bandit policies compared",
        finding=_finding(results),
        sections=sections,
        reproduce=[*reproduce, f"# Computed with {versions}"],
    )


def _finding(results: Results) -> str:
    first, *others = comparisons = list(results.values())
    if not others:
        return first.finding
    close = {label: sum(label in each.contenders for each in comparisons) for label in first}
    most = max(close.values())
    leaders = [label for label, count in close.items() if count == most]
    where = f"{most} of the {len(results)}"
    who = " and ".join(leaders) if len(leaders) <= 2 else f"{len(leaders)} policies"
    verb = "is" if len(leaders) == 1 else "are each"
    return f"{who} {verb} best, or too close to the best to call, in {where} environments."
