"""Finds the trained model that is to answer for an instance."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tspsel.errors import TspselError
from tspsel.models import Model, Outputs
from tspsel.models.contract import MISFIT
from tspsel.problems import Problem
from tspsel.running.machines import machine, pace
from tspsel.solvers import Solver
from tspsel.study.targets import Codec, habit
from tspsel.workspace.shelf import Shelf, Trained, load_model, shipped_models

_FAMILIAR = 1.25
"""How far outside its training sizes a model is trusted without a word."""


class NoModelError(TspselError):
    """No model was named, and none of those at hand can take the instance."""


@dataclass(frozen=True)
class Advice:
    trained: Trained
    outputs: Outputs
    notes: tuple[str, ...]
    familiar: bool
    """Whether the instance is like those that the model learned from."""

    @property
    def model(self) -> str:
        return self.trained.name

    @property
    def codec(self) -> Codec:
        return Codec.of(self.trained.card)

    @property
    def slowness(self) -> float:
        """How many times as long this machine takes as the one that made the model's runs."""
        card = self.trained.card
        return pace() / card.pace if card.pace and card.machine != machine() else 1.0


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
        self._refusal = TspselError if model else NoModelError

    def ask(self, problem: Problem) -> Advice:
        trained, model = self.model_for(problem)
        example = model.input_of(problem)
        try:
            outputs = model.predict(trained.weights, [example])
        except (KeyError, IndexError, ValueError):
            raise TspselError(f"{trained.path}: {MISFIT}") from None
        novelty = _novelty(trained, problem, outputs)
        return Advice(trained, outputs, (*_doubts(trained), *filter(None, [novelty])), familiar=not novelty)

    def model_for(self, problem: Problem) -> tuple[Trained, Model]:
        refusals = []
        for trained in self.models:
            try:
                return trained, _able(trained, problem)
            except TspselError as refusal:
                refusals.append(f"the model {trained.name} cannot take it: {refusal}")
        reason = refusals[0] if refusals else "there is no model"
        raise self._refusal(f"{reason.rstrip('.')}. Train one that can, or use `tspsel solve --solver`.")


def _doubts(trained: Trained) -> Iterator[str]:
    card = trained.card
    if not card.beats_baseline:
        yield f"on held-out instances, {trained.name} did no better than {habit(card.task, card.held_out['sbs'])}."
    for spec, version in card.solver_versions.items():
        if (solver := Solver.find(spec)) and solver.version != version:
            yield (
                f"{trained.name} learned from version {version} of {spec}, and this is {solver.version}, "
                "so its advice may be out of date. Label and train again."
            )


def _novelty(trained: Trained, problem: Problem, outputs: Outputs) -> str | None:
    card = trained.card
    smallest, largest = trained.planner.get(f"{problem.kind}.sizes", np.array([card.smallest, card.largest]))[[0, -1]]
    if not smallest / _FAMILIAR <= problem.size <= largest * _FAMILIAR:
        parts = "operations" if problem.kind == "jssp" else "cities"
        return (
            f"a size of {problem.size:,} {parts} is unlike the training data of {trained.name} "
            f"({smallest:,.0f} to {largest:,.0f})."
        )
    if outputs.strange is not None and outputs.strange[0]:
        return f"the metric or layout of these cities is unlike the training data of {trained.name}."
    return None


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
