"""Finds the trained model that is to answer for an instance."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tspsel.errors import TspselError
from tspsel.models import Model, Outputs
from tspsel.models.contract import MISFIT
from tspsel.problems import Problem
from tspsel.study.scores import habit
from tspsel.study.targets import Codec
from tspsel.workspace.shelf import Shelf, Trained, load_model, shipped_models

_FAMILIAR = 1.25
"""How far outside its training sizes a model is trusted without a word."""


@dataclass(frozen=True)
class Advice:
    model: str
    codec: Codec
    outputs: Outputs
    notes: tuple[str, ...]


class Advisers:
    """The named model, or else the workspace's latest one for the task that can take the instance, or a shipped one."""

    def __init__(self, task: str, workspace: Path | None, model: str | Path | None = None) -> None:
        shipped, own = shipped_models(task), Shelf(workspace) if workspace else None
        if not model:
            found = (own.newest_first() if own else []) + shipped
        else:
            found = [trained for trained in shipped if trained.name == model]
            found = found or [own.find(model) if own else load_model(Path(model))]
        self.models = [trained for trained in found if trained.card.task == task]
        if model and not self.models:
            raise TspselError(f"{found[0].name} was trained for --task {found[0].card.task}, and this is {task}.")
        if not self.models:
            raise TspselError(
                f"there is no trained model for --task {task} in {workspace}. Make one with `tspsel generate`, "
                f"`tspsel label --solvers eax,lkh` and `tspsel train --task {task}`, or name a file with --model."
            )

    def ask(self, problem: Problem) -> Advice:
        trained, model = self.model_for(problem)
        example = model.input_of(problem)
        try:
            outputs = model.predict(trained.weights, [example])
        except (KeyError, IndexError, ValueError):
            raise TspselError(f"{trained.path}: {MISFIT}") from None
        return Advice(trained.name, Codec.of(trained.card), outputs, tuple(_doubts(trained, problem)))

    def model_for(self, problem: Problem) -> tuple[Trained, Model]:
        refusals = []
        for trained in self.models:
            try:
                return trained, _able(trained, problem)
            except TspselError as refusal:
                refusals.append(f"the model {trained.name} cannot take it: {refusal}")
        raise TspselError(f"{refusals[0].rstrip('.')}. Train one that can, or use `tspsel solve`.")


def _doubts(trained: Trained, problem: Problem) -> Iterator[str]:
    card = trained.card
    if not card.beats_baseline:
        yield f"on held-out instances, {trained.name} did no better than {habit(card.task, card.held_out['sbs'])}."
    if not card.smallest / _FAMILIAR <= problem.size <= card.largest * _FAMILIAR:
        parts = "operations" if problem.kind == "jssp" else "cities"
        yield (
            f"a size of {problem.size:,} {parts} is unlike the training data of {trained.name} "
            f"({card.smallest:,} to {card.largest:,})."
        )


def _able(trained: Trained, problem: Problem) -> Model:
    card = trained.card
    model = Model.load(card.model).for_task(card.task)
    if model.version != card.version:
        raise TspselError(f"it was trained with version {card.version} of {model.name}, and this is {model.version}")
    if reason := model.refusal(problem):
        raise TspselError(reason if trained.name == model.name else f"{model.name}: {reason}")
    if problem.kind not in card.kinds:
        raise TspselError(f"it learned from {' and '.join(card.kinds)} instances, and this is {problem.kind}")
    return model
