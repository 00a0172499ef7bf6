"""The figures of the report. A solver has one colour throughout."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tspsel.report.overview import Sample
from tspsel.report.plots import draw_cities
from tspsel.scenario import Scenario
from tspsel.scenario.runs import LEAST_COST
from tspsel.selection.baselines import single_best_name

_MOST_PAIRED, _MOST_FEATURES = 4, 12
_GREY = 7


def _colour(column: int) -> str:
    return f"C{column % 10}"


def _escaped(names: Iterable[str]) -> list[str]:
    """Matplotlib would take what stands between dollar signs for a formula."""
    return [name.replace("$", r"\$") for name in names]


def _figure(height: float = 4.2) -> tuple[Figure, Axes]:
    figure = Figure((8.5, height), layout="constrained")
    return figure, figure.subplots()


def _dot_size(count: int) -> float:
    return float(np.clip(4000 / count, 5, 30))


def pairs(scenario: Scenario) -> Figure:
    costs = np.maximum(scenario.costs, LEAST_COST[scenario.runs.unit])
    couples = list(combinations(np.argsort(costs.mean(axis=0))[:_MOST_PAIRED], 2))
    rows, columns = -(-len(couples) // 3), min(len(couples), 3)
    figure = Figure((max(3.3 * columns, 4.6) + 0.8, 3.3 * rows + 1.0 * (columns == 1)), layout="constrained")
    ends, names = (costs.min() / 1.5, costs.max() * 1.5), _escaped(scenario.solvers)
    for (one, other), axes in zip(couples, figure.subplots(rows, columns, squeeze=False).flat, strict=True):
        axes.plot(ends, ends, color="0.7", linewidth=1, zorder=0)
        dots = axes.scatter(
            costs[:, one], costs[:, other], _dot_size(len(costs)), scenario.sizes, norm="log", alpha=0.8, lw=0
        )
        axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends, xlabel=names[one], ylabel=names[other])
    if np.ptp(scenario.sizes):
        figure.colorbar(dots, ax=figure.axes, label="size")
    return figure


def distributions(scenario: Scenario) -> Figure:
    figure, axes = _figure()
    runs, least = scenario.runs, LEAST_COST[scenario.runs.unit]
    times, columns = np.where(runs.solved, runs.costs, np.inf), runs.solver_columns
    finished = [times[columns == column] for column in range(len(scenario.solvers))]
    end = max(scenario.spent.max(), least, *(costs.max(where=np.isfinite(costs), initial=0) for costs in finished))
    for column, costs in enumerate(finished):
        steps = np.append(np.sort(np.maximum(costs[np.isfinite(costs)], least)), end)
        shares = np.minimum(np.arange(1, len(steps) + 1), len(steps) - 1) / len(costs)
        axes.step(steps, 100 * shares, where="post", color=_colour(column))
    axes.set(xscale="log", xlabel=scenario.runs.unit, ylabel="runs at the reference, %", ylim=(0, 101))
    axes.legend(axes.lines, _escaped(scenario.solvers))
    return figure


def anytime(solvers: list[str], seconds: np.ndarray, excesses: np.ndarray) -> Figure:
    figure, axes = _figure()
    for column, excess in enumerate(excesses.T):
        axes.plot(seconds, 100 * excess, color=_colour(column))
    axes.set_yscale("symlog", linthresh=1e-3)
    axes.set(xscale="log", xlabel="seconds", ylabel="mean excess over the reference, %", ylim=(0, None))
    axes.legend(axes.lines, _escaped(solvers))
    return figure


def selector_bars(records: list[dict[str, Any]]) -> Figure:
    first = records[0]
    if "par10" in first:
        kinds = ("plan", "par10"), ("pick alone", "pick_par10")
        ours = {f"{record['model']}, {kind}": record[key] for record in records for kind, key in kinds}
        others = {
            single_best_name(first): first["sbs_par10"],
            "best plan with no model": first["fixed_par10"],
            "equal split": first["split_par10"],
        }
        others, label = others | {"oracle": first["vbs_par10"]}, f"PAR10 ({first['unit']}); lower is better"
    else:
        ours = {record["model"]: 100 * record["accuracy"] for record in records}
        others, label = {single_best_name(first): 100 * first["sbs_accuracy"], "oracle": 100}, "accuracy, %"
    figure, axes = _figure(1 + 0.4 * (len(ours) + len(others)))
    colours = ["0.15"] * len(ours) + ["0.65"] * len(others)
    axes.bar_label(
        axes.barh(_escaped([*ours, *others]), [*ours.values(), *others.values()], color=colours), fmt="%.3g", padding=3
    )
    axes.set(xlabel=label, xmargin=0.1)
    axes.invert_yaxis()
    return figure


def instance_map(features: pd.DataFrame, winners: np.ndarray | None, solvers: list[str]) -> Figure:
    """The first two principal components of the standardised features."""
    table = features.to_numpy()
    scores = np.clip((table - table.mean(axis=0)) / (table.std(axis=0) + 1e-9), -4, 4)
    directions = np.linalg.eigh(scores.T @ scores)[1][:, [-1, -2]]
    places, (figure, axes) = scores @ directions, _figure(5.5)
    colours = np.full(len(table), _GREY) if winners is None else winners
    counts = np.bincount(colours)
    columns = [column for column in np.argsort(-counts) if counts[column]]  # The rarest end up on top.
    groups = (places[colours == column].T for column in columns)
    style: dict[str, Any] = {"s": _dot_size(len(table)), "alpha": 0.8, "lw": 0}
    dots = [axes.scatter(x, y, c=_colour(column), **style) for (x, y), column in zip(groups, columns, strict=True)]
    leading = [", ".join(features.columns[row] for row in np.argsort(-np.abs(way))[:3]) for way in directions.T]
    axes.set(xlabel=f"mostly {leading[0]}", ylabel=f"mostly {leading[1]}", xticks=[], yticks=[])
    if winners is not None:
        axes.legend(dots, _escaped(solvers[column] for column in columns), title="winner")
    return figure


def importances(features: pd.DataFrame, winners: np.ndarray) -> Figure:
    from sklearn.ensemble import ExtraTreesClassifier

    forest = ExtraTreesClassifier(200, min_samples_leaf=2, random_state=0).fit(features.to_numpy(), winners)
    top = np.argsort(forest.feature_importances_)[-_MOST_FEATURES:]
    figure, axes = _figure()
    axes.barh([features.columns[column] for column in top], 100 * forest.feature_importances_[top], color="0.4")
    axes.set(xlabel="share of the impurity removed, %")
    return figure


def thumbnail(sample: Sample) -> Figure:
    figure = Figure((7, 7), layout="constrained")
    draw_cities(figure.subplots(), sample.instance.tsp, sample.tour)
    figure.axes[0].set_axis_off()
    return figure
