"""The figures that compare selectors."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from tspsel.report import style
from tspsel.report.selectors import Selectors, entries

_COST_PANELS = {"plan": ("par10", "fixed_par10", "vbs_par10"), "pick alone": ("pick_par10", "sbs_par10", "vbs_par10")}
_BASELINE_DASHES = {"fixed_par10": "-.", "vbs_par10": ":"}


def score_intervals(found: Selectors) -> Figure:
    shown = list(entries(found.whole, found.main_scores))
    figure, (axes,), rows = style.row_panels([entry.name for entry in shown])
    means = [entry.mean for entry in shown]
    style.draw_intervals(axes, rows, means, ["black" if entry.model else "0.55" for entry in shown])
    axes.set(xlabel=found.title(found.main_scores) + ("; lower is better" if found.has_costs else ""))
    if found.has_costs and style.spans_decades(means):
        axes.set(xscale="log")
        style.label_logarithmic(axes.xaxis)
    return figure


def learning_curves(found: Selectors) -> Figure:
    """Each kind of answer has a panel, with the baseline that it is tested against."""
    panels = _COST_PANELS if found.has_costs else {"": found.main_scores}
    sizes, models = np.array([point.training_instances for point in found.curve]), list(found.curve[0].means)
    curves = list(zip(*(entries(point, found.main_scores) for point in found.curve), strict=True))
    figure, handles = style.new_figure(2.6), dict[str, Artist]()
    all_axes = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (title, scores) in zip(all_axes, panels.items(), strict=True):
        drawn = []
        for curve in (curve for curve in curves if curve[0].score in scores):
            name, model, score, _ = curve[0]
            drawn += (means := [entry.mean for entry in curve])
            values, lows, highs = np.transpose(means)
            look: dict[str, Any] = {"color": "0.35", "linestyle": _BASELINE_DASHES.get(score, "--")}
            if model:
                look = style.dot_style(models.index(model)) | {"markersize": 4, "zorder": 3}
            axes.fill_between(sizes, lows, highs, color=look["color"], alpha=0.18 if model else 0.08, linewidth=0)
            handles[model or name] = axes.plot(sizes, values, **look)[0]
        axes.set(xscale="log", xlabel="training instances", title=title)
        axes.set_xticks(sizes, [f"{size:,.0f}" for size in sizes])
        axes.set_xticks([], minor=True)
        if found.has_costs and style.spans_decades(drawn):
            axes.set(yscale="log")
            style.label_logarithmic(axes.yaxis)
    all_axes[0].set(ylabel=found.title(found.main_scores))
    names = sorted(handles, key=lambda name: (name not in models, name == "oracle"))
    style.add_legend(figure, [handles[name] for name in names], names)
    return figure
