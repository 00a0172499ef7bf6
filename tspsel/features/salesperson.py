"""Hand-made features in the manner of the R package salesperson, whose exact lists are not published.

Lengths are in units of the mean distance between cities. A feature that a problem does not have is NaN.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import ConvexHull

from tspsel.features.summaries import skewness, summary_features
from tspsel.problems import Tsp
from tspsel.problems.geometry import SAMPLE, Geometry

_STATISTICS = ("mean", "sd", "var", "median", "cv", "min", "max", "span")


def _summary(name: str, values: np.ndarray) -> dict[str, float]:
    skew = skewness(values, least_sd=1e-12 * abs(values.mean())) if values.size else np.nan
    return dict(summary_features(name, values, _STATISTICS)) | {f"{name}_skew": skew}


def _spanning_tree(geometry: Geometry) -> dict[str, float]:
    lengths = geometry.lengths(*geometry.tree) / geometry.unit
    all_pairs = max(geometry.size * (geometry.size - 1) / 2, 1)
    depths = _depths_from_leaves(*geometry.tree, geometry.size)
    share = float(lengths.sum() / all_pairs)
    return _summary("mst_length", lengths) | _summary("mst_depth", depths) | {"mst_share": share}


def _depths_from_leaves(one: np.ndarray, other: np.ndarray, size: int) -> np.ndarray:
    """For each node, the round in which it is removed when all leaves are removed repeatedly."""
    ends, far_ends = np.concatenate([one, other]), np.concatenate([other, one])
    degree = np.bincount(ends, minlength=size).tolist()
    neighbour_sum = np.bincount(ends, far_ends, size).astype(np.int64).tolist()  # For a leaf, this is its neighbour.
    depths, leaves = [1] * size, [node for node in range(size) if degree[node] == 1]
    for leaf in leaves:
        if degree[leaf] == 1:
            parent = neighbour_sum[leaf]
            degree[parent], neighbour_sum[parent] = degree[parent] - 1, neighbour_sum[parent] - leaf
            if degree[parent] == 1:
                depths[parent] = depths[leaf] + 1
                leaves.append(parent)
    return np.array(depths, float)


def _components(geometry: Geometry) -> dict[str, float]:
    features: dict[str, float] = {}
    for k in (3, 5, 7):
        ends = geometry.neighbours[:, :k]
        edges = np.repeat(np.arange(geometry.size), ends.shape[1]), ends.ravel()
        graph = coo_array((np.ones(ends.size), edges), (geometry.size, geometry.size))
        for kind in ("weak", "strong"):
            count, labels = csgraph.connected_components(graph, connection=kind)
            features[f"knn{k}_{kind}_count"] = float(count)
            features |= _summary(f"knn{k}_{kind}_size", np.bincount(labels) / geometry.size)
        features[f"knn{k}_ratio"] = features[f"knn{k}_strong_count"] / features[f"knn{k}_weak_count"]
    return features


def _nearest(geometry: Geometry) -> dict[str, float]:
    distances = geometry.problem.distances(np.arange(geometry.size)[:, None], geometry.neighbours[:, :1])
    return _summary("nearest", distances.ravel() / geometry.unit)


def _angles(geometry: Geometry) -> dict[str, float]:
    cosines = np.empty(0)
    if len(geometry.plane):
        points = geometry.problem.points
        first, second = (points[geometry.neighbours[:, column]] - points for column in range(2))
        lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
        cosines = np.clip((first * second).sum(axis=1) / np.maximum(lengths, 1e-300), -1, 1)
    return _summary("angle", np.arccos(cosines)) | _summary("angle_cosine", cosines)


def _distances(geometry: Geometry) -> dict[str, float]:
    pairs, matrix = np.sort(geometry.pairs) / geometry.unit, geometry.sample_matrix
    counts = np.unique(pairs, return_counts=True)[1]
    total = max(len(pairs), 1)
    return _summary("distance", pairs) | {
        "size": float(geometry.cities),
        "duplicate_share": 1 - geometry.size / geometry.cities,
        "asymmetry": float(np.abs(matrix - matrix.T).mean() / geometry.unit),
        "distance_below_mean": float((pairs < pairs.sum() / total).sum() / total),
        "distance_distinct": len(counts) / total,
        "distance_modes": float((counts == counts.max(initial=0)).sum() / total),
        "distance_mode_share": float(counts.max(initial=0) / total),
        "distance_shortest_sum": float(pairs[: len(matrix)].sum()),
    }


def _shape(geometry: Geometry) -> dict[str, float]:
    points = geometry.plane
    features = dict.fromkeys(("hull_share", "hull_area", "box_border_10", "box_border_20", "box_border_30"), np.nan)
    edges = depths = radii = np.empty(0)
    if len(points):
        hull = ConvexHull(points, qhull_options="QJ")
        edges = np.linalg.norm(points[hull.vertices] - points[np.roll(hull.vertices, 1)], axis=1)
        sample = points[:: len(points) // (10 * SAMPLE) + 1]
        depths = np.abs(sample @ hull.equations[:, :2].T + hull.equations[:, 2]).min(axis=1)
        radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
        in_box = points / np.maximum(points.max(axis=0), 1e-300)
        border = np.minimum(in_box, 1 - in_box).min(axis=1)
        features = {"hull_share": len(hull.vertices) / len(points), "hull_area": float(hull.volume)}
        features |= {f"box_border_{percent}": float((border < percent / 100).mean()) for percent in (10, 20, 30)}
    features |= _summary("hull_edge", edges) | _summary("hull_distance", depths)
    return features | _summary("centroid_distance", radii)


def _clusters(geometry: Geometry) -> dict[str, float]:
    from sklearn import config_context
    from sklearn.cluster import DBSCAN

    matrix = np.abs(geometry.sample_matrix + geometry.sample_matrix.T) / (2 * geometry.unit)
    features: dict[str, float] = {}
    for percent in (1, 5, 10):
        radius = np.percentile(np.abs(geometry.pairs), percent) / geometry.unit if geometry.size > 1 else 0
        with config_context(assume_finite=True, skip_parameter_validation=True):  # The checks take longer than DBSCAN.
            labels = DBSCAN(max(radius, 1e-12), metric="precomputed").fit_predict(matrix)
        # A cluster's centre is taken to be its most central city, since a matrix has no centroids.
        clusters = [labels == label for label in range(labels.max() + 1)]
        spreads = [matrix[np.ix_(members, members)].mean(axis=1).min() for members in clusters]
        features[f"cluster{percent}_count"] = float(len(spreads))
        features[f"cluster{percent}_spread"] = float(np.mean(spreads or [0]))
    return features


GROUPS: dict[str, Callable[[Geometry], dict[str, float]]] = {
    "distance": _distances,
    "nearest": _nearest,
    "knn": _components,
    "mst": _spanning_tree,
    "angle": _angles,
    "shape": _shape,
    "cluster": _clusters,
}


def features_of(problem: Tsp, group: str | None = None) -> dict[str, float]:
    """Computes the features of one of the `GROUPS`, or of all of them if `group` is None."""
    geometry = Geometry(problem)
    return {name: value for key in ([group] if group else GROUPS) for name, value in GROUPS[key](geometry).items()}
