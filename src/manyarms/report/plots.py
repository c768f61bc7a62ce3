"""Plots of a comparison. Each takes a Matplotlib `Axes`, or makes one, and returns it."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from manyarms.core.validation import one_of
from manyarms.environments.bounds import lai_robbins
from manyarms.experiments import Comparison, Results, Sweep, describe
from manyarms.report.run import known_means
from manyarms.report.style import COLOURS, GREY, STYLES, legend, line_styles, literal, styled

MAX_POLICIES = len(COLOURS)  # in one plot, unless they are named
MAX_ARMS = 10  # bands of traffic
_DOTS = 400


def plot_regret(
    comparison: Comparison,
    ax: Axes | None = None,
    *,
    policies: Sequence[str] | None = None,
    bound: bool = True,
) -> Axes:
    """Mean regret so far, in 95% bands, with the Lai-Robbins line where the arms have one."""
    ax, key = _curves(comparison, "regret", "Regret so far", ax, policies)
    top = ax.get_ylim()[1]
    constant = lai_robbins(comparison.environment.plugin) if bound else None
    if constant and comparison.design.rounds > 1:
        rounds = np.geomspace(1, comparison.design.rounds, 200)
        line = constant * np.log(rounds)
        label = "Lai-Robbins (asymptotic)"
        # With close arms the line lies far above every policy, and would flatten them all.
        if line[-1] <= 2 * top:
            top = max(top, 1.05 * line[-1])
            key += [(ax.plot(rounds, line, color=GREY, linestyle=":", label=label)[0], label)]
        else:
            key += [(ax.plot([], [], " ")[0], "Lai-Robbins: off the scale")]
    ax.set_ylim(0, top)
    legend(ax, key, _omitted(comparison, policies))
    return ax


def plot_reward(
    comparison: Comparison, ax: Axes | None = None, *, policies: Sequence[str] | None = None
) -> Axes:
    """The average reward of a round, in 95% bands."""
    ax, key = _curves(comparison, "reward", "Average reward", ax, policies)
    legend(ax, key, _omitted(comparison, policies))
    return ax


def plot_optimal(
    comparison: Comparison, ax: Axes | None = None, *, policies: Sequence[str] | None = None
) -> Axes:
    """The share of pulls that go to a best arm, in 95% bands."""
    ax, key = _curves(comparison, "optimal", "Optimal pulls", ax, policies)
    ax.set_ylim(0, 1.02)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend(ax, key, _omitted(comparison, policies))
    return ax


def plot_traffic(
    comparison: Comparison, ax: Axes | None = None, *, policy: str | None = None
) -> Axes:
    """How one policy, by default the best, shares its pulls among the arms over time."""
    _check(comparison)
    outcome = comparison[comparison.best if policy is None else policy]
    ax = _over_rounds(comparison, ax, "Share of pulls")
    # Chosen from all policies' pulls, so that an arm has one colour in all their plots.
    busiest = np.argsort(-sum(each.pulls for each in comparison.values()), kind="stable")
    arms = sorted(busiest if len(busiest) <= MAX_ARMS else busiest[: MAX_ARMS - 1])
    means = known_means(comparison.environment.plugin)
    labels = [f"arm {arm} ({means[arm]:.3g})" if means else f"arm {arm}" for arm in arms]
    traffic = np.nan_to_num(outcome.traffic)
    shares, colours = list(traffic.T[arms]), _shades(len(arms))
    if rest := len(busiest) - len(arms):
        shares.append(traffic[:, busiest[-rest:]].sum(axis=1))
        labels.append(f"{rest:,} others")
        colours.append("#d1d5db")
    from_start = [[share[0], *share] for share in shares]
    rounds = [0, *outcome.checkpoints]
    bands = ax.stackplot(rounds, from_start, colors=colours, edgecolor="white", linewidth=0.4)
    ax.set_ylim(0, 1)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend(ax, list(zip(bands, labels, strict=True)))
    return ax


def plot_spread(
    comparison: Comparison, ax: Axes | None = None, *, policies: Sequence[str] | None = None
) -> Axes:
    """Each run's final regret, or whatever else ranks the policies: the tail that a mean hides."""
    styles = _styles(comparison, policies)
    ax = styled(
        ax, f"{comparison.measures[comparison.measure].heading} at the end of a run", "Policy"
    )
    key: list[Any] = []
    for row, (label, style) in enumerate(styles.items()):
        ax.text(
            0.005,
            row - 0.25,
            literal(label, 48, lines=1),
            fontsize=9,
            transform=ax.get_yaxis_transform(),
        )
        values = comparison[label].values(comparison.measure)
        values = np.sort(values[~np.isnan(values)])
        if not len(values):
            continue
        # Evenly spaced ranks keep the shape and both extremes, however many runs there are.
        dots = values[np.linspace(0, len(values) - 1, min(len(values), _DOTS)).round().astype(int)]
        scatter = row + 0.34 * (np.arange(len(dots)) * (math.sqrt(5) - 1) / 2 % 1 - 0.5)
        ax.plot(dots, scatter, "o", color=style["color"], alpha=0.55, markersize=3, mew=0)
        (mean,) = ax.plot(values.mean(), row, "kD", mfc="white", markersize=5, zorder=3)
        low, high = np.quantile(values, [0.05, 0.95])
        ax.barh(row, high - low, 0.34, low, color=style["color"], alpha=0.25)
        key = [(mean, "mean"), (Patch(color=GREY, alpha=0.25), "middle 90% of runs")]
    ax.use_sticky_edges = False
    ax.set(yticks=[], ylim=(len(styles) - 0.6, -0.7))
    ax.spines["left"].set_visible(False)
    if key:
        legend(ax, key, _omitted(comparison, policies))
    return ax


