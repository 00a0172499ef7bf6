"""The inputs of the cost-prediction paper: whole problems, with costs in units of the greatest, the `scale`."""

import numpy as np

from tspsel.problems import JobShop, Problem

EIGENVECTORS, WALK_STEPS = 8, 16


def matrix_of(problem: Problem) -> dict[str, np.ndarray]:
    """The distances, or a row for each job in which machines and durations alternate."""
    costs, scale = _costs(problem)
    if isinstance(problem, JobShop):
        costs = np.dstack([problem.dense_machines / problem.machine_count, costs]).reshape(len(costs), -1)
    return {"matrix": costs.astype(np.float32), "scale": np.array(scale), "size": np.array(problem.size)}


def graph_of(problem: Problem, encoded: bool) -> dict[str, np.ndarray]:
    """The complete graph, or the disjunctive one: `nodes` (n, 3), `edges` (2, m), and a number for each in `links`.

    If `encoded`, also the nodes' Laplacian `eigenvectors` and their chances of return on random `walks`.
    """
    costs, scale = _costs(problem)
    nodes, edges, links = _disjunctive(problem, costs) if isinstance(problem, JobShop) else _complete(costs)
    graph: dict[str, np.ndarray] = {
        "nodes": nodes.astype(np.float32),
        "edges": edges.astype(np.int16),
        "links": links.astype(np.float32),
    }
    graph |= {"scale": np.array(scale), "size": np.array(problem.size)}
    return graph | _encodings(len(nodes), edges) if encoded else graph


def _costs(problem: Problem) -> tuple[np.ndarray, float]:
    costs = problem.durations if isinstance(problem, JobShop) else problem.matrix()
    scale = float(np.abs(costs).max()) or 1.0
    return costs / scale, scale


def _complete(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cities look alike, and edges carry the costs. A lone city is doubled, since batch norms need two nodes."""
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
    rivals = np.array(np.nonzero((machines[:, None] == machines) & ~np.eye(size, dtype=bool)))
    return nodes, np.hstack([precedences, rivals]), np.repeat([1, 0], [precedences.shape[1], rivals.shape[1]])


def _encodings(size: int, edges: np.ndarray) -> dict[str, np.ndarray]:
    """Of the undirected, unweighted graph. The chance of being back after t steps is a sum over the same spectrum."""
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
