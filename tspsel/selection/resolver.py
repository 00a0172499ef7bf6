"""Finds the trained model that should answer for an instance, and asks it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tspsel.arguments import PathLike
from tspsel.errors import TspselError
from tspsel.models import Model, Outputs
from tspsel.models.contract import WEIGHTS_MISMATCH
from tspsel.portfolio.planner import Planner
from tspsel.problems import Problem
from tspsel.running.machines import benchmark_seconds, machine
from tspsel.selection.baselines import beats_baseline
from tspsel.selection.calibration import Calibration
from tspsel.selection.deciding import is_within
from tspsel.selection.model_files import ModelStore, TrainedModel, load_model, shipped_models
from tspsel.selection.targets import TargetEncoder
from tspsel.selection.tasks import Task, task_named
from tspsel.solvers import Solver
from tspsel.wording import command, option


class NoModelError(TspselError):
    """No model was named, and none of those at hand can take the instance."""


@dataclass(frozen=True)
class ModelAnswer:
    model: TrainedModel
    encoder: TargetEncoder
    calibration: Calibration
    outputs: Outputs
    """After calibration."""
    notes: tuple[str, ...]

    @property
    def slowness(self) -> float:
        """How many times as long this machine takes as the one that made the model's training runs."""
        card = self.model.card
        return benchmark_seconds() / card.pace if card.pace and card.machine != machine() else 1.0


class ModelResolver:
    """Uses the named model. Without a name, it uses the workspace's latest model that can, or else the shipped one."""

    def __init__(self, task: Task, workspace: Path | None, model: PathLike | None = None) -> None:
        shipped, store = shipped_models(task.name), ModelStore(workspace) if workspace else None
        if not model:
            found = (store.newest_first() if store else []) + shipped
        else:
            found = [trained for trained in shipped if trained.name == model]
            found = found or [store.find(model) if store else load_model(Path(model))]
        self.task, self.models = task, [trained for trained in found if trained.card.task == task.name]
        if model and not self.models:
            trained_for = option("task", found[0].card.task)
            raise TspselError(f"{found[0].name} was trained for {trained_for}, and this is {task.name}.")
        self._refusal = TspselError if model else NoModelError

    def ask(self, problem: Problem) -> ModelAnswer:
        trained, model = self.model_for(problem)
        try:
            encoder, calibration = self.task.stored_encoder(trained.card), Calibration.of(trained.card)
            needed = encoder.gives_bounds or not calibration.is_baseline
        except (KeyError, TypeError, ValueError):
            raise TspselError(f"{trained.path}: {WEIGHTS_MISMATCH}") from None
        examples = [model.input_of(problem)] if needed else []
        try:
            raw = model.predict(trained.weights, examples) if needed else None
            outputs = calibration.apply(encoder, raw, [problem.size])
        except (KeyError, IndexError, ValueError):
            raise TspselError(f"{trained.path}: {WEIGHTS_MISMATCH}") from None
        notes = *fallback_notes(trained), *_version_notes(trained), *_distribution_notes(trained, problem, outputs)
        return ModelAnswer(trained, encoder, calibration, outputs, notes)

    def model_for(self, problem: Problem) -> tuple[TrainedModel, Model]:
        refusals = []
        for trained in self.models:
            try:
                return trained, _plugin_for(trained, problem)
            except TspselError as refusal:
                refusals.append(f"the model {trained.name} cannot take it: {refusal}")
        reason = refusals[0] if refusals else "there is no model"
        raise self._refusal(f"{reason.rstrip('.')}. Train one that can, or use {command('solve', solver=...)}.")


def fallback_notes(trained: TrainedModel) -> Iterator[str]:
    """A sentence for each answer that is the baseline's, because the model did no better on held-out instances."""
    scores, baselines = trained.card.held_out, {}
    if "par10" in scores:
        best = scores["sbs"]
        baselines["pick_par10"] = "pick", f"always running {best}", f"so it picks {best} for reaching the optimum"
        if trained.planner:
            baselines["par10"] = "plan", "the best plan with no model", "so it gives that plan"
    elif "accuracy" in scores:
        always = f"always {task_named(trained.card.task).verb} {scores['sbs']}"
        baselines["accuracy"] = "answer", always, "so it gives the training set's own rates and means"
    if "mse" in scores:
        baselines["mse"] = "estimate", "guessing from the size", "so it gives that guess"
    for metric, (answer, baseline, outcome) in baselines.items():
        if not beats_baseline(scores, metric):
            yield f"on held-out instances, the {answer} of {trained.name} did no better than {baseline}, {outcome}."


def _version_notes(trained: TrainedModel) -> Iterator[str]:
    for spec, version in trained.card.solver_versions.items():
        if (solver := Solver.find(spec)) and solver.version != version:
            yield (
                f"{trained.name} learned from version {version} of {spec}, and this is {solver.version}, "
                "so its advice may be out of date. Label and train again."
            )


def _distribution_notes(trained: TrainedModel, problem: Problem, outputs: Outputs) -> Iterator[str]:
    card = trained.card
    smallest, largest = Planner(card.solvers, trained.planner).sizes(problem.kind) or (card.smallest, card.largest)
    if not is_within(problem.size, smallest, largest):
        yield (
            f"a size of {problem.size:,} {problem.parts} is unlike the training data of {trained.name} "
            f"({smallest:,.0f} to {largest:,.0f})."
        )
    elif outputs.strange is not None and outputs.strange[0]:
        yield f"the metric or layout of these cities is unlike the training data of {trained.name}."


def _plugin_for(trained: TrainedModel, problem: Problem) -> Model:
    """The plugin behind a trained model. It raises an error if the model cannot take this problem."""
    card = trained.card
    model = Model.load(card.model).for_task(card.task)
    if model.version != card.version:
        raise TspselError(f"it was trained with version {card.version} of {model.name}, and this is {model.version}")
    if reason := model.refusal(problem):
        raise TspselError(reason if trained.name == model.name else f"{model.name}: {reason}")
    if problem.kind not in card.kinds:
        raise TspselError(f"it learned from {' and '.join(card.kinds)} instances, and this is {problem.kind}")
    return model
