"""How good a tour `tspsel solve` has after a time, how long the whole command takes, and its peak memory."""

import tempfile
from pathlib import Path

from timing import DATA, optima, print_header, print_row, tspsel

CASES = [
    ("pcb3038", 1, ["eax", "clk", "lkcc", "lkh", "lkh:stock=true", "ortools"]),
    ("rl11849", 10, ["eax", "clk", "lkh"]),
    ("pla85900", 30, ["clk"]),
    (200_000, 2, ["eax", "clk", "lkh"]),
    (1_000_000, 55, ["clk"]),
]


def instance(name, folder):
    """Its path and optimum. For uniform cities, that is the estimate of Johnson, McGeoch and Rothberg."""
    if isinstance(name, str):
        return DATA / "tsplib" / f"{name}.tsp", optima("tsplib")[name]
    tspsel("generate", "uniform", "--count", 1, "--size", name, "--out", name, folder=folder)
    return next(Path(folder, str(name)).iterdir()), 0.7124e6 * name**0.5


if __name__ == "__main__":
    print_header("instance", "limit, s", "solver", "excess", "whole command, s", "memory, MB")
    with tempfile.TemporaryDirectory() as folder:
        for solver in ("eax", "clk", "lkcc"):
            tspsel("solve", DATA / "tsplib" / "berlin52.tsp", "--solver", solver, "--target", 1e9, folder=folder)
        for name, limit, solvers in CASES:
            path, optimum = instance(name, folder)
            for solver in solvers:
                result, seconds, memory = tspsel(
                    "solve", path, "--solver", solver, "--time-limit", limit, folder=folder
                )
                excess = "no tour of its own" if result["notes"] else f"{result['cost'] / optimum - 1:.2%}"
                title = name if isinstance(name, str) else f"{name:,} uniform"
                print_row(title, limit, f"`{solver}`", excess, f"{seconds:.1f}", f"{memory:,.0f}")
