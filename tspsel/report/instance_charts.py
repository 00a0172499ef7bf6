"""The figures of instances and their features."""

from collections import Counter
from typing import Any, TypeAlias

import numpy as np
from matplotlib.figure import Figure

from tspsel.report import style
from tspsel.report.instance_space import InstanceSpace
from tspsel.report.overview import Sample
from tspsel.report.plots import draw_cities

_MOST_SETS = 20
_MOST_AS_VECTORS = 5000
_GREY = {"color": "0.6", "marker": "o"}

_Category: TypeAlias = tuple[str, np.ndarray, dict[str, Any]]
"""A name, a mask of the instances, and their look."""


def plain_map(space: InstanceSpace) -> Figure:
    return _map(space, [("", np.ones(len(space.places), bool), _GREY)], None)


def map_by_winner(space: InstanceSpace, winners: np.ndarray, solvers: list[str]) -> Figure:
    columns = [column for column, _ in Counter(winners.tolist()).most_common()]
    names, looks = [*solvers, "a tie, or none"], [*map(style.dot_style, range(len(solvers))), _GREY]
    return _map(space, [(names[column], winners == column, looks[column]) for column in columns], "winner")


def map_by_set(space: InstanceSpace) -> Figure:
    sets, names = np.array(space.set_names), [name for name, _ in Counter(space.set_names).most_common(_MOST_SETS)]
    categories = [(name, sets == name, style.dot_style(number)) for number, name in enumerate(names)]
    if (others := ~np.isin(sets, names)).any():
        categories.append(("all other sets", others, _GREY))
    return _map(space, categories, "set")


def _map(space: InstanceSpace, categories: list[_Category], title: str | None) -> Figure:
    """The categories come from the commonest to the rarest, so that the rare ones end up on top."""
    axes, size = (figure := style.new_figure(3.8)).subplots(), style.dot_size(len(space.places))
    x, y = space.places.T
    dots = [axes.scatter(x[mask], y[mask], size, alpha=0.8, lw=0, **look) for _, mask, look in categories]
    x_label, y_label = (
        f"component {number} ({share:.0%} of the variance)\n{style.wrapped('mostly ' + ', '.join(names), 48)}"
        for number, share, names in zip((1, 2), space.variance_shares, space.leading_features, strict=True)
    )
    axes.set(xlabel=x_label, ylabel=y_label)
    if title:
        style.add_legend(figure, dots, [name for name, _, _ in categories], title=title, markerscale=(24 / size) ** 0.5)
    return figure


def importances(space: InstanceSpace) -> Figure:
    figure, (axes,), rows = style.row_panels(list(space.importances))
    axes.barh(rows, list(space.importances.values()), 1.1, color="0.4")
    axes.set(xlabel="share of the impurity removed, %")
    return figure


def thumbnail(sample: Sample) -> Figure:
    axes = (figure := style.new_figure(style.WIDTH)).subplots()
    draw_cities(axes, sample.instance.tsp, sample.tour)
    axes.set_axis_off()
    axes.set_rasterized(sample.instance.problem.size > _MOST_AS_VECTORS)
    return figure
