"""Draws an instance and its solution. Matplotlib is imported only then, so that `solve` can check a name quickly."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.formats.files import atomic_write
from tspsel.problems import JobShop, Tsp

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def check_plottable(instance: Instance, path: Path) -> None:
    if instance.problem.metric_name == "EXPLICIT":
        raise TspselError("a distance matrix has no coordinates to draw. Leave out the plot.")
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise TspselError(f"cannot draw to {path}. End its name with one of {', '.join(PLOT_SUFFIXES)}.")


def plot_instance(instance: Instance, path: Path, solution: np.ndarray | None = None, *, closed: bool = True) -> None:
    check_plottable(instance, path)
    drawers: dict[type, Callable[..., tuple[Figure, str]]] = {Tsp: _draw_tour, JobShop: _draw_schedule}
    figure, details = drawers[type(instance.problem)](instance.problem, solution, closed)
    figure.axes[0].set_title(f"{instance.name}, {details}".encode(errors="replace").decode(), parse_math=False)
    with atomic_write(path) as file:
        figure.savefig(file, format=path.suffix.lower()[1:], dpi=120)


def _draw_tour(problem: Tsp, solution: np.ndarray | None, closed: bool) -> tuple["Figure", str]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 8), layout="constrained")
    draw_cities(figure.subplots(), problem, solution, closed=closed)
    return figure, f"{problem.size:,} cities"


def _draw_schedule(shop: JobShop, solution: np.ndarray | None, closed: bool) -> tuple["Figure", str]:
    from tspsel.report.gantt import gantt_chart

    if solution is None:
        raise TspselError("a job shop can be drawn only with a schedule.")
    return gantt_chart(shop, solution), f"{len(shop.machines):,} jobs, makespan {shop.cost(solution):,}"


def draw_cities(axes: "Axes", problem: Tsp, stops: np.ndarray | None, *, closed: bool = True) -> None:
    x, y = problem.data[:, :2].T
    aspect = 1.0
    if problem.metric.on_sphere:
        y, x = np.degrees(problem.measurable[:, :2]).T
        x = min(x, x % 360, key=np.ptp)  # Keeps places on both sides of the date line together.
        aspect = 1 / max(np.cos(np.radians(y.mean())), 0.1)
        axes.set(xlabel="longitude", ylabel="latitude")
    dot = float(np.clip(100 / np.sqrt(problem.size), 0.2, 5))
    if stops is not None:
        walk = np.append(stops, stops[0]) if closed else stops
        for first in range(0, len(walk), 10_000):  # The rasteriser overflows on one very long line.
            part = walk[first : first + 10_001]
            axes.plot(x[part], y[part], color="tab:blue", linewidth=max(dot / 4, 0.3))
        axes.plot(x[stops[0]], y[stops[0]], "o", color="tab:red", markersize=8)
    axes.plot(x, y, "o", color="black", markersize=dot, markeredgewidth=0)
    axes.set_aspect(aspect, adjustable="datalim")
