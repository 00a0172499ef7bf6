"""`plain.nearest`, as a kernel."""

import numpy as np

from tspsel.jit import kernel
from tspsel.models.ops.lanes import Width, load, total


@kernel
def nearest(width: Width, features: np.ndarray, starts: np.ndarray, gaps: np.ndarray, table: np.ndarray) -> None:
    """`gaps` is scratch for the squared distances of one row of the table."""
    last = len(gaps) - 1
    for graph in range(len(starts) - 1):
        for node in range(starts[graph], starts[graph + 1]):
            here = load(features, node, width)
            gaps[:], table[node] = np.inf, node
            for other in range(starts[graph], starts[graph + 1]):
                offset = load(features, other, width) - here
                gap = total(offset * offset)
                if gap < gaps[last]:
                    place = last
                    while place > 0 and gaps[place - 1] > gap:
                        gaps[place], table[node, place] = gaps[place - 1], table[node, place - 1]
                        place -= 1
                    gaps[place], table[node, place] = gap, other
