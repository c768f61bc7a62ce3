"""Plots of a comparison. Each takes a Matplotlib `Axes`, or makes one, and returns it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from manyarms.environments import lai_robbins
from manyarms.experiments import Comparison, check_quantiles
from manyarms.report.lineup import lineup, omitted, one_environment
from manyarms.report.run import known_means
from manyarms.report.style import (
    GREY,
    as_percent,
    font_size,
    legend,
    literal,
    log_scale,
    shades,
    styled,
)
from manyarms.report.sweep_plot import plot_sweep as plot_sweep

MAX_ARMS = 10  # bands of traffic
_DOTS = 400
_HEADROOM = 1.1  # the bound may end this many times as high as the worst policy


def plot_regret(
    comparison: Comparison,
    ax: Axes | None = None,
    *,
    policies: Sequence[str] | None = None,
    bound: bool | None = None,
    quantiles: Sequence[float] | None = None,
    log_x: bool | None = None,
    log_y: bool = False,
) -> Axes:
    """Mean regret so far, in 95% bands or between two quantiles of single runs.

    Args:
        comparison: The results in one environment.
        ax: The axes to draw on; by default, those of a new pyplot figure.
        policies: The labels to show; by default, the leading seven.
        bound: Whether to draw the Lai-Robbins line, where the arms have one. By default it is
            left out if it ends above the policies, whose curves it would flatten.
        quantiles: The edges of a band that holds single runs, such as `(0.05, 0.95)`.
        log_x: Whether rounds have a logarithmic scale; by default, if the checkpoints have.
        log_y: Whether regret has a logarithmic scale.
    """
    ax = _over_rounds(comparison, ax, "Regret so far", log_x)
    from_zero = ax.get_xscale() == "linear" and not log_y
    key = _curves(comparison, ax, "regret", policies, quantiles, from_zero)
    if quantiles is not None:
        key.append((Patch(color=GREY, alpha=0.25), f"runs from {between(quantiles)}"))
    if constant := shown_bound(comparison, bound, policies):
        rounds, label = np.geomspace(2, comparison.design.rounds, 200), "Lai-Robbins (asymptotic)"
        (line,) = ax.plot(rounds, constant * np.log(rounds), ":", color=GREY, label=label)
        key.append((line, label))
    if log_y:
        log_scale(ax, "y")
    else:
        ax.set_ylim(bottom=0)
    legend(ax, key, omitted(comparison, policies))
    return ax


def plot_reward(
    comparison: Comparison,
    ax: Axes | None = None,
    *,
    policies: Sequence[str] | None = None,
    log_x: bool | None = None,
) -> Axes:
    """The average reward of a round, in 95% bands.

    Args:
        comparison: The results in one environment.
        ax: The axes to draw on; by default, those of a new pyplot figure.
        policies: The labels to show; by default, the leading seven.
        log_x: Whether rounds have a logarithmic scale; by default, if the checkpoints have.
    """
    ax = _over_rounds(comparison, ax, "Average reward", log_x)
    legend(ax, _curves(comparison, ax, "reward", policies), omitted(comparison, policies))
    return ax


def plot_optimal(
    comparison: Comparison,
    ax: Axes | None = None,
    *,
    policies: Sequence[str] | None = None,
    log_x: bool | None = None,
) -> Axes:
    """The share of pulls that go to a best arm, in 95% bands.

    Args:
        comparison: The results in one environment.
        ax: The axes to draw on; by default, those of a new pyplot figure.
        policies: The labels to show; by default, the leading seven.
        log_x: Whether rounds have a logarithmic scale; by default, if the checkpoints have.
    """
    ax = _over_rounds(comparison, ax, "Optimal pulls", log_x)
    legend(ax, _curves(comparison, ax, "optimal", policies), omitted(comparison, policies))
    ax.set_ylim(0, 1.02)
    as_percent(ax)
    return ax


def plot_traffic(
    comparison: Comparison,
    ax: Axes | None = None,
    *,
    policy: str | None = None,
    log_x: bool | None = None,
) -> Axes:
    """How one policy shares its pulls among the arms over time.

    Args:
        comparison: The results in one environment.
        ax: The axes to draw on; by default, those of a new pyplot figure.
        policy: Its label; by default, the best policy's.
        log_x: Whether rounds have a logarithmic scale; by default, if the checkpoints have.
    """
    ax = _over_rounds(comparison, ax, "Share of pulls", log_x)
    outcome = comparison[comparison.best if policy is None else policy]
    # Chosen from all policies' pulls, so that an arm has one colour in all their plots.
    busiest = np.argsort(-sum(each.pulls for each in comparison.values()), kind="stable")
    arms = sorted(busiest if len(busiest) <= MAX_ARMS else busiest[: MAX_ARMS - 1])
    means = known_means(comparison.environment.plugin)
    labels = [f"arm {arm} ({means[arm]:.3g})" if means else f"arm {arm}" for arm in arms]
    traffic = np.nan_to_num(outcome.traffic)
    shares, colours = list(traffic.T[arms]), shades(len(arms))
    if rest := len(busiest) - len(arms):
        shares.append(traffic[:, busiest[-rest:]].sum(axis=1))
        labels.append(f"{rest:,} others")
        colours.append("#d1d5db")
    from_start = [[share[0], *share] for share in shares]
    rounds = [0, *outcome.checkpoints]
    bands = ax.stackplot(rounds, from_start, colors=colours, edgecolor="white", linewidth=0.4)
    ax.set_ylim(0, 1)
    as_percent(ax)
    legend(ax, list(zip(bands, labels, strict=True)))
    return ax


def plot_spread(
    comparison: Comparison,
    ax: Axes | None = None,
    *,
    policies: Sequence[str] | None = None,
    measure: str | None = None,
) -> Axes:
    """A measure's value in single runs: the tail that a mean hides.

    Args:
        comparison: The results in one environment.
        ax: The axes to draw on; by default, those of a new pyplot figure.
        policies: The labels to show; by default, the leading seven.
        measure: The measure to show; by default, the one that ranks the policies.
    """
    styles = lineup([comparison], policies)
    measure = comparison.measure if measure is None else comparison.ranked_by(measure).measure
    ax = styled(ax, f"{comparison.measures[measure].heading} at the end of a run", "Policy")
    key: list[Any] = []
    for row, (label, style) in enumerate(styles.items()):
        ax.text(
            0.005,
            row - 0.25,
            literal(label, 48, lines=1),
            fontsize=font_size("legend.fontsize"),
            transform=ax.get_yaxis_transform(),
        )
        values = np.asarray(comparison[label].values(measure))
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
        legend(ax, key, omitted(comparison, policies))
    return ax


def shown_bound(
    comparison: Comparison, bound: bool | None, policies: Sequence[str] | None
) -> float | None:
    """The constant of the Lai-Robbins line, if a plot of these policies' regret should have it."""
    design = comparison.design
    if bound is False or design.rounds < 2 or design.slate > 1:
        return None
    constant = lai_robbins(comparison.environment.plugin)
    if bound or not constant:
        return constant
    regrets = [comparison[label].regret for label in lineup([comparison], policies)]
    highest = max(regret.mean() for regret in regrets if regret is not None)
    return constant if constant * math.log(design.rounds) <= _HEADROOM * highest else None


