"""Plots show the comparison's own numbers, whatever the labels and sizes."""

import math
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

from manyarms import Environment, Policy
from manyarms.cli.files import PLOTS
from manyarms.environments import Bernoulli
from manyarms.experiments import Study, grid
from manyarms.policies import UCB1, EpsilonGreedy
from manyarms.report import plots
from manyarms.report.lineup import MAX_POLICIES
from manyarms.report.study import charts, plot_file, study_page
from manyarms.report.style import STYLES, line_styles

AWKWARD = ["$5 off or $6 off", "_first <script>alert(1)</script>", r"\$\frac{", "日本語 & co"]


def study(environments, policies, rounds=60, replications=8):
    return Study(environments, policies, rounds, replications).run(workers=1, engine="python")


def axes():
    return Figure().add_subplot()


def key(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("settings", "ticks", "legend"),
    [({}, 9, 9), ({"font.size": 20}, 18, 18), ({"ytick.labelsize": 6, "legend.fontsize": 7}, 6, 7)],
)
def test_text_follows_the_users_font_sizes(comparison, settings, ticks, legend):
    with matplotlib.rc_context(settings):
        ax = plots.plot_regret(comparison, axes())
    assert {text.get_fontsize() for text in ax.get_yticklabels()} == {ticks}
    assert {text.get_fontsize() for text in ax.get_legend().get_texts()} == {legend}


@pytest.fixture(scope="module")
def comparison():
    policies = {"UCB1": UCB1(), "eps": grid(EpsilonGreedy, epsilon=[0.5, 0, 0.1])}
    return study({"arms": Bernoulli([0.1, 0.5, 0.9])}, policies)["arms"]


@pytest.mark.parametrize("name", ["regret", "reward", "optimal"])
def test_curves_and_bands_are_those_of_the_comparison(comparison, name):
    ax = axes()
    assert getattr(plots, f"plot_{name}")(comparison, ax) is ax
    for label, line, band in zip(comparison.ranking, ax.lines, ax.collections, strict=False):
        curve = comparison[label].curve(name)
        assert line.get_label() == label
        assert np.array_equal(line.get_ydata()[-len(curve.mean) :], curve.mean)
        assert {*curve.low, *curve.high} <= set(band.get_paths()[0].vertices[:, 1])
    assert key(ax)[:4] == comparison.ranking


def test_the_bound_is_the_lai_robbins_line(comparison):
    rounds, line = plots.plot_regret(comparison, axes()).lines[-1].get_data()
    assert line == pytest.approx(1.238 * np.log(rounds), rel=1e-3)
    assert key(plots.plot_regret(comparison, axes(), bound=False)) == comparison.ranking


def test_a_far_bound_does_not_flatten_the_curves():
    (close,) = study([Bernoulli([0.03, 0.031])], [UCB1()]).values()
    ax = plots.plot_regret(close, axes())
    assert ax.get_ylim()[1] < 1
    assert key(ax) == ["UCB1"]
    assert plots.plot_regret(close, axes(), bound=True).get_ylim()[1] > 200


def test_the_bound_is_left_out_as_soon_as_it_ends_above_the_policies_shown():
    class Errs(Policy):
        def __init__(self, pulls):
            self.pulls = pulls

        def select(self, step, rng):
            return 0 if step.t < self.pulls else 2

    # The line ends at 5.07, and each pull of arm 0 costs 0.8.
    (found,) = study([Bernoulli([0.1, 0.5, 0.9])], {"4.0": Errs(5), "5.6": Errs(7)}).values()
    assert key(plots.plot_regret(found, axes()))[-1].startswith("Lai-Robbins")
    assert key(plots.plot_regret(found, axes(), policies=["4.0"])) == ["4.0"]


def test_traffic_keeps_the_busiest_arms_and_adds_up_to_everything():
    (wide,) = study([Bernoulli([0.0] * 29 + [1.0])], [EpsilonGreedy()], rounds=200).values()
    ax = plots.plot_traffic(wide, axes())
    assert key(ax)[-2:] == ["arm 29 (1)", "21 others"]
    outline = ax.collections[-1].get_paths()[0].vertices
    assert [outline[outline[:, 0] == x, 1].max() for x in set(outline[:, 0])] == pytest.approx(
        [1] * 21
    )


