from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn

from tspsel.models.contract import Arrays
from tspsel.models.network import Network, small_head

_CELLS_PER_NODE = 16


class MatrixNetwork(Network):
    """It averages over the cells instead of flattening them, so that one network takes matrices of any size."""

    def __init__(self, width: int, layers: int, outputs: int) -> None:
        super().__init__()
        self.body = nn.Sequential()
        for depth in range(layers):
            self.body.extend([nn.Conv2d(width if depth else 1, width, 3, 2 if depth else 1, 1), nn.ReLU()])
        self.head = small_head(width, width, outputs)

    def size(self, example: Arrays) -> int:
        return int(example["size"])

    def memory_in_nodes(self, example: Arrays) -> int:
        return example["matrix"].size // _CELLS_PER_NODE + 1

    def embed(self, examples: Sequence[Arrays]) -> Tensor:
        like = next(self.parameters())
        alike = groupby((example["matrix"] for example in examples), key=np.shape)
        stacks = (torch.from_numpy(np.stack(list(matrices))).to(like) for _, matrices in alike)
        return torch.cat([self.body(4 * stack[:, None] - 2).mean(dim=(2, 3)) for stack in stacks])
