import numpy as np
import pytest
import torch
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from torch_geometric.transforms import AddRandomWalkPE

from tspsel.features.salesperson import features_of
from tspsel.graphs.knn import knn_graph
from tspsel.graphs.pyg import to_data
from tspsel.problems import Tsp
from tspsel.testing import awkward_problems

POINTS = np.random.default_rng(0).random((80, 2))
LATTICE = np.indices((9, 9)).reshape(2, -1).T.astype(float)


def test_neighbours_are_the_nearest():
    assert (
        knn_graph(Tsp.from_array(POINTS), 10, 5)["neighbours"].tolist()
        == np.argsort(cdist(POINTS, POINTS))[:, 1:11].tolist()
    )


@pytest.mark.parametrize("steps", [1, 2, 5, 8])
@pytest.mark.parametrize("points", [POINTS, LATTICE, POINTS[:4], POINTS[:1]])
def test_the_encoding_is_the_diagonal_of_matrix_powers(points, steps):
    graph = knn_graph(Tsp.from_array(points), 10, steps)
    walk = np.zeros((len(points),) * 2)
    np.add.at(walk, (np.arange(len(points))[:, None], graph["neighbours"]), graph["weights"])
    walk /= np.maximum(walk.sum(axis=1, keepdims=True), 1e-300)
    powers = [np.linalg.matrix_power(walk, power + 1).diagonal() for power in range(steps)]
    assert graph["encoding"] == pytest.approx(np.array(powers).T, abs=1e-6)


def test_the_encoding_is_that_of_pyg():
    graph = knn_graph(Tsp.from_array(POINTS[:30]), 4, 5)
    assert (graph["weights"] == 1).all()
    data = to_data(graph)
    data.edge_index = data.edge_index.flip(0)
    assert torch.allclose(AddRandomWalkPE(5)(data).random_walk_pe, data.x, atol=1e-6)


def test_neighbours_that_tie_with_one_left_out_get_no_weight():
    assert knn_graph(Tsp.from_array(LATTICE), 10, 5)["weights"][40].tolist() == [1] * 8 + [0] * 2


def test_duplicates_are_merged():
    problem = Tsp.from_array(np.concatenate([POINTS, POINTS[:9], POINTS[9:12] + 1e-14]))
    assert len(knn_graph(problem, 10, 5)["positions"]) == 80


def test_features_against_plain_forms():
    matrix = cdist(POINTS, POINTS)
    unit = matrix.sum() / (80 * 79)
    for problem in (Tsp(POINTS, "EXACT_2D"), Tsp(matrix, "EXPLICIT")):
        features = features_of(problem)
        assert features["mst_length_mean"] == pytest.approx(minimum_spanning_tree(matrix).sum() / 79 / unit)
        assert features["nearest_max"] == pytest.approx(np.sort(matrix)[:, 1].max() / unit)
    line = features_of(Tsp(np.arange(7)[:, None] ** [2, 0], "EUC_2D"))
    assert line["mst_depth_mean"] == pytest.approx(np.mean([1, 2, 3, 4, 3, 2, 1]))
    assert features_of(Tsp(np.concatenate([POINTS, POINTS + 9]), "EXACT_2D"))["knn7_weak_count"] == 2


def test_every_problem_has_the_same_features():
    names = list(features_of(Tsp(POINTS, "EXACT_2D")))
    for problem in awkward_problems().values():
        features = features_of(problem)
        assert list(features) == names
        assert not np.isinf(list(features.values())).any()