def between(quantiles: Sequence[float]) -> str:
    low, high = check_quantiles(quantiles)
    return f"{100 * low:g}% to {100 * high:g}%"


def _curves(
    comparison: Comparison,
    ax: Axes,
    name: str,
    policies: Sequence[str] | None,
    quantiles: Sequence[float] | None = None,
    from_zero: bool = False,
) -> list[Any]:
    """Draw a line in a band for each policy, and return the legend's entries."""
    styles, key = lineup([comparison], policies), []
    curves = {one: curve for one in styles if (curve := comparison[one].curve(name, quantiles))}
    if not curves:
        raise ValueError(f"this plot needs true means, which {comparison.environment.label} lacks")
    for rank, (label, curve) in enumerate(curves.items()):
        points = np.array([curve.rounds, curve.mean, curve.low, curve.high])
        rounds, mean, low, high = np.insert(points, 0, 0, axis=1) if from_zero else points
        look: dict[str, Any] = styles[label] | {"linewidth": 1.7 if len(rounds) <= 200 else 0.9}
        look |= {"marker": "o" if len(rounds) == 1 else "", "zorder": 3 - rank / len(curves)}
        key.append((ax.plot(rounds, mean, label=literal(label), **look)[0], label))
        ax.fill_between(
            rounds, low, high, color=look["color"], alpha=min(0.18, 0.7 / len(curves)), linewidth=0
        )
    return key


def _over_rounds(comparison: Comparison, ax: Axes | None, ylabel: str, log: bool | None) -> Axes:
    checkpoints = [one for one in one_environment(comparison).design.checkpoint_rounds() if one]
    ax, rounds = styled(ax, "Round", ylabel), comparison.design.rounds
    if log is None:
        steps = np.diff(checkpoints)
        log = len(steps) > 1 and steps[-1] > 4 * steps[0]
    if log and rounds > 1:
        log_scale(ax, "x")
        ax.set_xlim(checkpoints[0] if len(checkpoints) > 1 else 1, rounds)
    else:
        ax.set_xlim(0, max(rounds, 1))
        ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10], integer=True))
        ax.xaxis.set_major_formatter("{x:,.0f}" if rounds < 1e6 else EngFormatter(sep=""))
    return ax
