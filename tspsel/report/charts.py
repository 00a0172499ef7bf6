"""The figures of the report. A solver has one colour throughout."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tspsel.report.baselines import single_best
from tspsel.report.plots import draw_cities
from tspsel.study.overview import Features, Sample
from tspsel.study.performance import LEAST_COST, Performance

_MOST_PAIRED, _MOST_FEATURES = 4, 12


def _colour(column: int) -> str:
    return f"C{column % 10}"


def _plain(names: Iterable[str]) -> list[str]:
    """Matplotlib would take what stands between dollar signs for a formula."""
    return [name.replace("$", r"\$") for name in names]


def _single(height: float = 4.2) -> tuple[Figure, Axes]:
    figure = Figure((8.5, height), layout="constrained")
    return figure, figure.subplots()


def _dot(count: int) -> float:
    return float(np.clip(4000 / count, 5, 30))


def pairs(table: Performance) -> Figure:
    costs = np.maximum(table.costs, LEAST_COST[table.unit])
    couples = list(combinations(np.argsort(costs.mean(axis=0))[:_MOST_PAIRED], 2))
    rows, columns = -(-len(couples) // 3), min(len(couples), 3)
    figure = Figure((max(3.3 * columns, 4.6) + 0.8, 3.3 * rows + 1.0 * (columns == 1)), layout="constrained")
    ends, names = (costs.min() / 1.5, costs.max() * 1.5), _plain(table.solvers)
    for (one, other), axes in zip(couples, figure.subplots(rows, columns, squeeze=False).flat, strict=True):
        axes.plot(ends, ends, color="0.7", linewidth=1, zorder=0)
        dots = axes.scatter(costs[:, one], costs[:, other], _dot(len(costs)), table.sizes, norm="log", alpha=0.8, lw=0)
        axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends, xlabel=names[one], ylabel=names[other])
    if np.ptp(table.sizes):
        figure.colorbar(dots, ax=figure.axes, label="size")
    return figure


def distributions(table: Performance) -> Figure:
    figure, axes = _single()
    least, by_solver = LEAST_COST[table.unit], zip(*table.runs, strict=True)
    finished = [np.array([run.cost if run.solved else np.inf for own in runs for run in own]) for runs in by_solver]
    end = max(table.spent.max(), least, *(costs.max(where=np.isfinite(costs), initial=0) for costs in finished))
    for column, costs in enumerate(finished):
        steps = np.append(np.sort(np.maximum(costs[np.isfinite(costs)], least)), end)
        shares = np.minimum(np.arange(1, len(steps) + 1), len(steps) - 1) / len(costs)
        axes.step(steps, 100 * shares, where="post", color=_colour(column))
    axes.set(xscale="log", xlabel=table.unit, ylabel="runs at the reference, %", ylim=(0, 101))
    axes.legend(axes.lines, _plain(table.solvers))
    return figure


def anytime(solvers: list[str], seconds: np.ndarray, excesses: np.ndarray) -> Figure:
    figure, axes = _single()
    for column, excess in enumerate(excesses.T):
        axes.plot(seconds, 100 * excess, color=_colour(column))
    axes.set_yscale("symlog", linthresh=1e-3)
    axes.set(xscale="log", xlabel="seconds", ylabel="mean excess over the reference, %", ylim=(0, None))
    axes.legend(axes.lines, _plain(solvers))
    return figure


def selector_bars(records: list[dict[str, Any]]) -> Figure:
    first = records[0]
    if "par10" in first:
        kinds = ("plan", "par10"), ("pick alone", "pick_par10")
        ours = {f"{record['model']}, {kind}": record[key] for record in records for kind, key in kinds}
        others = {
            single_best(first): first["sbs_par10"],
            "best plan with no model": first["fixed_par10"],
            "equal split": first["split_par10"],
        }
        others, label = others | {"oracle": first["vbs_par10"]}, f"PAR10 ({first['unit']}); lower is better"
    else:
        ours = {record["model"]: 100 * record["accuracy"] for record in records}
        others, label = {single_best(first): 100 * first["sbs_accuracy"], "oracle": 100}, "accuracy, %"
    figure, axes = _single(1 + 0.4 * (len(ours) + len(others)))
    colours = ["0.15"] * len(ours) + ["0.65"] * len(others)
    axes.bar_label(
        axes.barh(_plain([*ours, *others]), [*ours.values(), *others.values()], color=colours), fmt="%.3g", padding=3
    )
    axes.set(xlabel=label, xmargin=0.1)
    axes.invert_yaxis()
    return figure


def instance_map(features: Features, solvers: list[str]) -> Figure:
    """The first two principal components of the standardised features."""
    table = features.table
    scores = np.clip((table - table.mean(axis=0)) / (table.std(axis=0) + 1e-9), -4, 4)
    directions = np.linalg.eigh(scores.T @ scores)[1][:, [-1, -2]]
    places, (figure, axes) = scores @ directions, _single(5.5)
    winners = np.full(len(table), 7) if features.winners is None else features.winners
    counts = np.bincount(winners)
    columns = [column for column in np.argsort(-counts) if counts[column]]  # The rarest end up on top.
    groups = (places[winners == column].T for column in columns)
    style: dict[str, Any] = {"s": _dot(len(table)), "alpha": 0.8, "lw": 0}
    dots = [axes.scatter(x, y, c=_colour(column), **style) for (x, y), column in zip(groups, columns, strict=True)]
    leading = [", ".join(features.names[row] for row in np.argsort(-np.abs(way))[:3]) for way in directions.T]
    axes.set(xlabel=f"mostly {leading[0]}", ylabel=f"mostly {leading[1]}", xticks=[], yticks=[])
    if features.winners is not None:
        axes.legend(dots, _plain(solvers[column] for column in columns), title="winner")
    return figure


def importances(features: Features) -> Figure:
    from sklearn.ensemble import ExtraTreesClassifier

    forest = ExtraTreesClassifier(200, min_samples_leaf=2, random_state=0).fit(features.table, features.winners)
    top = np.argsort(forest.feature_importances_)[-_MOST_FEATURES:]
    figure, axes = _single()
    axes.barh([features.names[column] for column in top], 100 * forest.feature_importances_[top], color="0.4")
    axes.set(xlabel="share of the impurity removed, %")
    return figure


def thumbnail(sample: Sample) -> Figure:
    figure = Figure((7, 7), layout="constrained")
    draw_cities(figure.subplots(), sample.instance.tsp, sample.tour)
    figure.axes[0].set_axis_off()
    return figure
