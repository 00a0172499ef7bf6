"""The base class of networks, and the step from their raw outputs to probabilities, values and a loss."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from tspsel.errors import TspselError
from tspsel.models.contract import WEIGHTS_MISMATCH, Arrays, Outputs
from tspsel.models.trend import fit_trend, trend_at

_CACHED_NODES = 4000
"""On a CPU, about this many nodes' activations stay in cache between the forward and the backward pass."""


def small_head(inputs: int, width: int, outputs: int, dropout: float = 0.0) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, outputs))


class Network(nn.Module, ABC):
    """A torch module that maps a list of inputs, as `Model.encode` returns them, to a row of outputs for each.

    A subclass sets `head` in its `__init__`, and defines `size` and `embed`. It need not know what the outputs mean.
    """

    head: nn.Module
    """Maps the rows of `embed` to the number of outputs that `NeuralModel.network` was asked for."""

    @abstractmethod
    def size(self, example: Arrays) -> int:
        """The number of cities or operations in an input."""

    def memory_in_nodes(self, example: Arrays) -> int:
        """The memory that an input needs, as a number of graph nodes. It decides how batches are split into chunks."""
        return self.size(example)

    @abstractmethod
    def embed(self, examples: Sequence[Arrays]) -> Tensor:
        """A row for each example, which must not depend on the other examples outside of training.

        Convert the arrays to the device and the dtype of the parameters, since predictions use double precision.
        """

    def forward(self, examples: Sequence[Arrays]) -> Tensor:
        return self.head(self.embed(examples))


class Predictor(nn.Module):
    """Reads a network's outputs as class logits, corrections to a power law in the size, and censoring logits."""

    trend: Tensor
    """The result of `fit_trend`. In the cost task, which has no classes, values are in units of each input's `scale`.
    Costs lie very close to their trend, so a third row holds their spread, which is the unit of the corrections."""
    cut_off_logits: Tensor
    """The logits of the shares of censored runs in the training set. The network learns corrections to them."""
    logit_adjustment: Tensor
    """The bias that oversampling would put on the logits. The loss adds it, so that the network does not learn it."""

    def __init__(self, build: Callable[[int], Network], classes: int, values: int, censored: bool = False) -> None:
        super().__init__()
        self.class_count, self.value_count, self.censored_count = classes, values, values if censored else 0
        self.network = build(classes + values + self.censored_count)
        self.register_buffer("trend", torch.zeros(2 if classes else 3, values))
        self.register_buffer("cut_off_logits", torch.zeros(self.censored_count))
        self.register_buffer("logit_adjustment", torch.zeros(classes), persistent=False)

    @classmethod
    def restore(cls, build: Callable[[int], Network], weights: Arrays) -> Self:
        """Loads weights for prediction. Double precision keeps rounding noise far below the digits that users see."""
        try:
            with torch.random.fork_rng(devices=[]):
                predictor = cls(build, int(weights["classes"]), weights["trend"].shape[1], "censored" in weights)
            names = weights.keys() - {"classes", "censored"}
            absent_before_format_3 = {"cut_off_logits": predictor.cut_off_logits}
            predictor.load_state_dict(absent_before_format_3 | {name: torch.tensor(weights[name]) for name in names})
        except (KeyError, IndexError, TypeError, RuntimeError):
            raise TspselError(WEIGHTS_MISMATCH) from None
        return predictor.double().eval()

    def weights(self) -> Arrays:
        state = {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}
        state["classes"] = np.array(self.class_count)
        return state | {"censored": np.array(True)} if self.censored_count else state

    def fit_baseline(self, inputs: Sequence[Arrays], targets: Outputs) -> None:
        """Fits the baselines that the outputs correct, so that predictions start near the training set's means."""
        if targets.cut_off is not None:
            shares = (targets.cut_off.sum(axis=0) + 0.1) / (len(inputs) + 0.2)
            self.cut_off_logits.copy_(torch.from_numpy(shares).logit())
        sizes, values = [self.network.size(example) for example in inputs], targets.values
        if not self.class_count:
            values = values / [[example["scale"]] for example in inputs]
        trend = fit_trend(sizes, values)
        spread = np.log(values / trend_at(trend, sizes)).std(axis=0) + 1e-3
        self.trend.copy_(torch.from_numpy(np.vstack([trend, spread])[: len(self.trend)]))

    def forward(self, examples: Sequence[Arrays]) -> tuple[Tensor, Tensor, Tensor]:
        """Class logits, log values, and the logits of a run being censored."""
        widths = self.class_count, self.value_count, self.censored_count
        logits, log_values, censored_logits = self.network(examples).split(widths, dim=1)
        if not self.class_count:
            scales = logits.new_tensor([[float(example["scale"])] for example in examples])
            log_values = log_values * self.trend[2] + scales.log()
        if self.value_count:
            log_sizes = logits.new_tensor([[self.network.size(example)] for example in examples]).log()
            log_values = log_values + (self.trend[0] + self.trend[1] * log_sizes)
        return logits, log_values, censored_logits + self.cut_off_logits

    def loss(self, examples: Sequence[Arrays], targets: Outputs) -> Tensor:
        """The loss, summed over the examples.

        Values use the gamma deviance, which the mean minimises. A squared error on logs would aim at the
        typical run, and overlook the rare slow runs that decide which solver is best.
        """
        logits, log_values, censored_logits = self(examples)
        loss = -(logits.new_tensor(targets.classes) * (logits + self.logit_adjustment).log_softmax(dim=1)).sum()
        if targets.values.size:
            excess = (logits.new_tensor(np.log(targets.values)) - log_values).clamp(max=30)
            errors = (excess.expm1() - excess) / (1 if self.class_count else self.trend[2].square())
            if targets.cut_off is not None:
                shares = logits.new_tensor(targets.cut_off)
                errors = errors + binary_cross_entropy_with_logits(censored_logits, shares, reduction="none")
            loss = loss + errors.sum() / errors.shape[1]
        return loss

    def chunks(self, inputs: Sequence[Arrays], rows: Sequence[int]) -> Iterator[list[int]]:
        """Splits the rows into consecutive chunks of the size that is quickest to process at once."""
        room = _CACHED_NODES if self.trend.is_cpu else 100 * _CACHED_NODES
        chunk: list[int] = []
        nodes = 0
        for row in rows:
            chunk.append(row)
            nodes += self.network.memory_in_nodes(inputs[row])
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
        logits, log_values, censored_logits = (torch.cat(part).cpu() for part in parts)
        censored = censored_logits.sigmoid().numpy() if self.censored_count else None
        return Outputs(logits.softmax(dim=1).numpy(), log_values.exp().numpy(), censored)

    @torch.no_grad()
    def embed(self, inputs: Sequence[Arrays]) -> np.ndarray:
        return torch.cat([self.network.embed(batch) for batch in self._batches(inputs)]).cpu().numpy()
