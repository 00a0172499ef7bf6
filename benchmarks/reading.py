"""ReadOptions speed: beside `tsplib95`, which must be installed, and for each format at two sizes."""

import tempfile
from pathlib import Path

import numpy as np
import tsplib95
from timing import DATA, print_header, print_row, race

import tspsel
from tspsel.formats.tsplib import format_tsplib

rng = np.random.default_rng(0)


def beside_tsplib95():
    print_header("file", "tspsel, ms", "tsplib95, ms", "ratio")
    for name in ("pr1002", "pla85900", "si1032"):
        path = DATA / "tsplib" / f"{name}.tsp"
        ours, theirs = race(lambda path=path: tspsel.read(path), lambda path=path: tsplib95.load(path), rounds=3)
        print_row(name, f"{1000 * ours:.1f}", f"{1000 * theirs:.0f}", f"{theirs / ours:.1f}x")


def points(numbers):
    return rng.integers(10**6, size=(numbers // 2, 2))


def matrix(numbers):
    return rng.integers(10**4, size=(round(numbers**0.5),) * 2)


WRITERS = {
    "TSPLIB coordinates": lambda path, numbers: path.write_text(format_tsplib(tspsel.Tsp(points(numbers), "EUC_2D"))),
    "TSPLIB matrix": lambda path, numbers: path.write_text(format_tsplib(tspsel.Tsp(matrix(numbers), "EXPLICIT"))),
    "CSV coordinates": lambda path, numbers: np.savetxt(path, points(numbers), "%d", ",", header="x,y", comments=""),
    "CSV matrix": lambda path, numbers: np.savetxt(path, matrix(numbers), "%d", ","),
}


def by_size():
    print_header("seconds to read", "400,000 numbers", "4,000,000 numbers")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "instance")
        for name, write in WRITERS.items():
            times = []
            for numbers in (400_000, 4_000_000):
                write(path, numbers)
                times += race(lambda: tspsel.read(path), rounds=1)
            print_row(name, *(f"{seconds:.2f}" for seconds in times))


if __name__ == "__main__":
    beside_tsplib95()
    by_size()