def test_the_spread_keeps_the_worst_run_of_many():
    (many,) = study([Bernoulli([0.4, 0.6])], {"a": EpsilonGreedy(0)}, 20, 900).values()
    ax, regret = plots.plot_spread(many, axes()), many["a"].regret
    (dots, mean), (bar,) = ax.lines, ax.patches
    assert bar.get_bbox().intervalx == pytest.approx(np.quantile(regret, [0.05, 0.95]))
    assert len(dots.get_xdata()) < 900
    assert dots.get_xdata()[[0, -1]].tolist() == [regret.min(), regret.max()]
    assert mean.get_xdata()[0] == pytest.approx(regret.mean())


def test_a_sweep_runs_from_low_values_to_high(comparison):
    ax = plots.plot_sweep(comparison, axes())
    values = [tick.get_text() for tick in ax.get_xticklabels()]
    assert values == ["0", "0.1", "0.5"]
    expected = [comparison[f"eps(epsilon={value})"].regret.mean() for value in values]
    assert list(ax.lines[0].get_ydata()) == pytest.approx(expected)
    ring, level = ax.lines[-2:]
    assert ring.get_xydata().tolist() == [[np.argmin(expected), min(expected)]]
    assert level.get_ydata()[0] == comparison["UCB1"].regret.mean()
    assert key(ax) == ["eps", "best of the grid", "UCB1"]


def test_a_policy_has_one_colour_in_every_plot(comparison):
    for label in comparison:
        colours = {
            plot(comparison, axes(), policies=chosen).lines[0].get_color()
            for plot in (plots.plot_regret, plots.plot_spread)
            for chosen in ([label], [label, comparison.best])
        }
        assert colours == {line_styles(comparison)[label]["color"]}


def test_styles_are_distinct_and_ignore_order_and_company():
    labels = [f"policy {number}" for number in range(STYLES)]
    assert len({tuple(style.values()) for style in line_styles(labels).values()}) == STYLES
    assert line_styles(labels) == line_styles(reversed(labels))
    assert line_styles(["Thompson"])["Thompson"] == line_styles([*labels, "Thompson"])["Thompson"]


def test_a_large_grid_does_not_crowd_out_other_policies():
    policies = {"random": EpsilonGreedy(1), "ucb": grid(UCB1, scale=np.linspace(0, 0.3, 12))}
    (crowded,) = study([Bernoulli([0.1, 0.9])], policies, replications=3).values()
    ax = plots.plot_reward(crowded, axes())
    assert key(ax)[MAX_POLICIES - 1 :] == ["random"]
    assert "of 13 policies" in ax.get_legend().get_title().get_text()


@pytest.mark.filterwarnings("error")
def test_labels_stay_text_in_plots_and_on_the_page():
    results = study({"<b>$1$</b>": Bernoulli([0.3, 0.6])}, dict.fromkeys(AWKWARD, UCB1()))
    for kind in "regret", "spread":
        drawing = ElementTree.fromstring(plot_file(results, kind, "svg"))
        assert set(AWKWARD) <= set(drawing.itertext())
    page = study_page(results, ["</pre><script>"]).html()
    assert "<script" not in page
    assert "_first &lt;script&gt;" in page


@pytest.mark.parametrize("file_format", ["png", "svg", "pdf"])
def test_equal_results_give_equal_files_and_no_setting_changes(file_format):
    before = dict(matplotlib.rcParams)
    results = study([Bernoulli([0.3, 0.6])], [UCB1()])
    assert plot_file(results, "reward", file_format) == plot_file(results, "reward", file_format)
    assert dict(matplotlib.rcParams) == before


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("rounds", "replications"), [(0, 2), (1, 1)])
def test_the_smallest_studies_still_draw_everything(rounds, replications):
    results = study([Bernoulli([1.0])], grid(UCB1, scale=[1]), rounds, replications)
    assert study_page(results).html().count("<img") == len(PLOTS)


def test_without_means_there_is_no_regret_to_draw():
    class Secretive(Environment):
        n_arms = 2

        def pull(self, arm, rng):
            return math.floor(rng.random() + arm / 2)

    (blind,) = study([Secretive()], [UCB1()]).values()
    assert [kind for kind, found in charts(blind).items() if found] == [
        "spread",
        "reward",
        "traffic",
    ]
    with pytest.raises(ValueError, match="needs true means"):
        plots.plot_regret(blind, axes())
    assert plots.plot_spread(blind, axes()).get_xlabel().startswith("Reward")
