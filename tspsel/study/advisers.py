"""Finds the trained model that is to answer for an instance."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tspsel.errors import TspselError
from tspsel.models import Model, Outputs
from tspsel.models.contract import MISFIT
from tspsel.problems import Tsp
from tspsel.study.targets import Codec
from tspsel.workspace.shelf import Shelf, Trained

_FAMILIAR = 1.25
"""How far outside its training sizes a model is trusted without a word."""


@dataclass(frozen=True)
class Advice:
    model: str
    codec: Codec
    outputs: Outputs
    notes: tuple[str, ...]


class Advisers:
    """The named model, or else the workspace's latest one for the task that can take the instance."""

    def __init__(self, task: str, workspace: Path, model: str | Path | None = None) -> None:
        shelf = Shelf(workspace)
        found = [shelf.find(model)] if model else shelf.newest_first()
        self.models = [trained for trained in found if trained.card.task == task]
        if model and not self.models:
            raise TspselError(f"{found[0].name} was trained for --task {found[0].card.task}, and this is {task}.")
        if not self.models:
            raise TspselError(
                f"there is no trained model for --task {task} in {workspace}. Make one with `tspsel generate`, "
                f"`tspsel label --solvers eax,lkh` and `tspsel train --task {task}`, or name a file with --model."
            )

    def ask(self, problem: Tsp) -> Advice:
        trained, model = self._model_for(problem)
        example = model.encode(problem)
        try:
            outputs = model.predict(trained.weights, [example])
        except (KeyError, IndexError, ValueError):
            raise TspselError(f"{trained.path}: {MISFIT}") from None
        return Advice(trained.name, Codec.of(trained.card), outputs, tuple(_doubts(trained, problem)))

    def _model_for(self, problem: Tsp) -> tuple[Trained, Model]:
        refusals = []
        for trained in self.models:
            try:
                return trained, _able(trained, problem)
            except TspselError as refusal:
                refusals.append(f"the model {trained.name} cannot take it: {refusal}")
        raise TspselError(f"{refusals[0].rstrip('.')}. Train one that can, or use `tspsel solve --solver eax`.")


def _doubts(trained: Trained, problem: Tsp) -> Iterator[str]:
    card = trained.card
    if not card.beats_baseline:
        habit = f"{'running' if card.task == 'select' else 'saying'} {card.held_out['sbs']}"
        yield f"on held-out instances, {trained.name} did no better than always {habit}."
    if not card.smallest / _FAMILIAR <= problem.size <= card.largest * _FAMILIAR:
        yield (
            f"a size of {problem.size:,} cities is unlike the training data of {trained.name} "
            f"({card.smallest:,} to {card.largest:,})."
        )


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
