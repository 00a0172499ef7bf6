"""Whole problems as model inputs, as in the cost-prediction paper. Costs are divided by the greatest, the `scale`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tspsel.problems import KINDS, JobShop, Problem, Tsp

EIGENVECTORS, WALK_STEPS = 8, 16


def matrix_of(problem: Problem) -> dict[str, np.ndarray]:
    """The distances, or a row for each job in which machines and durations alternate."""
    encoder, costs, shared = _prepare(problem)
    return {"matrix": encoder.matrix(problem, costs).astype(np.float32)} | shared


def graph_of(problem: Problem, encoded: bool) -> dict[str, np.ndarray]:
    """The complete or the disjunctive graph: `nodes` (n, 3), `edges` (2, m), and a feature of each edge in `links`.

    If `encoded`, the result also has the Laplacian `eigenvectors` and the return probabilities of random `walks`.
    """
    encoder, costs, shared = _prepare(problem)
    nodes, edges, links = encoder.graph(problem, costs)
    encodings = _encodings(len(nodes), edges) if encoded else {}
    nodes, edges, links = nodes.astype(np.float32), edges.astype(np.int16), links.astype(np.float32)
    return {"nodes": nodes, "edges": edges, "links": links} | shared | encodings


def _prepare(problem: Problem) -> tuple["_Encoder", np.ndarray, dict[str, np.ndarray]]:
    """The encoder for the problem's kind, the scaled costs, and the arrays that every input has."""
    encoder = _ENCODERS[KINDS[problem.kind]]
    costs = encoder.costs(problem)
    scale = float(np.abs(costs).max()) or 1.0
    return encoder, costs / scale, {"scale": np.array(scale), "size": np.array(problem.size)}


def _interleaved(shop: JobShop, durations: np.ndarray) -> np.ndarray:
    return np.dstack([shop.dense_machines / shop.machine_count, durations]).reshape(len(durations), -1)


def _complete(_: Tsp, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Nodes have no features, and edges carry the costs. A single city is doubled, as batch norm needs two nodes."""
    costs = costs if len(costs) > 1 else np.zeros((2, 2))
    edges = np.array(np.nonzero(~np.eye(len(costs), dtype=bool)))
    return np.zeros((len(costs), 3)), edges, costs[edges[0], edges[1]]


def _disjunctive(shop: JobShop, durations: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Nodes hold a duration and whether they are the start or the end. A link is 1 within a job, and 0 on a machine."""
    size, jobs, machines = shop.size, len(durations), shop.machines.ravel()
    nodes = np.zeros((size + 2, 3))
    nodes[:size, 0], nodes[size, 1], nodes[size + 1, 2] = durations.ravel(), 1, 1
    chains = np.column_stack([np.full(jobs, size), np.arange(size).reshape(jobs, -1), np.full(jobs, size + 1)])
    precedences = np.array([chains[:, :-1].ravel(), chains[:, 1:].ravel()])
    disjunctions = np.array(np.nonzero((machines[:, None] == machines) & ~np.eye(size, dtype=bool)))
    return (
        nodes,
        np.hstack([precedences, disjunctions]),
        np.repeat([1, 0], [precedences.shape[1], disjunctions.shape[1]]),
    )


class _Encoder(NamedTuple):
    costs: Callable[[Any], np.ndarray]
    matrix: Callable[[Any, np.ndarray], np.ndarray]
    graph: Callable[[Any, np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


_ENCODERS = {
    Tsp: _Encoder(Tsp.matrix, lambda _, costs: costs, _complete),
    JobShop: _Encoder(lambda shop: shop.durations, _interleaved, _disjunctive),
}


def _encodings(size: int, edges: np.ndarray) -> dict[str, np.ndarray]:
    """Positional encodings of the undirected, unweighted graph. One eigendecomposition gives both of them."""
    adjacency = np.zeros((size, size))
    adjacency[edges[0], edges[1]] = adjacency[edges[1], edges[0]] = 1
    scales = adjacency.sum(axis=1) ** -0.5
    values, vectors = np.linalg.eigh(scales[:, None] * adjacency * scales)
    smoothest = vectors[:, ::-1][:, 1 : EIGENVECTORS + 1]
    smoothest = smoothest * np.sign(smoothest[np.abs(smoothest).argmax(axis=0), np.arange(smoothest.shape[1])])
    return {
        "eigenvectors": np.pad(smoothest, ((0, 0), (0, EIGENVECTORS - smoothest.shape[1]))).astype(np.float32),
        "walks": (np.square(vectors) @ values[:, None] ** np.arange(1, WALK_STEPS + 1)).astype(np.float32),
    }
