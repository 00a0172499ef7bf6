"""Batches of nearest-neighbour graphs."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from tspsel.models.contract import Arrays

DISTANCE_EPSILON = 1e-12
"""Added to squared distances, because the square root has no gradient at 0."""
NORM_EPSILON = 1e-5
"""Added to the variance in PairNorm."""


class MessageRule(NamedTuple):
    """How messages are made and aggregated."""

    greatest: bool
    """Whether a node takes the maximum of its messages and 0 in each channel. Otherwise it sums the messages."""
    rectified: bool = True
    """Whether each message passes through a ReLU."""


class GraphBatch(NamedTuple):
    """Several results of `knn_graph` as one graph of tensors, whose nodes are numbered through the whole batch."""

    encoding: Tensor
    positions: Tensor
    neighbours: Tensor
    weights: Tensor
    lengths: Tensor
    starts: Tensor
    """The first node of each graph, followed by the total number of nodes."""
    sizes: list[int]

    @classmethod
    def stack(cls, examples: Sequence[Arrays], like: Tensor) -> Self:
        """Joins the graphs, on the device and in the precision of the tensor `like`."""
        precision = np.float64 if like.dtype == torch.float64 else np.float32
        sizes = [len(example["neighbours"]) for example in examples]
        starts = np.cumsum([0, *sizes])
        arrays = {
            name: np.concatenate([example[name] for example in examples], dtype=precision)
            for name in ("encoding", "positions", "weights", "lengths")
        }
        shifted = [example["neighbours"] + start for example, start in zip(examples, starts.tolist(), strict=False)]
        arrays |= {"neighbours": np.concatenate(shifted), "starts": starts}
        return cls(sizes=sizes, **{name: torch.from_numpy(array).to(like.device) for name, array in arrays.items()})