def plot_sweep(comparison: Comparison, ax: Axes | None = None, *, grid: str | None = None) -> Axes:
    """The result at each value of a grid's longest parameter, with a line for each of the rest.

    Values are spaced evenly, so a grid that doubles reads as a logarithmic scale.
    """
    _check(comparison)
    sweeps = {sweep.name: sweep for sweep in comparison.sweeps}
    if not sweeps:
        raise ValueError("a sweep plot needs a grid among the policies")
    sweep = comparison.sweeps[0] if grid is None else sweeps[one_of(*sweeps)("grid", grid)]
    parameter, values, lines = _sweep_lines(sweep)
    ax = styled(ax, parameter, comparison.measures[comparison.measure].heading)
    winner = sweep.labels.index(sweep.best)
    shown = sorted(
        lines,
        key=lambda line: min(
            comparison.ranking.index(sweep.labels[point]) for point in lines[line]
        ),
    )[:MAX_POLICIES]
    key: list[Any] = []
    colours = _shades(len(shown)) if len(shown) > 1 else [GREY]
    for name, colour in zip([line for line in lines if line in shown], colours, strict=True):
        places = [values.index(sweep.values[point][parameter]) for point in lines[name]]
        means = [sweep.estimates[point].mean for point in lines[name]]
        margins = [sweep.estimates[point].margin for point in lines[name]]
        drawn = ax.errorbar(places, means, margins, color=colour, marker="o", markersize=4)
        key.append((drawn[0], name or sweep.name))
    best = values.index(sweep.values[winner][parameter]), sweep.estimates[winner].mean
    key.append((ax.plot(*best, "ko", markersize=12, mfc="none")[0], "best of the grid"))
    for label, style in _styles(comparison, None).items():
        found = comparison[label].estimate(comparison.measure)
        if found and comparison[label].entry.grid is None:
            key.append((ax.axhline(found.mean, linewidth=1.2, **style), label))
    texts = [value if isinstance(value, str) else f"{value:.4g}" for value in values]
    stride = math.ceil(len(texts) * (min(max(map(len, texts)), 12) + 2) / 56)
    ticks = [literal(text, 12) for text in texts[::stride]]
    ax.set_xticks(range(0, len(values), stride), ticks)
    legend(ax, key, f"The best {len(shown)} of {len(lines)} lines" * (len(shown) < len(lines)))
    return ax


