"""The distances, neighbours and spanning tree of an instance."""

from functools import cached_property

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import Delaunay

from tspsel.problems.cities import Cities
from tspsel.problems.duplicates import group_duplicates
from tspsel.problems.neighbours import nearest_in_order, nearest_points

SAMPLE = 500
"""Features that need all pairs of cities use a sample of at most this many cities."""
_NEIGHBOURS = 7


def in_unit_box(points: np.ndarray) -> np.ndarray:
    """Scales points into the unit square. Points in 3D are first projected onto the plane that fits them best."""
    points = points - points.mean(axis=0)
    if points.shape[1] > 2:
        points = points @ np.linalg.eigh(points.T @ points)[1][:, :0:-1]
    return (points - points.min(axis=0)) / (np.ptp(points, axis=0).max() or 1.0)


class Geometry:
    """Data that several groups of features share, each part computed on first use. Duplicate points count once."""

    def __init__(self, problem: Cities) -> None:
        self.cities = problem.size
        if problem.has_coordinates:
            order, rank = group_duplicates(problem.data)
            problem = problem.subset(order[rank == 0])
        self.problem, self.size = problem, problem.size

    def lengths(self, origins: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The lengths of these edges, as the mean of the two directions."""
        return (self.problem.distances(origins, ends) + self.problem.distances(ends, origins)) / 2

    @cached_property
    def sample_matrix(self) -> np.ndarray:
        cities = np.sort(np.random.default_rng(0).permutation(self.size)[:SAMPLE])
        return self.problem.subset(cities).matrix()

    @cached_property
    def pairs(self) -> np.ndarray:
        matrix = self.sample_matrix
        return (matrix + matrix.T)[np.triu_indices(len(matrix), 1)] / 2

    @cached_property
    def unit(self) -> float:
        """The mean absolute distance, by which features are divided so that they do not depend on scale."""
        return float(np.abs(self.pairs).sum() / max(len(self.pairs), 1)) or 1.0

    @cached_property
    def neighbours(self) -> np.ndarray:
        count = min(_NEIGHBOURS, self.size - 1)
        if not count:
            return np.empty((1, 0), int)
        if self.problem.has_coordinates:
            return nearest_points(self.problem.points, count)[1]
        return nearest_in_order(self.problem.data, count)[1]

    @cached_property
    def plane(self) -> np.ndarray:
        """The cities in the unit square. It is empty for a matrix, and for fewer than four cities."""
        return in_unit_box(self.problem.points) if self.problem.has_coordinates and self.size >= 4 else np.empty((0, 2))

    @cached_property
    def tree(self) -> tuple[np.ndarray, np.ndarray]:
        """The ends of the edges of a minimum spanning tree."""
        if len(self.plane):
            corners = Delaunay(self.plane, qhull_options="QJ").simplices
            near = np.column_stack([np.repeat(np.arange(self.size), self.neighbours.shape[1]), self.neighbours.ravel()])
            edges = np.concatenate([corners[:, :2], corners[:, 1:], corners[:, ::2], near])
            ends = np.sort(edges, axis=1).astype(np.int64)
            low, high = np.divmod(np.unique(ends[:, 0] * self.size + ends[:, 1]), self.size)
        else:
            low, high = np.triu_indices(self.size, 1)
        lengths = self.lengths(low, high)
        positive = lengths - lengths.min(initial=0) + self.unit  # SciPy reads a weight of 0 as no edge.
        return csgraph.minimum_spanning_tree(coo_array((positive, (low, high)), (self.size, self.size))).nonzero()
