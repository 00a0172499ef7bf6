"""The image CNN of Seiler et al. (2020)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from tspsel.models.contract import NO_COORDINATES, Arrays
from tspsel.models.neural import NeuralModel
from tspsel.problems import Tsp

if TYPE_CHECKING:
    from tspsel.models.network import Network


@dataclass(frozen=True)
class Cnn(NeuralModel):
    """Baseline: eight convolutions on a picture of the cities, their spanning tree and their neighbours."""

    rate: float = 0.001
    channels: Literal["points", "points+mst", "points+mst+knn"] = "points+mst+knn"
    resolution: int = 64
    """The width and height of the image in pixels. Seiler et al. use 512, which needs a GPU."""
    hidden: int = 32
    """Channels of the first convolution. The last has eight times as many."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(8 <= self.resolution <= 1024, "resolution must be from 8 to 1024.")
        self.require(self.hidden in range(8, 129, 8), "hidden must be a multiple of 8, up to 128.")

    @property
    def input_key(self) -> str:
        return f"image 1, {self.channels}, {self.resolution}"

    def unsupported(self, problem: Tsp) -> str | None:
        return None if problem.has_coordinates else NO_COORDINATES

    def encode(self, problem: Tsp) -> Arrays:
        from tspsel.graphs.images import image_of

        return image_of(problem, self.channels.split("+"), self.resolution)

    def network(self, outputs: int) -> "Network":
        from tspsel.models.image.network import ImageNetwork

        return ImageNetwork(len(self.channels.split("+")), self.hidden, outputs)
