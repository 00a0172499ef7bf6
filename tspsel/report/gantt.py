"""Draws a schedule as a Gantt chart, with a row for each machine and a colour for each job."""

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from tspsel.problems import JobShop

_MOST_LABELLED = 400


def gantt_chart(shop: JobShop, starts: np.ndarray) -> Figure:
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
    return figure
