"""Several neighbour tables as one."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from tspsel.models.contract import Arrays

SOFTENING = 1e-12
"""Added to squared distances, whose root has no gradient at 0."""
NORM_FLOOR = 1e-5
"""Added to the variance in PairNorm."""


class Rule(NamedTuple):
    """How messages are made and aggregated."""

    greatest: bool
    """Whether a node takes the greatest message in each channel, or 0 if that is more. Otherwise it sums them."""
    rectified: bool = True


class Graphs(NamedTuple):
    encoding: Tensor
    positions: Tensor
    neighbours: Tensor
    weights: Tensor
    lengths: Tensor
    starts: Tensor
    """The first node of each graph, and last the number of nodes."""
    sizes: list[int]

    @classmethod
    def stack(cls, examples: Sequence[Arrays], like: Tensor) -> Self:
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
