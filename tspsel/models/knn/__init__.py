"""Networks on the nearest-neighbour graph: the four of the geometric GNN paper, and its four baselines."""

from abc import abstractmethod
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, ClassVar, Literal

from tspsel.models import whole
from tspsel.models.contract import NO_COORDINATES, Arrays, Model
from tspsel.models.neural import NeuralModel
from tspsel.problems import Tsp

if TYPE_CHECKING:
    from tspsel.models.knn.layers import Layer
    from tspsel.models.network import Network

_MAX_DGCNN_CITIES = 10_000


@dataclass(frozen=True)
class KnnModel(NeuralModel):
    """The architecture that these models share. Subclasses choose the layers and the nodes' input features."""

    threaded: ClassVar[bool] = False
    takes_matrices: ClassVar[bool] = False
    keeps_width: ClassVar[bool] = False
    """Whether the layers add their input to their messages. The input features must then be mapped to `hidden`."""

    hidden: int = 32
    layers: int = 2
    k: int = 10
    """Neighbours of each city."""
    readout: Literal["max", "full"] = "max"
    """`max` pools after PairNorm, as in the paper. `full` pools before it, and adds the means and scale it removes."""
    dropout: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, most in (("hidden", 256), ("layers", 16), ("k", 100)):
            self.require(1 <= getattr(self, name) <= most, f"{name} must be from 1 to {most}.")
        self.require(0 <= self.dropout < 1, "dropout must be at least 0 and below 1.")

    @property
    def input_features(self) -> tuple[str, int]:
        """The name and the width of the features that the nodes start with."""
        return "coordinates", 3

    @property
    def walk_length(self) -> int:
        return 0

    @property
    def input_key(self) -> str:
        return f"knn graph 2, k={self.k}, steps={self.walk_length}"

    def unsupported(self, problem: Tsp) -> str | None:
        return None if problem.has_coordinates or self.takes_matrices else NO_COORDINATES

    def encode(self, problem: Tsp) -> Arrays:
        from tspsel.graphs.knn import knn_graph

        return knn_graph(problem, self.k, self.walk_length)

    @abstractmethod
    def layer(self, inputs: int, depth: int) -> "Layer":
        """The layer at this depth, counted from 0."""

    def network(self, outputs: int) -> "Network":
        from tspsel.models.knn.network import KnnNetwork

        source, inputs = self.input_features
        first = self.hidden if self.keeps_width else inputs
        layers = [self.layer(self.hidden if depth else first, depth) for depth in range(self.layers)]
        embedded = inputs if self.keeps_width else None
        return KnnNetwork(source, embedded, layers, self.hidden, self.readout == "full", self.dropout, outputs)


@dataclass(frozen=True)
class Geometric(KnnModel):
    """A model whose node features do not change when the cities are rotated, reflected or translated."""

    encoding: Literal["rwpe", "none"] = "rwpe"
    """The nodes' input features: the return probabilities of random walks, or zeros."""
    steps: int = 5
    """The length of the random walks."""
    aggregation: Literal["sum", "max"] = "sum"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(1 <= self.steps <= 32, "steps must be from 1 to 32.")

    @property
    def input_features(self) -> tuple[str, int]:
        return self.encoding, self.steps

    @property
    def walk_length(self) -> int:
        return self.steps

    def moves_at(self, depth: int) -> bool:
        """Whether the layer at this depth moves the cities. The last does not, since nothing would read the result."""
        return depth < self.layers - 1


@dataclass(frozen=True)
class GineGi(Geometric):
    """Geometrically invariant GINE on the nearest-neighbour graph. It also takes matrices."""

    takes_matrices: ClassVar[bool] = True
    keeps_width: ClassVar[bool] = True

    def layer(self, inputs: int, depth: int) -> "Layer":
        from tspsel.models.knn.layers import GineLayer

        return GineLayer(self.hidden, self.aggregation, moves=False, weighs_self=True)


