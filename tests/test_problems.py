import math
import pickle

import numpy as np
import pytest
from conftest import DATA, needs_data

from tspsel import TspselError, read
from tspsel.formats.results import parse_optima
from tspsel.formats.tours import read_tour
from tspsel.problems import Tsp, reaches
from tspsel.problems.cities import is_matrix
from tspsel.problems.tours import hilbert_order


def nint(value):
    return int(value + 0.5)


def att(a, b):
    exact = math.sqrt(((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2) / 10)
    return nint(exact) + (nint(exact) < exact)


def geo(a, b):
    (lat_a, lon_a), (lat_b, lon_b) = ([3.141592 * (int(x) + 5 * (x - int(x)) / 3) / 180 for x in p] for p in (a, b))
    q1, q2, q3 = math.cos(lon_a - lon_b), math.cos(lat_a - lat_b), math.cos(lat_a + lat_b)
    return int(6378.388 * math.acos(0.5 * ((1 + q1) * q2 - (1 - q1) * q3)) + 1)


def xray(speeds):
    def distance(a, b):
        moves = [min(abs(a[0] - b[0]), abs(abs(a[0] - b[0]) - 360)), abs(a[1] - b[1]), abs(a[2] - b[2])]
        return nint(100 * max(move / speed for move, speed in zip(moves, speeds, strict=True)))

    return distance


DEFINITIONS = {
    **dict.fromkeys(["EUC_2D", "EUC_3D"], lambda a, b: nint(math.dist(a, b))),
    **dict.fromkeys(["MAN_2D", "MAN_3D"], lambda a, b: nint(sum(abs(a - b)))),
    **dict.fromkeys(["MAX_2D", "MAX_3D"], lambda a, b: max(map(nint, abs(a - b)))),
    "CEIL_2D": lambda a, b: math.ceil(math.dist(a, b)),
    "ATT": att,
    "GEO": geo,
    "XRAY1": xray((1, 1, 1)),
    "XRAY2": xray((1.25, 1.5, 1.15)),
}


@pytest.mark.parametrize("metric", DEFINITIONS)
def test_distances_follow_the_tsplib_definitions(metric):
    axes = 3 if metric.endswith("3D") or metric.startswith("X") else 2
    points = np.random.default_rng(0).uniform(-90, 90, (25, axes)) * (1 if metric == "GEO" else 2)
    expected = [[DEFINITIONS[metric](a, b) if a is not b else 0 for b in rows] for rows in [list(points)] for a in rows]
    assert Tsp(points, metric).matrix().tolist() == expected


@needs_data
def test_every_published_optimal_tour_costs_its_optimum():
    optima = {fact.instance: float(fact.value) for fact in parse_optima((DATA / "tsplib/optima.csv").read_text())}
    tours = sorted((DATA / "tsplib").glob("*.opt.tour"))
    assert len(tours) > 25
    for path in tours:
        instance = read(path.with_suffix("").with_suffix(".tsp"))
        assert instance.problem.cost(read_tour(path, instance)) == optima[instance.name], path


def test_half_rounds_up():
    assert Tsp([[0, 0], [2.5, 0]], "EUC_2D").cost([0, 1]) == 6


def test_great_circles_cross_the_date_line():
    problem = Tsp([[0, 179.5], [0, -179.5], [90, 0]], "GREAT_CIRCLE")
    assert problem.matrix()[0, 1:] == pytest.approx([111.195, 10007.56], rel=1e-5)
    assert np.linalg.norm(problem.points[0] - problem.points[1]) == pytest.approx(math.radians(1), rel=1e-4)


def test_a_million_cities_need_no_matrix():
    assert Tsp(np.arange(2e6).reshape(-1, 2) * [1, 0], "EUC_2D").cost(np.arange(10**6)) == 4 * (10**6 - 1)


@pytest.mark.parametrize("tour", [[0, 1], [0, 1, 1], [0, 1, 3], [-1, 0, 1], [0.0, 1.0, 2.0], [[0, 1, 2]]])
def test_only_permutations_are_tours(tour):
    with pytest.raises(TspselError, match="tour"):
        Tsp(np.eye(3, 2), "EUC_2D").cost(tour)


@pytest.mark.parametrize("array", [[], [1, 2], [[1, 2], [3]], [[1, np.nan]], [["a", "b"]], np.ones((5, 4)), [[1j, 2]]])
def test_bad_arrays_are_refused(array):
    with pytest.raises(TspselError):
        read(array)


@pytest.mark.parametrize(
    ("diagonal", "expected"),
    [([0, 0], True), ([np.inf, np.nan, np.inf], True), ([1, 2, 3, 4], True), ([0, 1], False), ([0, 0, 5], False)],
)
def test_a_small_square_is_a_matrix_only_if_its_diagonal_holds_no_coordinates(diagonal, expected):
    array = np.ones((len(diagonal),) * 2)
    np.fill_diagonal(array, diagonal)
    assert is_matrix(array) == expected
    assert Tsp.from_array(array).has_coordinates != expected


def test_identity_is_content():
    matrix = np.array([[9, 1, 2, 3], [1, 9, 4, 5], [2, 4, 9, 6], [3, 5, 6, 9]])
    problem = Tsp(matrix, "EXPLICIT")
    assert matrix[0, 0] == 9
    assert (
        problem.digest == Tsp(matrix - 9 * np.eye(4), "EXPLICIT").digest == pickle.loads(pickle.dumps(problem)).digest
    )
    assert Tsp(matrix[:, :2], "EUC_2D").digest != Tsp(matrix[:, :2], "CEIL_2D").digest


def test_targets_forgive_only_floating_point_noise():
    assert reaches(0.1 + 0.2, 0.3)
    assert not reaches(0.3000001, 0.3)
    assert not reaches(10**14 + 1, 10**14)


def test_the_hilbert_curve_takes_unit_steps():
    points = np.random.default_rng(0).permutation(np.indices((16, 16)).reshape(2, -1).T).astype(float)
    assert (np.abs(np.diff(points[hilbert_order(points)], axis=0)).sum(axis=1) == 1).all()
