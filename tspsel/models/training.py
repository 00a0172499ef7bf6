"""The training loop of every network."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch

from tspsel.errors import TspselError
from tspsel.models.contract import Arrays, Outputs, Training
from tspsel.models.network import Predictor
from tspsel.models.neural import NeuralModel

MOST_EPOCHS = 150
_PATIENCE = 40
_FEWEST_TO_VALIDATE = 4


def fit(model: NeuralModel, inputs: Sequence[Arrays], targets: Outputs, training: Training) -> Arrays:
    """Runs the epochs asked for on all examples, or else keeps the epoch that does best on the validation ones."""
    device = _usable_device(training.device)
    validating = training.holds_back or (training.epochs is None and training.validation.sum() >= _FEWEST_TO_VALIDATE)
    validation = np.flatnonzero(training.validation & validating).tolist()
    rows = np.flatnonzero(~(training.validation & validating))
    rng = np.random.default_rng(training.seed)
    with _isolated(training.seed, training.jobs if model.threaded else 1):
        shape = targets.classes.shape[1], targets.values.shape[1], targets.cut_off is not None
        predictor = Predictor(model.network, *shape).to(device)
        predictor.fit_trend(inputs, targets.values)
        counts = np.maximum(targets.classes[rows].sum(axis=0), 1)
        tilt = torch.from_numpy(np.log(counts.max(initial=1) / counts) * training.oversample)
        optimiser = torch.optim.Adam(predictor.parameters(), lr=model.rate, fused=True)
        least, best_epoch, weights = np.inf, 0, predictor.weights()
        epochs = training.epochs or MOST_EPOCHS
        for epoch in range(epochs):
            if model.decay == "cosine":
                optimiser.param_groups[0]["lr"] = model.rate * (1 + np.cos(np.pi * epoch / epochs)) / 2
            predictor.tilt.copy_(tilt)
            train_epoch(predictor, optimiser, inputs, targets, training.draw(rows, targets, rng).tolist(), model.batch)
            predictor.tilt.zero_()
            training.on_epoch()
            loss = _validation_loss(predictor, inputs, targets, validation)
            if loss <= least:
                least, best_epoch, weights = loss, epoch, predictor.weights()
            elif validating and not training.epochs and epoch >= best_epoch + _PATIENCE:
                break
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise TspselError("training diverged. Lower the learning rate, as in `--model NAME:rate=0.0005`.")
    return weights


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
def _isolated(seed: int, jobs: int) -> Iterator[None]:
    """Seeds torch and bounds its threads, and leaves the caller's settings as they were."""
    # Freeing one large block makes glibc keep smaller ones, rather than fault their pages in again at every step.
    np.empty(30 << 20, np.uint8)
    threads = torch.get_num_threads()
    torch.set_num_threads(jobs)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def _usable_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.ones(1, device=device).item()
    except Exception as error:  # Each back end has its own way to fail.
        reason = str(error).partition("\n")[0].partition(". ")[0]
        raise TspselError(f"--device {name} cannot be used here ({reason}). Use --device cpu.") from None
    return device
