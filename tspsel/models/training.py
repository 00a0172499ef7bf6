"""The training loop of every network."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch

from tspsel.errors import TspselError
from tspsel.models.contract import Arrays, Outputs, Training
from tspsel.models.network import Network, Predictor

_MAX_EPOCHS = 150
_PATIENCE = 40
_EPOCHS_WITHOUT_VALIDATION = 40
"""Used when there are too few examples for early stopping. With more epochs, a network overfits such a set."""


@dataclass(frozen=True)
class FitConfig:
    """What the loop needs to know of a `NeuralModel`."""

    rate: float
    cosine_decay: bool
    batch: int
    threaded: bool
    holds_back: bool


def fit(
    build: Callable[[int], Network], config: FitConfig, inputs: Sequence[Arrays], targets: Outputs, training: Training
) -> Arrays:
    """Returns the weights of the epoch with the least validation loss, or of the last if nothing is held back."""
    device = _usable_device(training.device)
    held_back = training.validation & config.holds_back
    validation, rows = np.flatnonzero(held_back).tolist(), np.flatnonzero(~held_back)
    rng = np.random.default_rng(training.seed)
    with _isolated(training.seed, training.jobs if config.threaded else 1, device):
        shape = targets.classes.shape[1], targets.values.shape[1], targets.cut_off is not None
        predictor = Predictor(build, *shape).to(device)
        predictor.fit_baseline(inputs, targets)
        counts = np.maximum(targets.classes[rows].sum(axis=0), 1)
        adjustment = torch.from_numpy(np.log(counts.max(initial=1) / counts) * training.oversample)
        optimiser = torch.optim.Adam(predictor.parameters(), lr=config.rate, fused=True)
        state = _State(predictor, optimiser, rng, device, predictor.weights())
        epochs = training.epochs or (_MAX_EPOCHS if config.holds_back else _EPOCHS_WITHOUT_VALIDATION)
        if training.checkpoint and (saved := training.checkpoint.load()):
            state.restore(saved)
        for _ in range(state.epoch):
            training.on_epoch()
        stops_early = config.holds_back and not training.epochs
        while state.epoch < epochs and not (stops_early and state.epoch > state.best_epoch + _PATIENCE):
            if config.cosine_decay:
                optimiser.param_groups[0]["lr"] = config.rate * (1 + np.cos(np.pi * state.epoch / epochs)) / 2
            predictor.logit_adjustment.copy_(adjustment)
            train_epoch(predictor, optimiser, inputs, targets, training.draw(rows, targets, rng).tolist(), config.batch)
            predictor.logit_adjustment.zero_()
            training.on_epoch()
            state.end_epoch(_validation_loss(predictor, inputs, targets, validation))
            if training.checkpoint:
                training.checkpoint.save(state.as_arrays)
    if not np.isfinite(state.best_loss) or not all(np.isfinite(array).all() for array in state.best.values()):
        raise TspselError("training diverged. Lower the model's learning rate, as in `NAME:rate=0.0005`.")
    return state.best


@dataclass
class _State:
    """Everything that training needs to resume as if it had never stopped."""

    predictor: Predictor
    optimiser: torch.optim.Optimizer
    rng: np.random.Generator
    device: torch.device
    best: Arrays
    epoch: int = 0
    best_epoch: int = 0
    best_loss: float = np.inf

    def end_epoch(self, loss: float) -> None:
        if loss <= self.best_loss:
            self.best_loss, self.best_epoch, self.best = loss, self.epoch, self.predictor.weights()
        self.epoch += 1

    def as_arrays(self) -> Arrays:
        moments = self.optimiser.state_dict()["state"].items()
        tensors = {f"adam/{index}/{name}": tensor for index, state in moments for name, tensor in state.items()}
        tensors |= {f"now/{name}": tensor for name, tensor in self.predictor.state_dict().items()}
        tensors["chance"] = torch.get_rng_state()
        if self.device.type != "cpu":  # On a GPU, dropout uses the random generator of the device.
            tensors[f"chance/{self.device.type}"] = torch.get_device_module(self.device).get_rng_state(self.device)
        rest = json.dumps([self.epoch, self.best_epoch, self.best_loss, self.rng.bit_generator.state])
        arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        return arrays | {f"best/{name}": array for name, array in self.best.items()} | {"rest": np.array(rest)}

    def restore(self, saved: Arrays) -> None:
        def under(prefix: str) -> Arrays:
            return {name.removeprefix(prefix): array for name, array in saved.items() if name.startswith(prefix)}

        def tensors(prefix: str) -> dict[str, torch.Tensor]:
            return {name: torch.tensor(array) for name, array in under(prefix).items()}

        self.predictor.load_state_dict(tensors("now/"))
        moments = {index: tensors(f"adam/{index}/") for index in {int(name.split("/")[0]) for name in under("adam/")}}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        torch.set_rng_state(torch.tensor(saved["chance"]))
        if (state := tensors("chance/").get(self.device.type)) is not None:
            torch.get_device_module(self.device).set_rng_state(state, self.device)
        self.epoch, self.best_epoch, self.best_loss, self.rng.bit_generator.state = json.loads(str(saved["rest"]))
        self.best = under("best/")


def train_epoch(
    predictor: Predictor,
    optimiser: torch.optim.Optimizer,
    inputs: Sequence[Arrays],
    targets: Outputs,
    rows: list[int],
    batch: int,
) -> None:
    predictor.train()
    for start in range(0, len(rows), batch):
        members = rows[start : start + batch]
        optimiser.zero_grad()
        for chunk in predictor.chunks(inputs, members):
            (predictor.loss([inputs[row] for row in chunk], targets[chunk]) / len(members)).backward()
        optimiser.step()


@torch.no_grad()
def _validation_loss(predictor: Predictor, inputs: Sequence[Arrays], targets: Outputs, rows: list[int]) -> float:
    predictor.eval()
    chunks = predictor.chunks(inputs, rows)
    return sum(float(predictor.loss([inputs[row] for row in chunk], targets[chunk])) for chunk in chunks)


@contextmanager
def _isolated(seed: int, jobs: int, device: torch.device) -> Iterator[None]:
    """Seeds torch and limits its threads, and restores the caller's settings afterwards."""
    # Once a large block has been freed, glibc reuses smaller blocks instead of mapping new pages at every step.
    np.empty(30 << 20, np.uint8)
    threads = torch.get_num_threads()
    torch.set_num_threads(jobs)
    try:
        with torch.random.fork_rng([] if device.type == "cpu" else [device], device_type=device.type):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def _usable_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.ones(1, device=device).item()
    except Exception as error:  # Each back end fails in a different way.
        reason = str(error).partition("\n")[0].partition(". ")[0]
        raise TspselError(f"the device {name!r} cannot be used here ({reason}). Use the device 'cpu'.") from None
    return device
