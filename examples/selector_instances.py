"""The instances that the shipped selector and hardness model learn from. None is a benchmark instance."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tspsel import Study
from tspsel.formats import Instance, read_instance
from tspsel.formats.writing import write_instance
from tspsel.generators import Generated, Generator, Order, Sizes
from tspsel.generators.contract import SIDE
from tspsel.problems import Tsp

SEED = 2028
EVOLVED = Path(__file__).with_name("selector") / "evolved"


class Band(NamedTuple):
    sizes: Sizes
    count: int
    """In each round."""
    time_limit: float


BANDS = [
    Band(Sizes(10, 100), 90, 0.3),
    Band(Sizes(101, 300), 56, 1),
    Band(Sizes(301, 600), 26, 1.5),
    Band(Sizes(601, 1200), 14, 3),
    Band(Sizes(1201, 2500), 3, 6),
    Band(Sizes(2501, 5000), 1, 8),
    Band(Sizes(5001, 20_000), 4, 8),
    Band(Sizes(20_001, 100_000), 6, 3),
]
ANY_SIZE = {"uniform": 2, "clustered": 3, "grid": 3, "grid:fill=0.97": 1, "mutated": 4}
UP_TO_5000 = {"mutated:steps=300": 3, "mutated:operators=grid+axis+cluster:steps=100": 2, "tsplib": 1}
UP_TO_1200 = {"atsp": 1, "atsp:high=100000": 0.5, "oneway": 2}
FORMS = {"fine": 8, "coarse": 6, "real": 1, "globe": 2, "matrix": 2, "roads": 1}
EASY_AND_HARD = [("eax", "lkh"), ("lkh", "eax"), ("clk", "eax")]


def drawn(band, number):
    """The instances of a band in one round."""
    largest = band.sizes.largest
    generators = ANY_SIZE | (UP_TO_5000 if largest <= 5000 else {}) | (UP_TO_1200 if largest <= 1200 else {})
    for index in range(band.count):
        rng = np.random.default_rng([SEED, number, largest, index])
        spec, form = _choose(generators, rng), _choose(FORMS, rng)
        made = _one(spec, Order(1, band.sizes, int(rng.integers(2**31))))
        problem = _in_form(made.instance.problem, form, rng)
        yield Generated(Instance(problem, f"round{number}-n{problem.size}-{index}"), made.family)


def _choose(weights, rng):
    return str(rng.choice(list(weights), p=np.array(list(weights.values())) / sum(weights.values())))


def _one(spec, order):
    if spec != "tsplib":
        return next(Generator.load(spec).generate(order))
    parent = _one("mutated", Order(1, Sizes(4 * order.sizes.largest, 4 * order.sizes.largest), order.seed))
    with tempfile.TemporaryDirectory() as folder:
        write_instance(Path(folder, "parent.tsp"), parent.instance)
        return next(Generator.load(spec).generate(Order(1, order.sizes, order.seed, Path(folder))))


def _in_form(problem, form, rng):
    """Generators draw whole coordinates on a fine grid, and users' files are seldom like that."""
    if not problem.has_coordinates:
        return problem
    points = problem.data / SIDE
    if form == "coarse":  # Neighbours are a few units apart, so that rounding makes many ties.
        return Tsp(np.rint(points * problem.size**0.5 * 10 * 30 ** rng.random()), "EUC_2D")
    if form == "real":
        return Tsp(points, "EXACT_2D")
    if form == "globe":
        degrees = (points - 0.5) * [1, 2] * rng.uniform(10, 150)
        return Tsp(degrees.round(2), "GEO") if rng.integers(2) else Tsp(degrees, "GREAT_CIRCLE")
    if form in ("matrix", "roads") and problem.size <= 1200:
        detours = np.triu(rng.random((problem.size, problem.size))) * (form == "roads") * 0.05 * 100 ** rng.random()
        return Tsp(np.rint(problem.matrix() * (1 + detours + detours.T) / 100), "EXPLICIT")
    return problem


def evolved(jobs):
    """Evolution follows measured times, so it cannot be repeated, and its instances are kept as files."""
    if not EVOLVED.exists():
        with tempfile.TemporaryDirectory() as workspace, tempfile.TemporaryDirectory() as folder:
            for number, (easy, hard) in enumerate(EASY_AND_HARD):
                Study(workspace).generate(
                    "evolved:steps=20:runs=1", count=4, size=(100, 250), seed=SEED + number, out=folder,
                    easy=easy, hard=hard, time_limit=0.2, jobs=jobs,
                )  # fmt: skip
            EVOLVED.mkdir(parents=True)
            for path in Path(folder).iterdir():
                (EVOLVED / path.name).write_bytes(path.read_bytes())
    return [Generated(read_instance(path)) for path in sorted(EVOLVED.iterdir())]
