"""Several neighbour tables as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from tspsel.models.contract import Arrays

SOFTENING = 1e-12
"""Added to squared distances, whose root has no gradient at 0."""
NORM_FLOOR = 1e-5
"""Added to the variance in PairNorm."""


@dataclass(frozen=True)
class Graphs:
    encoding: Tensor
    positions: Tensor
    neighbours: Tensor
    weights: Tensor
    starts: Tensor
    """The first node of each graph, and last the number of nodes."""

    @classmethod
    def stack(cls, examples: Sequence[Arrays], like: Tensor) -> Self:
        precision = np.float64 if like.dtype == torch.float64 else np.float32
        starts = np.cumsum([0, *(len(example["positions"]) for example in examples)])
        arrays = {
            name: np.concatenate([example[name] for example in examples], dtype=precision)
            for name in ("encoding", "positions", "weights")
        }
        shifted = [example["neighbours"] + start for example, start in zip(examples, starts.tolist(), strict=False)]
        arrays |= {"neighbours": np.concatenate(shifted), "starts": starts}
        return cls(**{name: torch.from_numpy(array).to(like.device) for name, array in arrays.items()})
