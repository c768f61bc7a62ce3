"""How every plot looks, and how it becomes a file."""

import io
import math
import textwrap
import warnings
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.transforms import Bbox, ScaledTranslation

from manyarms.text import printable

# Anything that draws one plot on the axes it is given.
Drawing = Callable[[Axes], object]

# Okabe and Ito's colours for colour-blind readers, less the yellow, which fades on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#222222")
GREY = "#6b7280"
_DASHES = ("-", (0, (5, 2)), (0, (1, 1.5)), (0, (6, 2, 1, 2)))
_FILES: Any = {"svg.fonttype": "none", "svg.hashsalt": "manyarms", "pdf.fonttype": 42}
_FIRST_CHOICES = 3  # the most distinct colours, so that a small study gets these
STYLES = len(COLOURS) * len(_DASHES)
_USUAL = {"thompson": 0, "greedy": 1, "ucb1": 2, "epsilon-greedy": 3, "epsilongreedy": 3}


def line_styles(labels: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A `color` and a `linestyle` for each label, whatever their order.

    A label picks its own colour, so it keeps it from study to study unless another has taken it.
    Once the colours run out, they come round again with dashes.
    """
    styles = {}
    free: list[int] = []
    ordered = sorted(set(labels), key=lambda label: (label.lower() not in _USUAL, label))
    for count, label in enumerate(ordered):
        free = free or list(range(len(COLOURS)))
        wanted = _USUAL.get(label.lower(), zlib.crc32(label.encode()) % _FIRST_CHOICES)
        colour = wanted if wanted in free else free[0]
        free.remove(colour)
        dashes = _DASHES[count // len(COLOURS) % len(_DASHES)]
        styles[label] = {"color": COLOURS[colour], "linestyle": dashes}
    return styles


def literal(text: str, width: int = 60, lines: int | None = None) -> str:
    r"""Users' text, wrapped, in a form that Matplotlib does not read as mathematics.

    >>> print(literal("$5 off or $6 off"))
    \$5 off or \$6 off
    """
    text = printable(text)
    if lines and len(text) > (room := width * lines):  # labels tend to differ at their ends
        text = f"{text[: room // 2]}…{text[1 - room // 2 :]}"
    return textwrap.fill(text, width).replace("$", r"\$")


def font_size(setting: str) -> float:
    """One of Matplotlib's font sizes, in points: a tenth smaller, unless the user has set it."""
    size = matplotlib.rcParams[setting]  # type: ignore[index,unused-ignore]
    return FontProperties(size=size).get_size_in_points() * (0.9 if size == "medium" else 1)


def styled(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    """The axes to draw on, labelled and in the house style: new pyplot axes if none are given."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    ax.set(xlabel=literal(xlabel), ylabel=literal(ylabel, 36), axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params("x", color=GREY, labelsize=font_size("xtick.labelsize"))
    ax.tick_params("y", color=GREY, labelsize=font_size("ytick.labelsize"))
    ax.grid(color="#e5e7eb", linewidth=0.7)
    return ax


def shades(count: int) -> list[Any]:
    """Colours for what is not a policy. They differ in lightness, which every reader can see."""
    return list(matplotlib.colormaps["viridis"](np.linspace(0.1, 0.9, count)))


def as_percent(ax: Axes) -> None:
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def log_scale(ax: Axes, axis: str, linear_below: float | None = None) -> None:
    """A logarithmic "x" or "y" axis, which has a place for 0 if it is linear below some value."""
    set_scale = ax.set_xscale if axis == "x" else ax.set_yscale
    if linear_below is not None and linear_below < math.inf:
        set_scale("symlog", linthresh=linear_below, linscale=0.5)
    elif axis == "x" or ax.dataLim.y1 > 0:  # regret may be 0 throughout
        set_scale("log")


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]], title: str = "") -> None:
    """A legend under the axes, where it hides no data."""
    handles, labels = zip(*entries, strict=True)
    longest, size = max(map(len, labels)), font_size("legend.fontsize")
    letters = 108 / size * ax.bbox.width / ax.figure.dpi  # that fit under the axes
    columns = max(1, min(len(labels), int(letters + 0.5) // (longest + 8)))
    upright = [tick.get_text() for tick in ax.get_xticklabels() if tick.get_rotation()]
    inches = (0.5 + 0.07 * max(map(len, upright), default=0)) * font_size("xtick.labelsize") / 9
    below = ax.transAxes + ScaledTranslation(0, -inches, ax.figure.dpi_scale_trans)
    key = ax.legend(
        handles,
        [""] * len(labels),  # set below, since Matplotlib drops labels that start with "_"
        title=title,
        alignment="left",
        title_fontsize=size,
        ncols=columns,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        borderaxespad=0,
        columnspacing=1.4,
        frameon=False,
        fontsize=size,
    )
    for text, label in zip(key.get_texts(), labels, strict=True):
        text.set_text(literal(label, 52, lines=2))


def render(panels: Sequence[tuple[str, Drawing]], file_format: str, width: float = 6.4) -> bytes:
    """Titled plots, two abreast, as a "png", "svg" or "pdf" file. Equal plots give equal bytes."""
    figure, out = Figure(figsize=(0.86 * width, 3.0)), io.BytesIO()
    undated: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(file_format)
    with matplotlib.rc_context(_FILES), warnings.catch_warnings():
        if file_format == "svg":  # its text is drawn by the viewer, with the viewer's fonts
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        for title, draw in panels:
            ax = figure.add_axes((0, 0, 1, 1))
            draw(ax)
            if title:
                ax.set_title(literal(title, lines=3), loc="left", fontsize=10, fontweight="bold")
        # The file grows around axes of a fixed size, so that no number of labels squeezes the data.
        if len(panels) > 1:
            extent = Bbox.union([ax.get_tightbbox() or ax.bbox for ax in figure.axes])
            across, down = (
                extent.width / ax.bbox.width + 0.08,
                extent.height / ax.bbox.height + 0.08,
            )
            for place, ax in enumerate(figure.axes):
                ax.set_position((place % 2 * across, -(place // 2) * down, 1, 1))
        figure.savefig(out, format=file_format, dpi=150, bbox_inches="tight", metadata=undated)
    return out.getvalue()
