"""`plain.nearest`, as a kernel."""

import numpy as np

from tspsel.jit import kernel
from tspsel.models.ops.simd import Width, load, total


@kernel
def nearest(width: Width, features: np.ndarray, starts: np.ndarray, distances: np.ndarray, table: np.ndarray) -> None:
    """`distances` is scratch space for the squared distances of one row of the table."""
    last = len(distances) - 1
    for graph in range(len(starts) - 1):
        for node in range(starts[graph], starts[graph + 1]):
            here = load(features, node, width)
            distances[:], table[node] = np.inf, node
            for other in range(starts[graph], starts[graph + 1]):
                offset = load(features, other, width) - here
                distance = total(offset * offset)
                if distance < distances[last]:
                    place = last
                    while place > 0 and distances[place - 1] > distance:
                        distances[place], table[node, place] = distances[place - 1], table[node, place - 1]
                        place -= 1
                    distances[place], table[node, place] = distance, other
