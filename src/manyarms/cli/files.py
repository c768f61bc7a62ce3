"""The tables, plots and report that `manyarms compare` writes."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import attrs

from manyarms import report
from manyarms.cli import output
from manyarms.core import one_of

if TYPE_CHECKING:
    from manyarms.experiments import Results, Study

# The first of each is the default.
TABLES = ("replications", "summary", "curves", "traffic", "arms")
PLOTS = ("regret", "reward", "optimal", "traffic", "spread", "sweep")


@attrs.frozen
class Files:
    """What to write once the study has run: for each table and plot, its kind and its path."""

    tables: list[tuple[str, Path]]
    plots: list[tuple[str, Path]]
    page: Path | None
    drawing: dict[str, Any]  # the `PlotOptions` that were given

    @classmethod
    def checked(
        cls,
        study: "Study",
        csv: list[str],
        plot: list[str],
        page: Path | None,
        drawing: dict[str, Any],
        out: Path | None,
    ) -> Self:
        """Refuse whatever could not be written, before any work is spent on it."""
        tables = [_target(text, TABLES, ".csv", folder=out) for text in csv]
        plots = [_target(text, PLOTS, ".png", ".svg", ".pdf", folder=out) for text in plot]
        output.check_output(page, ".html", ".htm", folder=out)
        if len({path.resolve() for _, path in tables + plots}) < len(tables + plots):
            raise ValueError("each --csv and --plot needs a file of its own")
        if "arms" in dict(tables) and "arm_pulls" not in study.details():
            raise ValueError(
                "the study is too large to keep each run's arms: use fewer replications"
            )
        if plots or page:
            report.check_plots(list(dict(plots)), study, report.PlotOptions(**drawing))
        elif drawing:
            raise ValueError(f"--{next(iter(drawing)).replace('_', '-')} needs --plot or --report")
        return cls(tables, plots, page, drawing)

    def write(self, results: "Results", reproduce: Sequence[str]) -> None:
        for kind, path in self.tables:
            results.to_csv(path, kind)
        if self.plots or self.page:
            options = report.PlotOptions(**self.drawing)
            for kind, path in self.plots:
                path.write_bytes(report.plot_file(results, kind, path.suffix.lower()[1:], options))
            if self.page:
                self.page.write_text(report.study_page(results, reproduce, options).html(), "utf-8")


def _target(
    text: str, kinds: Sequence[str], *suffixes: str, folder: Path | None
) -> tuple[str, Path]:
    """Read `[KIND=]FILE`. With no kind, it is the one that the file's name has, or the first."""
    kind, equals, name = text.partition("=")
    if equals and kind.isalpha():
        path = Path(name).expanduser()
        one_of(*kinds)(f"the kind in {text}", kind)
    else:
        path = Path(text)
        words = re.findall("[a-z]+", path.stem.lower())
        kind = next((word for word in words if word in kinds), kinds[0])
    output.check_output(path, *suffixes, folder=folder)
    return kind, path
