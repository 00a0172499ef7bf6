"""What turns a network's raw outputs into probabilities and values, and into a loss."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from tspsel.errors import TspselError
from tspsel.models.contract import Arrays, Outputs

_CACHED_NODES = 4000
"""On a CPU, about this many nodes' activations stay in cache between the forward and the backward pass."""


class Network(nn.Module, ABC):
    @abstractmethod
    def size(self, example: Arrays) -> int:
        """The number of nodes in an input."""

    @abstractmethod
    def forward(self, examples: Sequence[Arrays]) -> Tensor:
        """(examples, outputs), on the device and in the precision of the parameters."""


class Predictor(nn.Module):
    """A network whose first outputs are class logits, and whose others correct a power law in the size."""

    trend: Tensor
    """(2, values): the intercept and slope of each log value over the log size."""

    def __init__(self, build: Callable[[int], Network], classes: int, values: int) -> None:
        super().__init__()
        self.classes = classes
        self.network = build(classes + values)
        self.register_buffer("trend", torch.zeros(2, values))

    @classmethod
    def restore(cls, build: Callable[[int], Network], weights: Arrays) -> Self:
        """For prediction, in double precision, where rounding noise stays far below the digits shown."""
        try:
            with torch.random.fork_rng(devices=[]):
                predictor = cls(build, int(weights["classes"]), weights["trend"].shape[1])
            predictor.load_state_dict({name: torch.tensor(weights[name]) for name in weights.keys() - {"classes"}})
        except (KeyError, IndexError, TypeError, RuntimeError):
            raise TspselError("the stored weights do not fit the model. Train it again.") from None
        return predictor.double().eval()

    def weights(self) -> Arrays:
        state = {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}
        return state | {"classes": np.array(self.classes)}

    def fit_trend(self, inputs: Sequence[Arrays], values: np.ndarray) -> None:
        log_sizes = np.log([self.network.size(example) for example in inputs])
        centred = log_sizes - log_sizes.mean()
        # Drawn towards a slope of 1, which is what remains where all sizes are alike.
        slopes = (centred @ np.log(values) + 1) / (centred @ centred + 1)
        intercepts = np.log(np.mean(values / np.exp(np.outer(log_sizes, slopes)), axis=0))
        self.trend.copy_(torch.from_numpy(np.stack([intercepts, slopes])))

    def forward(self, examples: Sequence[Arrays]) -> tuple[Tensor, Tensor]:
        """Class logits and log values."""
        outputs = self.network(examples)
        log_sizes = outputs.new_tensor([[self.network.size(example)] for example in examples]).log()
        return outputs[:, : self.classes], outputs[:, self.classes :] + (self.trend[0] + self.trend[1] * log_sizes)

    def loss(self, examples: Sequence[Arrays], targets: Outputs) -> Tensor:
        """Summed over the examples.

        Values use the gamma deviance, which is least at the mean. An error on logs would aim at the
        typical run, and overlook the rare timeouts that decide which solver is best.
        """
        logits, log_values = self(examples)
        loss = nn.functional.cross_entropy(logits, logits.new_tensor(targets.classes), reduction="sum")
        if targets.values.size:
            excess = (logits.new_tensor(np.log(targets.values)) - log_values).clamp(max=30)
            loss = loss + (excess.exp() - excess - 1).sum() / excess.shape[1]
        return loss

    def chunks(self, inputs: Sequence[Arrays], rows: Sequence[int]) -> Iterator[list[int]]:
        """Splits rows into runs that are quickest to process together."""
        room = _CACHED_NODES if self.trend.is_cpu else 100 * _CACHED_NODES
        chunk: list[int] = []
        nodes = 0
        for row in rows:
            chunk.append(row)
            nodes += self.network.size(inputs[row])
            if nodes >= room:
                yield chunk
                chunk, nodes = [], 0
        if chunk:
            yield chunk

    @torch.no_grad()
    def predict(self, inputs: Sequence[Arrays]) -> Outputs:
        parts = [self([inputs[row] for row in chunk]) for chunk in self.chunks(inputs, range(len(inputs)))]
        logits, log_values = (torch.cat(side).cpu() for side in zip(*parts, strict=True))
        return Outputs(logits.softmax(dim=1).numpy(), log_values.exp().numpy())
