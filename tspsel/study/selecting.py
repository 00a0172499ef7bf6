"""Asks a trained model which solver to run."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.models import Model
from tspsel.problems import Tsp
from tspsel.study.scores import expected_costs
from tspsel.workspace.shelf import Shelf, Trained

_FAMILIAR = 1.25
"""How far outside its training sizes a model is trusted without a word."""


@dataclass(frozen=True)
class Selection:
    instance: str
    model: str
    solver: str
    scores: dict[str, float]
    """Each solver's expected cost. The lowest is the pick."""
    unit: str
    """`seconds` (PAR10), `effort`, or `error`: the chance that another solver is better."""
    notes: tuple[str, ...]


class Selector:
    """Answers with the named model, or else with the workspace's latest one that can take the instance."""

    def __init__(self, workspace: Path, model: str | Path | None = None) -> None:
        shelf = Shelf(workspace)
        self.models = [
            found for found in ([shelf.find(model)] if model else shelf.newest_first()) if found.card.task == "select"
        ]
        if not self.models:
            raise TspselError(
                f"there is no trained selector in {workspace}. Make one with `tspsel generate`, "
                "`tspsel label --solvers eax,lkh` and `tspsel train --model mp-ge`, or name a file with --model."
            )

    def select(self, instance: Instance) -> Selection:
        problem = instance.tsp
        trained, model = self._model_for(problem)
        card = trained.card
        outputs = model.predict(trained.weights, [model.encode(problem)])
        scores = dict(
            zip(card.solvers, expected_costs(outputs, np.array(card.cost_by_winner))[0].tolist(), strict=True)
        )
        notes = []
        if not card.beats_baseline:
            notes.append(
                f"on held-out instances, {trained.name} did no better than always running {card.held_out['sbs']}."
            )
        if not card.smallest / _FAMILIAR <= problem.size <= card.largest * _FAMILIAR:
            notes.append(
                f"a size of {problem.size:,} cities is unlike the training data of {trained.name} "
                f"({card.smallest:,} to {card.largest:,})."
            )
        return Selection(
            instance.name, trained.name, min(scores, key=scores.__getitem__), scores, card.unit, tuple(notes)
        )

    def _model_for(self, problem: Tsp) -> tuple[Trained, Model]:
        refusals = []
        for trained in self.models:
            try:
                return trained, _able(trained, problem)
            except TspselError as refusal:
                refusals.append(f"the model {trained.name} cannot take it: {refusal}")
        raise TspselError(f"{refusals[0].rstrip('.')}. Train one that can, or use `tspsel solve --solver eax`.")


def _able(trained: Trained, problem: Tsp) -> Model:
    card = trained.card
    model = Model.load(card.model)
    if model.version != card.version:
        raise TspselError(f"it was trained with version {card.version} of {model.name}, and this is {model.version}")
    if reason := model.unsupported(problem):
        raise TspselError(reason if trained.name == model.name else f"{model.name}: {reason}")
    if problem.kind not in card.kinds:
        raise TspselError(f"it learned from {' and '.join(card.kinds)} instances, and this is {problem.kind}")
    return model
