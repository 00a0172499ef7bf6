"""Checks the code that treats large or lopsided instances specially against its simple counterpart."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import tspsel
from tspsel import JobShop, Tsp
from tspsel.problems.large_matrices import LARGE_MATRIX
from tspsel.problems.tours import quick_tour
from tspsel.solvers import Solver
from tspsel.solvers.core.candidates import candidates_in_place, new_candidates
from tspsel.solvers.core.distances import distances_in_place, new_distances
from tspsel.solvers.in_process import run_in_process


def dispatched(shop):
    """Schedules by always starting the operation that can start soonest. Ties go to the job with most work left."""
    jobs, steps = shop.machines.shape
    starts, ready, free, done = (
        np.zeros((jobs, steps), int),
        np.zeros(jobs, int),
        np.zeros(steps, int),
        np.zeros(jobs, int),
    )
    for _ in range(shop.size):
        waiting = np.flatnonzero(done < steps)
        earliest = np.maximum(ready[waiting], free[shop.machines[waiting, done[waiting]]])
        job = waiting[np.lexsort([-shop.work_left[waiting, done[waiting]], earliest])[0]]
        starts[job, done[job]] = earliest.min()
        ready[job] = free[shop.machines[job, done[job]]] = earliest.min() + shop.durations[job, done[job]]
        done[job] += 1
    return starts


@pytest.mark.parametrize(("jobs", "machines"), [(1, 1), (5, 1), (1, 5), (12, 9), (450, 12)])
def test_tabu_begins_with_most_work_remaining_at_any_size(jobs, machines):
    rng = np.random.default_rng(0)
    shop = JobShop(rng.random((jobs, machines)).argsort(axis=1), rng.integers(1, 20, (jobs, machines)))
    starts = dispatched(shop)
    assert run_in_process(Solver.load("tabu:moves=0"), shop).tolist() == starts.ravel().tolist()
    assert tspsel.predict(shop, model="shipped-cost").interval[1] <= shop.cost(starts)


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("weights", ["whole", "real", "missing roads"])
def test_a_matrix_read_in_place_gives_the_candidates_of_its_copy(symmetric, weights):
    rng = np.random.default_rng(0)
    matrix = rng.permutation(60 * 60).reshape(60, 60) * (1.0 if weights == "whole" else np.pi)
    if weights == "missing roads":
        matrix[rng.random((60, 60)) < 0.3] = 1e15
    problem = Tsp(np.triu(matrix) + np.triu(matrix).T if symmetric else matrix, "EXPLICIT")
    cities = quick_tour(problem)
    in_place, copied = distances_in_place(problem, cities), new_distances(problem.subset(cities))
    ours, theirs = candidates_in_place(in_place, 7), new_candidates(problem.subset(cities), copied, 7)
    assert ours.nodes.tolist() == theirs.nodes.tolist()
    assert ours.lengths == pytest.approx(theirs.lengths, rel=1e-9)


def test_equal_rows_do_not_all_choose_the_same_candidates():
    matrix = np.ones((200, 200))
    matrix[0, 1] = 2
    candidates = candidates_in_place(distances_in_place(Tsp(matrix, "EXPLICIT"), np.arange(200, dtype=np.int32)), 5)
    assert np.bincount(candidates.nodes.ravel()).max() <= 12


@pytest.mark.parametrize("one_way", [0, 1])
def test_a_large_matrix_is_never_copied_and_is_solved_as_well_as_its_points(one_way):
    points = np.random.default_rng(0).random((LARGE_MATRIX + 1, 2))
    uphill = one_way * (points[None, :, 0] - points[:, None, 0]) / 20  # It adds up to nothing over a tour.
    problem = Tsp(cdist(points, points) + uphill, "EXPLICIT")
    tspsel.solve(problem.data[:9, :9])  # So that imports are not counted.
    tracemalloc.start()
    assert set(tspsel.select(problem, model="shipped-select").scores) == {"clk", "eax"}
    solution = tspsel.solve(problem, "clk:kicks=500", time_limit=600)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < problem.data.nbytes / 2
    assert solution.cost == pytest.approx(Tsp(points, "EXACT_2D").cost(solution.tour))
    assert solution.cost < (1.06 if one_way else 1.02) * tspsel.solve(points, "clk:kicks=500", time_limit=600).cost
    assert pickle.loads(pickle.dumps(problem)).digest == problem.digest


def test_a_path_may_have_as_many_cities_as_a_tour(monkeypatch):
    monkeypatch.setattr("tspsel.problems.cities.MAX_MATRIX_CITIES", LARGE_MATRIX + 1)
    places = np.random.default_rng(0).permutation(LARGE_MATRIX + 1)
    matrix, start = abs(places - places[:, None]), int(places.argmin())
    solution = tspsel.solve(matrix, "clk", start=start, open=True, target=LARGE_MATRIX, time_limit=600)
    assert solution.tour.tolist() == places.argsort().tolist()


def test_a_mapped_file_is_read_whole_and_left_as_it_is(tmp_path):
    matrix = np.random.default_rng(0).integers(1, 1000, (LARGE_MATRIX + 1,) * 2, np.int16)
    np.save(tmp_path / "matrix.npy", matrix)
    problem = tspsel.read(tmp_path / "matrix.npy").problem
    assert np.array_equal(problem.data, matrix - np.diag(matrix.diagonal()))
    assert np.array_equal(np.load(tmp_path / "matrix.npy"), matrix)
    with pytest.raises(tspsel.TspselError, match="masked"):
        Tsp(np.ma.masked_equal(matrix[:5, :5], matrix[0, 1]), "EXPLICIT")


@pytest.mark.parametrize("far", [[1e5], [1e9], [1e5, 1e10, 1e15]])
def test_far_outliers_leave_the_other_cities_in_a_good_order(far):
    """Neighbour searches rely on that order, and without it they take quadratic time."""
    points = np.random.default_rng(0).random((5000, 2))
    tour = quick_tour(Tsp(np.vstack([points, np.column_stack([far, far])]), "EXACT_2D"))
    assert sorted(tour) == list(range(5000 + len(far)))
    plain = Tsp(points, "EXACT_2D")
    assert plain.cost(tour[tour < 5000]) < 1.1 * plain.cost(quick_tour(plain))