def _sweep_lines(sweep: Sweep) -> tuple[str, list[Any], dict[str, list[int]]]:
    """The parameter along the axis, its values, and each line's points from left to right."""
    axes = {
        name: list(dict.fromkeys(point[name] for point in sweep.values)) for name in sweep.values[0]
    }
    parameter = max(axes, key=lambda name: len(axes[name]))
    values = axes[parameter]
    if not any(isinstance(value, str) for value in values):
        values.sort()
    lines: dict[str, list[int]] = {}
    for place, point in enumerate(sweep.values):
        rest = [f"{name}={describe(value)}" for name, value in point.items() if name != parameter]
        lines.setdefault(", ".join(rest), []).append(place)
    for line in lines.values():
        line.sort(key=lambda place: values.index(sweep.values[place][parameter]))
    return parameter, values, lines


def _curves(
    comparison: Comparison, name: str, ylabel: str, ax: Axes | None, policies: Sequence[str] | None
) -> tuple[Axes, list[Any]]:
    styles = _styles(comparison, policies)
    curves = {label: curve for label in styles if (curve := comparison[label].curve(name))}
    if not curves:
        raise ValueError(f"this plot needs true means, which {comparison.environment.label} lacks")
    ax, key = _over_rounds(comparison, ax, ylabel), []
    for rank, (label, curve) in enumerate(curves.items()):
        points = np.array([curve.rounds, curve.mean, curve.low, curve.high])
        rounds, mean, low, high = np.insert(points, 0, 0, axis=1) if name == "regret" else points
        look: dict[str, Any] = styles[label] | {"linewidth": 1.7 if len(rounds) <= 200 else 0.9}
        look |= {"marker": "o" * (len(rounds) == 1), "zorder": 3 - rank / len(curves)}
        key.append((ax.plot(rounds, mean, label=literal(label), **look)[0], label))
        ax.fill_between(
            rounds, low, high, color=look["color"], alpha=min(0.18, 0.7 / len(curves)), linewidth=0
        )
    return ax, key


def _over_rounds(comparison: Comparison, ax: Axes | None, ylabel: str) -> Axes:
    ax, rounds = styled(ax, "Round", ylabel), comparison.design.rounds
    ax.set_xlim(0, max(rounds, 1))
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10], integer=True))
    ax.xaxis.set_major_formatter("{x:,.0f}" if rounds < 1e6 else EngFormatter(sep=""))
    return ax


def leading(comparison: Comparison, count: int) -> list[str]:
    """The best `count` policies, best first, but no grid crowds out the other entries."""
    heads = {comparison[label].entry.grid or label: label for label in reversed(comparison.ranking)}
    first = set(heads.values())
    kept = sorted(comparison.ranking, key=lambda label: label not in first)[:count]
    return [label for label in comparison.ranking if label in kept]


def _styles(comparison: Comparison, policies: Sequence[str] | None) -> dict[str, dict[str, Any]]:
    _check(comparison)
    if policies is None:
        policies = leading(comparison, MAX_POLICIES)
    elif isinstance(policies, str) or not policies:
        raise TypeError(f"policies must be a list of labels, not {policies!r}")
    shown = [one_of(*comparison)("a policy", label) for label in policies]
    styles = line_styles(comparison if len(comparison) <= STYLES else shown)
    return {label: styles[label] for label in shown}


def _check(comparison: object) -> None:
    if isinstance(comparison, Results):
        raise TypeError(f"a plot shows one environment: pass results[{next(iter(comparison))!r}]")


def _omitted(comparison: Comparison, policies: Sequence[str] | None) -> str:
    cut = policies is None and len(comparison) > MAX_POLICIES
    return f"The leading {MAX_POLICIES} of {len(comparison):,} policies" if cut else ""


def _shades(count: int) -> list[Any]:
    """Colours for what is not a policy. They differ in lightness, which every reader can see."""
    return list(matplotlib.colormaps["viridis"](np.linspace(0.1, 0.9, count)))
