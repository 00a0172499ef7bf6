"""Draws a schedule."""

from pathlib import Path

import numpy as np

from tspsel.problems import JobShop
from tspsel.report.plots import save_figure

_MOST_LABELLED = 400


def plot_schedule(shop: JobShop, name: str, starts: np.ndarray, path: Path) -> None:
    """A row for each machine, and a colour for each job."""
    from matplotlib import colormaps
    from matplotlib.collections import PolyCollection
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, float(np.clip(1.5 + 0.4 * shop.machine_count, 3, 12))), layout="constrained")
    axes = figure.subplots()
    left, rows, durations = starts.ravel(), shop.dense_machines.ravel(), shop.durations.ravel()
    jobs, makespan = np.arange(shop.size) // shop.machines.shape[1], shop.cost(starts)
    x, y = left[:, None] + durations[:, None] * [0, 1, 1, 0], rows[:, None] + [-0.4, -0.4, 0.4, 0.4]
    labelled = shop.size <= _MOST_LABELLED
    colours = colormaps["tab20"]((2 * jobs + jobs // 10) % 20)
    axes.add_collection(PolyCollection(list(np.dstack([x, y])), fc=colours, ec="white", lw=0.5 * labelled))
    for op in np.flatnonzero(labelled & (durations > makespan / 80)):
        axes.text(left[op] + durations[op] / 2, rows[op], str(jobs[op]), ha="center", va="center", size=8)
    ticks = slice(None, None, shop.machine_count // 40 + 1)
    axes.set_yticks(np.arange(shop.machine_count)[ticks], np.unique(shop.machines)[ticks])
    axes.set(xlim=(0, makespan or 1), ylim=(shop.machine_count - 0.4, -0.6), xlabel="time", ylabel="machine")
    save_figure(figure, f"{name}, {len(shop.machines):,} jobs, makespan {makespan:,}", path)
