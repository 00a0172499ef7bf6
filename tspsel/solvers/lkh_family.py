"""Drives any build of Helsgaun's LKH: writes its input and settings, and reads its tours as they are found."""

import itertools
import multiprocessing
import os
import sys
import tempfile
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import wait
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np

from tspsel.formats.tsplib import format_tsplib
from tspsel.problems import Tsp
from tspsel.problems.metrics import Metric
from tspsel.solvers.contract import Search, Solver
from tspsel.solvers.reductions import SMALL_MATRIX, integer_form, longest_distance, solve_without_duplicates

Settings = dict[str, object]
"""Lines of an LKH parameter file."""

_LONGEST = 10**7
"""The longest distance to give LKH. It aborts on longer ones, and the build in elkai reads numbers as float32."""
_ALPHA_SIZE = 1500
_FIRST_TOUR: Settings = {
    "MAX_TRIALS": 1,
    "MOVE_TYPE": 3,
    "SUBGRADIENT": "NO",
    "GAIN23": "NO",
    "INITIAL_TOUR_ALGORITHM": "GREEDY",
}
_TOUR_START, _TOUR_END = b"TOUR_SECTION\n", b"\n-1\n"


@dataclass(frozen=True)
class LkhFamily(Solver):
    licence_limit: ClassVar[str] = "LKH is for non-commercial use only"

    candidates: Literal["auto", "alpha", "popmusic", "delaunay", "quadrant"] = "auto"
    """How candidate edges are found. `auto` gets a first tour quickly, then alternates ways that suit the size."""
    restarts: bool = True
    """Whether to start again with a new seed whenever LKH ends."""
    stock: bool = False
    """Whether to use LKH's defaults, which are alpha candidates from a full ascent, and ten runs."""

    def __post_init__(self) -> None:
        self.require(not self.stock or self.candidates == "auto", "stock=true leaves no choice of candidates.")

    @abstractmethod
    def call(self, settings: Settings, problem_text: str) -> list[int]:
        """Runs LKH once and returns its tour, with cities numbered from 1. Each call is made in a new process."""

    def warm_up(self) -> None:
        import_module("multiprocessing.popen_fork")

    def solve(self, problem: Tsp, search: Search) -> None:
        solve_without_duplicates(self._run_with_restarts, problem, search)

    def _run_with_restarts(self, problem: Tsp, search: Search) -> None:
        rounded, exact = integer_form(problem, _LONGEST)
        rounded = _as_lkh_reads_it(rounded)
        text = format_tsplib(rounded)
        # LKH multiplies distances by PRECISION, and adds penalties and the ATSP offset in 32 bits.
        common: Settings = {"TRACE_LEVEL": 0, "PRECISION": 100 if longest_distance(rounded) <= 4e6 else 10}
        if self.stock and exact and search.target is not None and 0 <= search.target < 2**24:
            # LKH shows the tour from a run's closing merge only when it exits, so it must be told when to stop.
            common |= {"OPTIMUM": int(search.target), "POPULATION_SIZE": 1}
        # Restarts cannot use seed + 1, since LKH itself does that for each further run.
        seeds = np.random.default_rng(search.seed)
        rounds = self._rounds(rounded)
        for settings in rounds if self.restarts else itertools.islice(rounds, 1):
            self._run_once(common | settings | {"SEED": seeds.integers(1, 2**23)}, text, search)

    def _rounds(self, problem: Tsp) -> Iterator[Settings]:
        if self.stock:
            yield from itertools.repeat({})
        planar = problem.metric in (Metric.EUC_2D, Metric.CEIL_2D, Metric.ATT) and _spans_plane(problem)
        choices = [self.candidates] if self.candidates != "auto" else _candidates_for_size(problem)
        if self.candidates == "auto" and self.restarts and problem.has_coordinates and problem.size > 500:
            yield _settings("quadrant", problem, planar) | _FIRST_TOUR
        for choice in itertools.cycle(choices):
            yield _settings(choice, problem, planar)

    def _run_once(self, settings: Settings, text: str, search: Search) -> None:
        """Calls LKH in a new process, because it holds the GIL and keeps state from call to call.

        LKH's output file is a pipe, so each improved tour arrives complete, and is timed when it arrives.
        """
        with tempfile.TemporaryDirectory() as folder:
            pipe = Path(folder) / "tours"
            os.mkfifo(pipe)
            tours = os.open(pipe, os.O_RDWR)  # We hold it open for writing too, or LKH's closing it would end the file.
            lkh = multiprocessing.get_context("fork").Process(target=self._call_into, args=(pipe, settings, text))
            lkh.start()
            unread = b""
            while tours in wait([tours, lkh.sentinel]):
                *complete, unread = (unread + os.read(tours, 1 << 20)).split(_TOUR_END)
                for tour in complete:
                    search.report(np.fromstring(tour.rpartition(_TOUR_START)[2], np.int64, sep=" ") - 1)
            lkh.join()
            os.close(tours)
        if lkh.exitcode:
            raise RuntimeError(f"LKH ended with code {lkh.exitcode}.")

    def _call_into(self, pipe: Path, settings: Settings, text: str) -> None:
        os.chdir(pipe.parent)
        try:
            tour = self.call(settings | {"OUTPUT_TOUR_FILE": pipe.name}, text)
        except Exception as error:
            sys.exit(str(error))
        # LKH does not write tours found by its preprocessing or its closing merge, so we write the final one.
        pipe.write_bytes(_TOUR_START + " ".join(map(str, tour)).encode() + _TOUR_END)


def _candidates_for_size(problem: Tsp) -> list[str]:
    """Alpha candidates are the best but take quadratic time. Quadrant candidates are the worst but the fastest."""
    if problem.size <= _ALPHA_SIZE or not problem.has_coordinates:
        return ["alpha", "popmusic", "delaunay"]
    return ["delaunay", "popmusic"] if problem.size <= 20_000 else ["quadrant"]


def _settings(candidates: str, problem: Tsp, planar: bool) -> Settings:
    if not problem.symmetric:
        candidates = "alpha"
    elif (candidates == "delaunay" and not planar) or (candidates == "quadrant" and not problem.has_coordinates):
        candidates = "popmusic" if problem.has_coordinates and problem.size > _ALPHA_SIZE else "alpha"
    settings: Settings = {"RUNS": 1, "CANDIDATE_SET_TYPE": candidates.upper(), "INITIAL_PERIOD": 100}
    return settings | {"GAIN23": "NO"} if problem.size > 5000 else settings


def _spans_plane(problem: Tsp) -> bool:
    return bool(np.linalg.matrix_rank(problem.data - problem.data[0]) == 2)


def _as_lkh_reads_it(problem: Tsp) -> Tsp:
    """Converts the problem to a matrix if LKH's float32 coordinates would change the length of a short edge."""
    if not problem.has_coordinates or problem.size > SMALL_MATRIX:
        return problem
    in_float32 = Tsp(problem.data.astype(np.float32), problem.metric)
    if in_float32.digest == problem.digest:
        return problem
    matrix = problem.matrix()
    origins = np.arange(problem.size)[:, None]
    nearest = np.argpartition(matrix, min(16, problem.size - 1))[:, :17]
    unchanged = np.array_equal(in_float32.distances(origins, nearest), matrix[origins, nearest])
    return problem if unchanged else Tsp(matrix, Metric.EXPLICIT)
