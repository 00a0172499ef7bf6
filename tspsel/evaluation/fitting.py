"""Fits a model, and collects predictions for training instances from fits that did not learn from them."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from tspsel.models import Arrays, Model, Outputs, Training
from tspsel.models.contract import Checkpoint
from tspsel.running.parallel import raise_if_cancelled
from tspsel.workspace.cache import Cached
from tspsel.workspace.inputs import Examples

_ENOUGH_TO_VALIDATE = 150
_VALIDATION = "validation/"


class Fitted(NamedTuple):
    weights: Arrays
    validated: np.ndarray
    """The rows of the training examples that have a prediction from a fit that did not learn from them."""
    predictions: Outputs | None
    """Those predictions, or None if there are no such rows."""

    def as_arrays(self) -> Arrays:
        parts = {"rows": self.validated} | (vars(self.predictions) if self.predictions else {})
        return self.weights | {_VALIDATION + name: part for name, part in parts.items() if part is not None}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        weights = {name: array for name, array in arrays.items() if not name.startswith(_VALIDATION)}
        parts = {name.removeprefix(_VALIDATION): arrays[name] for name in arrays.keys() - weights.keys()}
        return cls(weights, parts.pop("rows"), Outputs(**parts) if parts else None)


def fit(
    model: Model,
    examples: Sequence[Arrays],
    targets: Outputs,
    training: Training,
    folds: np.ndarray | None,
    checkpoint_of: Callable[[int], Checkpoint | None] = lambda _: None,
) -> Fitted:
    """Fits the model, and then fits it again without one fold at a time until enough examples have a prediction.

    No further fit is made if `folds` is None, or if the model itself holds back enough examples.
    """
    weights = model.fit(examples, targets, replace(training, checkpoint=checkpoint_of(0)))
    if folds is None:
        return Fitted(weights, np.empty(0, np.intp), None)
    unlearned = np.flatnonzero(training.validation & model.holds_back(training))
    # A cost model is only kept or dropped as a whole, which a few instances can decide.
    few_will_do = training.holds_back or not targets.classes.size
    if len(unlearned) >= (1 if few_will_do else _ENOUGH_TO_VALIDATE):
        return Fitted(weights, unlearned, model.predict(weights, _subset(examples, unlearned)))
    validated, predictions = np.empty(0, np.intp), []
    for fold in np.unique(folds).tolist():
        known, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        if len(validated) >= _ENOUGH_TO_VALIDATE or len(known) < 2:
            break
        inner = replace(training.subset(known), checkpoint=checkpoint_of(fold + 1))
        inner_weights = model.fit(_subset(examples, known), targets[known], inner)
        predictions.append(model.predict(inner_weights, _subset(examples, held)))
        validated = np.append(validated, held)
    return Fitted(weights, validated, Outputs.joined(predictions) if predictions else None)


def fit_for_cache(
    model: Model, examples: Sequence[Arrays], targets: Outputs, training: Training, folds: np.ndarray | None
) -> Cached:
    """What a worker runs for each fold of an evaluation."""
    began = time.process_time()
    fitted = fit(model, examples, targets, replace(training, on_epoch=raise_if_cancelled), folds)
    return Cached(fitted.as_arrays(), time.process_time() - began)


def _subset(examples: Sequence[Arrays], rows: np.ndarray) -> Sequence[Arrays]:
    if isinstance(examples, Examples):  # These stay on the disk until they are needed.
        return examples.subset(rows)
    return [examples[row] for row in rows.tolist()]
