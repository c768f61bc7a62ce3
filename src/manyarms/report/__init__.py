"""Results as people read them: tables, plots and a self-contained page.

Matplotlib loads with the first plot, so that printing a table stays quick.
"""

from typing import TYPE_CHECKING

from manyarms.core import lazy_exports

if TYPE_CHECKING:
    from manyarms.report.advice import advice_page as advice_page
    from manyarms.report.advice import plot_evidence as plot_evidence
    from manyarms.report.advice import plot_gains as plot_gains
    from manyarms.report.advice import plot_lifts as plot_lifts
    from manyarms.report.advice import plot_rates as plot_rates
    from manyarms.report.advice import plot_split as plot_split
    from manyarms.report.advice import plot_verdicts as plot_verdicts
    from manyarms.report.plots import plot_optimal as plot_optimal
    from manyarms.report.plots import plot_regret as plot_regret
    from manyarms.report.plots import plot_reward as plot_reward
    from manyarms.report.plots import plot_spread as plot_spread
    from manyarms.report.plots import plot_traffic as plot_traffic
    from manyarms.report.run import pulls_table as pulls_table
    from manyarms.report.run import summary_lines as summary_lines
    from manyarms.report.run import trace_lines as trace_lines
    from manyarms.report.study import PlotOptions as PlotOptions
    from manyarms.report.study import check_plots as check_plots
    from manyarms.report.study import plot_file as plot_file
    from manyarms.report.study import study_page as study_page
    from manyarms.report.sweep_plot import plot_sweep as plot_sweep
else:
    __getattr__, __dir__, __all__ = lazy_exports(__name__)
