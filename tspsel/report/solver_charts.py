"""The figures that compare solvers. A solver has one colour throughout."""

from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tspsel.evaluation.ranks import Ranking
from tspsel.report import style
from tspsel.report.solver_tables import Contributions
from tspsel.scenario import Scenario
from tspsel.scenario.runs import LEAST_COST

_MOST_PAIRED = 4


def pairs(scenario: Scenario) -> Figure:
    costs = np.maximum(scenario.costs, LEAST_COST[scenario.runs.unit])
    couples = list(combinations(np.argsort(costs.mean(axis=0))[:_MOST_PAIRED], 2))
    rows, columns = -(-len(couples) // 3), min(len(couples), 3)
    figure = style.new_figure(2.7, 3.3) if columns == 1 else style.new_figure(2.1 * rows)
    ends, names = (costs.min() / 1.5, costs.max() * 1.5), [style.wrapped(name, 24) for name in scenario.solvers]
    for (one, other), axes in zip(couples, figure.subplots(rows, columns, squeeze=False).flat, strict=True):
        axes.plot(ends, ends, color="0.7", linewidth=0.8, zorder=0)
        size = style.dot_size(len(costs) * columns)
        dots = axes.scatter(costs[:, one], costs[:, other], size, scenario.sizes, norm="log", alpha=0.8, lw=0)
        axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends, xlabel=names[one], ylabel=names[other])
        style.label_logarithmic(axes.xaxis, axes.yaxis)
        axes.locator_params(numticks=5)
        axes.minorticks_off()
    if np.ptp(scenario.sizes):
        bar = figure.colorbar(dots, ax=figure.axes, label="size", aspect=20 * rows)
        style.label_logarithmic(bar.ax.yaxis)
        bar.set_ticks(np.unique(np.geomspace(scenario.sizes.min(), scenario.sizes.max(), 4).round()).tolist())
    return figure


def distributions(scenario: Scenario) -> Figure:
    axes = (figure := style.new_figure(2.8)).subplots()
    runs, least = scenario.runs, LEAST_COST[scenario.runs.unit]
    times, columns = np.where(runs.solved, runs.costs, np.inf), runs.solver_columns
    finished = [times[columns == column] for column in range(len(scenario.solvers))]
    end = max(scenario.spent.max(), least, *(costs.max(where=np.isfinite(costs), initial=0) for costs in finished))
    for column, costs in enumerate(finished):
        steps = np.append(np.sort(np.maximum(costs[np.isfinite(costs)], least)), end)
        shares = np.minimum(np.arange(1, len(steps) + 1), len(steps) - 1) / len(costs)
        axes.step(steps, 100 * shares, where="post", **style.line_style(column))
    axes.set(xscale="log", xlabel=scenario.runs.unit, ylabel="runs at the reference, %", ylim=(0, 101))
    style.label_logarithmic(axes.xaxis)
    _name_lines(figure, axes, scenario)
    return figure


def anytime(scenario: Scenario, seconds: np.ndarray, excesses: np.ndarray) -> Figure:
    axes = (figure := style.new_figure(2.8)).subplots()
    for column, excess in enumerate(excesses.T):
        axes.plot(seconds, 100 * excess, **style.line_style(column))
    axes.set_yscale("symlog", linthresh=1e-3)
    axes.set(xscale="log", xlabel="seconds", ylabel="mean excess over the reference, %", ylim=(0, None))
    style.label_logarithmic(axes.xaxis, axes.yaxis)
    _name_lines(figure, axes, scenario)
    return figure


def _name_lines(figure: Figure, axes: Axes, scenario: Scenario) -> None:
    """The best solver comes first, which helps to find a line among many."""
    order = np.argsort(scenario.costs.mean(axis=0), kind="stable").tolist()
    style.add_legend(figure, [axes.lines[column] for column in order], [scenario.solvers[column] for column in order])


def critical_difference(solvers: list[str], ranking: Ranking) -> Figure:
    """Demšar's diagram. The better half of the solvers is named on the left. Heights are in lines of text."""
    means, cliques, difference = ranking.means, ranking.cliques(), ranking.critical_difference
    order, half = np.argsort(means, kind="stable"), (len(solvers) + 1) // 2
    labels = [style.wrapped(f"{name} ({mean:.2f})", 28) for name, mean in zip(solvers, means, strict=True)]
    last, top = max(len(solvers), 1 + difference), 0.6 + 0.5 * len(cliques)
    axes, bottom = (figure := style.new_figure(1)).subplots(), top
    margin = 0.03 * (last - 1)
    for columns, edge, side in ((order[:half], 1 - margin, "right"), (order[half:][::-1], last + margin, "left")):
        heights = style.line_counts([labels[column] for column in columns]) + 0.35
        for column, depth in zip(columns, top + heights.cumsum() - heights / 2, strict=True):
            colour, shift = style.line_style(column)["color"], (3 if side == "left" else -3, 0)
            axes.plot([means[column], means[column], edge], [0, depth, depth], color=colour, lw=0.9, clip_on=False)
            axes.annotate(labels[column], (edge, depth), shift, textcoords="offset points", ha=side, va="center")
        bottom = max(bottom, top + heights.sum())
    for row, ends in enumerate(cliques):
        axes.plot(ends, [0.6 + 0.5 * row] * 2, color="black", linewidth=2.2, solid_capstyle="round")
    axes.plot([1, 1 + difference], [-2.1, -2.1], color="black", linewidth=0.9, marker="|", clip_on=False)
    axes.text(1, -2.6, f"critical difference: {difference:.3g}")
    ticks = MaxNLocator(8, integer=True).tick_values(1, len(solvers))
    axes.set(xlim=(1 - margin, last + margin), ylim=(bottom, -3.5), yticks=[])
    axes.set_xticks([1, *(tick for tick in ticks if 1 + len(solvers) / 20 < tick <= len(solvers))])
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, position=("data", 0), bounds=(1, len(solvers)))
    figure.set_figheight(style.LINE * (bottom + 4.1))
    return figure


def contribution_intervals(scenario: Scenario, found: Contributions) -> Figure:
    figure, (left, right), rows = style.row_panels([scenario.solvers[column] for column in found.columns], 2)
    colours = [style.line_style(column)["color"] for column in found.columns]
    for axes, means, title in (
        (left, found.marginal, "marginal contribution"),
        (right, found.shapley, "Shapley value"),
    ):
        axes.axvline(0, color="0.6", linewidth=0.8)
        style.draw_intervals(axes, rows, means, colours)
        axes.set(xlabel=f"{title} ({scenario.runs.unit})")
        axes.locator_params(axis="x", nbins=5)
    return figure
