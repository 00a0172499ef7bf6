"""What turns a network's raw outputs into probabilities and values, and into a loss."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from tspsel.errors import TspselError
from tspsel.models.contract import MISFIT, Arrays, Outputs
from tspsel.models.trend import fit_trend, trend_at

_CACHED_NODES = 4000
"""On a CPU, about this many nodes' activations stay in cache between the forward and the backward pass."""


def small_head(inputs: int, width: int, outputs: int, dropout: float = 0.0) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, outputs))


class Network(nn.Module, ABC):
    head: nn.Module

    @abstractmethod
    def size(self, example: Arrays) -> int:
        """The number of cities or operations in an input."""

    def bulk(self, example: Arrays) -> int:
        """The memory that an input needs, as a number of nodes."""
        return self.size(example)

    @abstractmethod
    def embed(self, examples: Sequence[Arrays]) -> Tensor:
        """A row for each example, on the device and in the precision of the parameters."""

    def forward(self, examples: Sequence[Arrays]) -> Tensor:
        return self.head(self.embed(examples))


class Predictor(nn.Module):
    """A network whose outputs are class logits, corrections to a power law in the size, and logits of cut-offs."""

    trend: Tensor
    """That of `fit_trend`. With no classes the values are costs, in units of each input's `scale`. They stray so
    little from their trend that a third row holds the unit of the corrections."""
    cut_off_logits: Tensor
    """Those of the training set's shares of runs that were cut off, which the network corrects."""
    tilt: Tensor
    """What oversampling adds to the logits. Adding it in the loss keeps it out of what the network learns."""

    def __init__(self, build: Callable[[int], Network], classes: int, values: int, censored: bool = False) -> None:
        super().__init__()
        self.parts = classes, values, values * censored
        self.network = build(sum(self.parts))
        self.register_buffer("trend", torch.zeros(2 if classes else 3, values))
        self.register_buffer("cut_off_logits", torch.zeros(values * censored))
        self.register_buffer("tilt", torch.zeros(classes), persistent=False)

    @classmethod
    def restore(cls, build: Callable[[int], Network], weights: Arrays) -> Self:
        """For prediction, in double precision, where rounding noise stays far below the digits shown."""
        try:
            with torch.random.fork_rng(devices=[]):
                predictor = cls(build, int(weights["classes"]), weights["trend"].shape[1], "censored" in weights)
            names = weights.keys() - {"classes", "censored"}
            absent_before_format_3 = {"cut_off_logits": predictor.cut_off_logits}
            predictor.load_state_dict(absent_before_format_3 | {name: torch.tensor(weights[name]) for name in names})
        except (KeyError, IndexError, TypeError, RuntimeError):
            raise TspselError(MISFIT) from None
        return predictor.double().eval()

    def weights(self) -> Arrays:
        state = {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}
        return state | {"classes": np.array(self.parts[0])} | ({"censored": np.array(True)} if self.parts[2] else {})

    def fit_baseline(self, inputs: Sequence[Arrays], targets: Outputs) -> None:
        """Sets what the network's outputs are corrections to, so that it starts near the training set's means."""
        if targets.cut_off is not None:
            shares = (targets.cut_off.sum(axis=0) + 0.1) / (len(inputs) + 0.2)
            self.cut_off_logits.copy_(torch.from_numpy(shares).logit())
        sizes, values = [self.network.size(example) for example in inputs], targets.values
        if not self.parts[0]:
            values = values / [[example["scale"]] for example in inputs]
        trend = fit_trend(sizes, values)
        spread = np.log(values / trend_at(trend, sizes)).std(axis=0) + 1e-3
        self.trend.copy_(torch.from_numpy(np.vstack([trend, spread])[: len(self.trend)]))

    def forward(self, examples: Sequence[Arrays]) -> tuple[Tensor, Tensor, Tensor]:
        """Class logits, log values, and the logits of being cut off."""
        logits, log_values, cut_logits = self.network(examples).split(self.parts, dim=1)
        if not self.parts[0]:
            scales = logits.new_tensor([[float(example["scale"])] for example in examples])
            log_values = log_values * self.trend[2] + scales.log()
        if self.parts[1]:
            log_sizes = logits.new_tensor([[self.network.size(example)] for example in examples]).log()
            log_values = log_values + (self.trend[0] + self.trend[1] * log_sizes)
        return logits, log_values, cut_logits + self.cut_off_logits

    def loss(self, examples: Sequence[Arrays], targets: Outputs) -> Tensor:
        """Summed over the examples.

        Values use the gamma deviance, which is least at the mean. An error on logs would aim at the
        typical run, and overlook the rare slow ones that decide which solver is best.
        """
        logits, log_values, cut_logits = self(examples)
        loss = -(logits.new_tensor(targets.classes) * (logits + self.tilt).log_softmax(dim=1)).sum()
        if targets.values.size:
            excess = (logits.new_tensor(np.log(targets.values)) - log_values).clamp(max=30)
            misfit = (excess.expm1() - excess) / (1 if self.parts[0] else self.trend[2].square())
            if targets.cut_off is not None:
                shares = logits.new_tensor(targets.cut_off)
                misfit = misfit + nn.functional.binary_cross_entropy_with_logits(cut_logits, shares, reduction="none")
            loss = loss + misfit.sum() / misfit.shape[1]
        return loss

    def chunks(self, inputs: Sequence[Arrays], rows: Sequence[int]) -> Iterator[list[int]]:
        """Splits rows into runs that are quickest to process together."""
        room = _CACHED_NODES if self.trend.is_cpu else 100 * _CACHED_NODES
        chunk: list[int] = []
        nodes = 0
        for row in rows:
            chunk.append(row)
            nodes += self.network.bulk(inputs[row])
            if nodes >= room:
                yield chunk
                chunk, nodes = [], 0
        if chunk:
            yield chunk

    def _batches(self, inputs: Sequence[Arrays]) -> Iterator[list[Arrays]]:
        return ([inputs[row] for row in chunk] for chunk in self.chunks(inputs, range(len(inputs))))

    @torch.no_grad()
    def predict(self, inputs: Sequence[Arrays]) -> Outputs:
        parts = zip(*map(self, self._batches(inputs)), strict=True)
        logits, log_values, cut_logits = (torch.cat(part).cpu() for part in parts)
        cut_off = cut_logits.sigmoid().numpy() if self.parts[2] else None
        return Outputs(logits.softmax(dim=1).numpy(), log_values.exp().numpy(), cut_off)

    @torch.no_grad()
    def embed(self, inputs: Sequence[Arrays]) -> np.ndarray:
        return torch.cat([self.network.embed(batch) for batch in self._batches(inputs)]).cpu().numpy()
