from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from tspsel.models.contract import Arrays
from tspsel.models.neural import NeuralModel
from tspsel.problems import Tsp

if TYPE_CHECKING:
    from tspsel.models.network import Network


@dataclass(frozen=True)
class MpGe(NeuralModel):
    """Geometrically equivariant message passing on the nearest-neighbour graph."""

    hidden: int = 32
    layers: int = 2
    k: int = 10
    """Neighbours of each city."""
    steps: int = 5
    """Length of the random-walk encoding."""
    aggregation: Literal["sum", "max"] = "sum"
    dropout: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, most in (("hidden", 256), ("layers", 16), ("k", 100), ("steps", 32)):
            self.require(1 <= getattr(self, name) <= most, f"{name} must be from 1 to {most}.")
        self.require(0 <= self.dropout < 1, "dropout must be at least 0 and below 1.")

    @property
    def encoding(self) -> str:
        return f"knn graph 1, k={self.k}, steps={self.steps}"

    def unsupported(self, problem: Tsp) -> str | None:
        return None if problem.has_coordinates else "it needs coordinates, and this is a distance matrix"

    def encode(self, problem: Tsp) -> Arrays:
        from tspsel.graphs.knn import knn_graph

        return knn_graph(problem.points, self.k, self.steps)

    def network(self, outputs: int) -> "Network":
        from tspsel.models.geometric import GeometricNetwork

        return GeometricNetwork(self.steps, self.hidden, self.layers, self.aggregation, self.dropout, outputs)
