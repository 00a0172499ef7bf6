"""What all figures of the report share: sizes and fonts for print, a solver's look, and room for long names."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from tspsel.evaluation.means import Mean
from tspsel.wording import printable

WIDTH = 6.5
"""In inches, as are all sizes here. It is the width of the text on a page."""
LINE = 0.135
"""The height of a line of text."""
SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # TrueType, because many publishers refuse Type 3.
    "svg.hashsalt": "tspsel",  # The same figure gives the same file.
    "text.parse_math": False,  # Users' names may hold dollar signs.
    "text.usetex": False,
    "text.hinting": "no_hinting",  # Text is then as wide in the PNG as in the PDF, which share a layout.
    "axes.formatter.use_mathtext": False,
}
_COLOURS = [
    *map(colormaps["tab10"], range(10)),
    *map(colormaps["tab20b"], (0, 4, 8, 12, 16, 2, 6, 10, 14, 18)),
    *map(colormaps["tab20"], range(1, 20, 2)),
]
_MARKERS, _DASHES = "os^DvP*", ("-", "--", "-.", ":")
_LETTERS_ACROSS, _LETTERS_OF_KEY = 105, 8
_ROWS_AT_FULL_SIZE = 20


def line_style(number: int) -> dict[str, Any]:
    """Thirty colours are hard to tell apart, so each ten also have their own dashes."""
    return {"color": _COLOURS[number % len(_COLOURS)], "linestyle": _DASHES[number // 10 % len(_DASHES)]}


def dot_style(number: int) -> dict[str, Any]:
    return {"color": _COLOURS[number % len(_COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}


def dot_size(count: int) -> float:
    return float(np.clip(3000 / count, 4, 20))


def new_figure(height: float, width: float = WIDTH) -> Figure:
    return Figure((width, height), layout="constrained")


def wrapped(name: str, width: int = 40) -> str:
    """Long names are broken into lines. They are rarely cut, since they often differ only at their ends."""
    lines = textwrap.wrap(printable(name), width)
    return "\n".join(lines if len(lines) <= 4 else [*lines[:2], "...", lines[-1]])


def line_counts(labels: Sequence[str]) -> np.ndarray:
    return np.array([label.count("\n") + 1 for label in labels])


def add_legend(figure: Figure, handles: Sequence[Artist], names: Sequence[str], **options: Any) -> None:
    """Puts the legend below the axes, and makes the figure taller by as much as it takes."""
    labels = [wrapped(name, 44) for name in names]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    columns = min(_LETTERS_ACROSS // (longest + _LETTERS_OF_KEY), len(labels))
    legend = figure.legend(handles, ["-"] * len(labels), loc="outside lower center", ncols=columns, **options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # Given at once, a name that begins with an underscore would be dropped.
    figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / figure.dpi)


def row_panels(names: Sequence[str], panels: int = 1) -> tuple[Figure, list[Axes], np.ndarray]:
    """Panels side by side, with a row for each name from the top down. It also returns the rows' positions."""
    labels = list(map(wrapped, names))
    heights, scale = line_counts(labels) + 0.5, 0.8 if len(names) > _ROWS_AT_FULL_SIZE else 1.0
    rows, figure = heights.cumsum() - heights / 2, new_figure(0.55 + scale * LINE * heights.sum())
    axes = list(figure.subplots(1, panels, sharey=True, squeeze=False)[0])
    axes[0].set_yticks(rows, labels, fontsize=scale * SETTINGS["font.size"])
    axes[0].set_ylim(heights.sum(), 0)
    for panel in axes:
        panel.grid(color="0.92")
        panel.set_axisbelow(True)
    return figure, axes, rows


def draw_intervals(axes: Axes, rows: np.ndarray, means: Sequence[Mean], colours: Sequence[Any]) -> None:
    values, lows, highs = np.transpose(means)
    axes.hlines(rows, lows, highs, colours)
    axes.scatter(values, rows, 16, colours, zorder=3)


def spans_decades(means: Sequence[Mean]) -> bool:
    """Whether these are better shown on a logarithmic axis. Timeouts often make it so."""
    return bool(0 < 30 * np.min(means) < np.max(means))


def label_logarithmic(*axes: Axis) -> None:
    """Labels logarithmic axes with plain numbers, since the usual powers of ten are formulas."""
    for axis in axes:
        low, high = axis.get_view_interval()
        if high < 100 * low:
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(ticker.NullFormatter())
