"""The networks of the cost-prediction paper. They see a whole problem, with its scale, and also take job shops."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from tspsel.models.contract import TASKS, Arrays
from tspsel.models.neural import NeuralModel
from tspsel.problems import Problem, Tsp

if TYPE_CHECKING:
    from tspsel.models.network import Network

_MAX_SIZE = {"tsp": 500, "atsp": 500, "jssp": 2000}


@dataclass(frozen=True)
class WholeModel(NeuralModel):
    tasks: ClassVar[tuple[str, ...]] = TASKS

    hidden: int = 32
    layers: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(1 <= self.hidden <= 1024, "hidden must be from 1 to 1024.")
        self.require(1 <= self.layers <= 16, "layers must be from 1 to 16.")

    def refusal(self, problem: Problem) -> str | None:
        most = _MAX_SIZE[problem.kind]
        return f"it looks at all pairs of {problem.parts}, and takes at most {most:,}" if problem.size > most else None

    def encode(self, problem: Tsp) -> Arrays:
        return self.input_of(problem)


@dataclass(frozen=True)
class MatrixCnn(WholeModel):
    """Convolutions on the distance matrix, or on a job shop's table."""

    @property
    def input_key(self) -> str:
        return "matrix 1"

    def input_of(self, problem: Problem) -> Arrays:
        from tspsel.graphs.whole import matrix_of

        return matrix_of(problem)

    def network(self, outputs: int) -> "Network":
        from tspsel.models.whole.matrix import MatrixNetwork

        return MatrixNetwork(self.hidden, self.layers, outputs)


@dataclass(frozen=True)
class GraphModel(WholeModel):
    convolution: ClassVar[str]
    global_attention: ClassVar[bool] = False

    @property
    def layer_kind(self) -> str:
        return self.convolution

    @property
    def head_count(self) -> int:
        return 1

    @property
    def encodings(self) -> list[str]:
        return []

    @property
    def input_key(self) -> str:
        return f"whole graph 1, encoded={bool(self.encodings)}"

    def input_of(self, problem: Problem) -> Arrays:
        from tspsel.graphs.whole import graph_of

        return graph_of(problem, bool(self.encodings))

    def network(self, outputs: int) -> "Network":
        from tspsel.models.whole.graph import GraphNetwork

        return GraphNetwork(
            self.layer_kind, self.hidden, self.layers, self.head_count, self.encodings, self.global_attention, outputs
        )


@dataclass(frozen=True)
class Gcn(GraphModel):
    """The network that `gcn` means in the cost task."""

    convolution: ClassVar[str] = "gcn"


@dataclass(frozen=True)
class Gine(GraphModel):
    """The network that `gine` means in the cost task."""

    convolution: ClassVar[str] = "gine"


@dataclass(frozen=True)
class Gin(GraphModel):
    """Graph isomorphism network on the complete or the disjunctive graph. It ignores edge costs."""

    convolution: ClassVar[str] = "gin"


@dataclass(frozen=True)
class Sage(GraphModel):
    """GraphSAGE on the complete or the disjunctive graph. It ignores edge costs."""

    convolution: ClassVar[str] = "sage"


@dataclass(frozen=True)
class Gat(GraphModel):
    """Graph attention on the complete or the disjunctive graph. It ignores edge costs."""

    convolution: ClassVar[str] = "gat"

    heads: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(self.heads >= 1 and self.hidden % self.heads == 0, "heads must divide hidden.")

    @property
    def head_count(self) -> int:
        return self.heads


@dataclass(frozen=True)
class GatV2(Gat):
    """Dynamic graph attention on the complete or the disjunctive graph. It ignores edge costs."""

    convolution: ClassVar[str] = "gatv2"


@dataclass(frozen=True)
class Gps(Gat):
    """GraphGPS: a graph layer beside attention between all nodes, on the complete or the disjunctive graph."""

    global_attention: ClassVar[bool] = True

    local: Literal["gine", "gcn", "gin", "sage", "gat", "gatv2"] = "gine"
    encoding: Literal["none", "lappe", "rwse", "lappe+rwse"] = "none"

    @property
    def layer_kind(self) -> str:
        return self.local

    @property
    def encodings(self) -> list[str]:
        return [] if self.encoding == "none" else self.encoding.split("+")
