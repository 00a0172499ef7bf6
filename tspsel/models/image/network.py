from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from tspsel.models.contract import Arrays
from tspsel.models.network import Network

_CONVOLUTIONS = ((1, 1, 1), (1, 1, 2), (2, 2, 1), (2, 2, 2), (4, 3, 1), (4, 3, 2), (8, 3, 1), (8, 1, 1))
"""For each convolution: its channels as a multiple of the first one's, its dilation, and its stride."""
_PIXELS_PER_NODE = 16


class ImageNetwork(Network):
    def __init__(self, channels: int, width: int, outputs: int) -> None:
        super().__init__()
        self.body = nn.Sequential()
        for multiple, dilation, stride in _CONVOLUTIONS:
            self.body.append(nn.Conv2d(channels, channels := multiple * width, 3, stride, dilation, dilation))
            self.body.extend([nn.GroupNorm(8, channels), nn.ReLU(inplace=True)])
        self.head = nn.Sequential(nn.Dropout(0.25), nn.Linear(channels, outputs))

    def size(self, example: Arrays) -> int:
        return int(example["size"])

    def memory_in_nodes(self, example: Arrays) -> int:
        return example["image"][0].size // _PIXELS_PER_NODE

    def embed(self, examples: Sequence[Arrays]) -> Tensor:
        images = [example["image"] for example in examples]
        if self.training:
            images = list(map(_transformed, images, torch.randint(8, (len(images),)).tolist()))
        counts = torch.from_numpy(np.stack(images)).to(next(self.parameters()), memory_format=torch.channels_last)
        return self.body(counts.log1p()).mean(dim=(2, 3))


def _transformed(image: np.ndarray, symmetry: int) -> np.ndarray:
    """One of the eight flips and quarter turns of a square."""
    return np.rot90(image[:, ::-1] if symmetry >= 4 else image, symmetry, axes=(1, 2))