@dataclass(frozen=True)
class GineGe(Geometric):
    """Geometrically equivariant GINE on the nearest-neighbour graph."""

    keeps_width: ClassVar[bool] = True

    def layer(self, inputs: int, depth: int) -> "Layer":
        from tspsel.models.knn.layers import GineLayer

        return GineLayer(self.hidden, self.aggregation, self.moves_at(depth), weighs_self=False)


@dataclass(frozen=True)
class MpGi(Geometric):
    """Geometrically invariant message passing on the nearest-neighbour graph. It also takes matrices."""

    takes_matrices: ClassVar[bool] = True

    messages: Literal["concat", "mlp"] = "concat"
    """Messages are plain concatenations, as in the paper's Eq. 3, or come from an MLP, as in `mp-ge`."""

    def layer(self, inputs: int, depth: int) -> "Layer":
        from tspsel.models.knn.layers import ConcatLayer, MpLayer

        if self.messages == "concat":
            return ConcatLayer(inputs, self.hidden, self.aggregation)
        return MpLayer(inputs, self.hidden, self.aggregation, moves=False)


@dataclass(frozen=True)
class MpGe(Geometric):
    """Geometrically equivariant message passing on the nearest-neighbour graph."""

    def layer(self, inputs: int, depth: int) -> "Layer":
        from tspsel.models.knn.layers import MpLayer

        return MpLayer(inputs, self.hidden, self.aggregation, self.moves_at(depth))


@dataclass(frozen=True)
class KnnOrWholeModel(KnnModel):
    """A name in both papers. In the cost task it means the cost-prediction paper's network, with fewer parameters."""

    for_cost: ClassVar[type[whole.GraphModel]]

    def for_task(self, task: str) -> Model:
        if task != "cost":
            return self
        model = self.for_cost(**{field.name: getattr(self, field.name) for field in fields(self.for_cost)})
        self.require(model.named(self.name).spec == self.spec, f"{self.spec}: cost has no k, readout or dropout.")
        return model


@dataclass(frozen=True)
class Gcn(KnnOrWholeModel):
    """Baseline: graph convolutions, with coordinates as features. For cost, on the whole problem's graph."""

    for_cost: ClassVar[type[whole.GraphModel]] = whole.Gcn

    def layer(self, inputs: int, depth: int) -> "Layer":
        from tspsel.models.knn.layers import GcnLayer

        return GcnLayer(inputs, self.hidden)


@dataclass(frozen=True)
class Gine(KnnOrWholeModel):
    """Baseline: GINE, with coordinates as features. For cost, on the whole problem's graph."""

    for_cost: ClassVar[type[whole.GraphModel]] = whole.Gine
    keeps_width: ClassVar[bool] = True

    def layer(self, inputs: int, depth: int) -> "Layer":
        from tspsel.models.knn.layers import GineLayer

        return GineLayer(self.hidden, "sum", moves=False, weighs_self=True)


@dataclass(frozen=True)
class PointNet(KnnModel):
    """Baseline: PointNet layers, which see the offsets to a city's neighbours."""

    def layer(self, inputs: int, depth: int) -> "Layer":
        from tspsel.models.knn.layers import PointNetLayer

        return PointNetLayer(inputs, self.hidden)


@dataclass(frozen=True)
class Dgcnn(KnnModel):
    """Baseline: edge convolutions, each over the nearest neighbours in the current feature space."""

    def unsupported(self, problem: Tsp) -> str | None:
        if problem.size > _MAX_DGCNN_CITIES:
            return f"it compares all pairs of cities, and takes at most {_MAX_DGCNN_CITIES:,}"
        return super().unsupported(problem)

    def layer(self, inputs: int, depth: int) -> "Layer":
        from tspsel.models.knn.layers import EdgeLayer

        # The first layer's features are the coordinates, whose nearest neighbours the graph already holds.
        return EdgeLayer(inputs, self.hidden, rewires=depth > 0)
