"""Finds the trained model that should answer for an instance, and asks it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tspsel.arguments import PathLike
from tspsel.errors import TspselError
from tspsel.formats.feature_tables import Features
from tspsel.models import Arrays, Model, Outputs
from tspsel.models.contract import WEIGHTS_MISMATCH
from tspsel.portfolio.planner import Planner
from tspsel.problems import UNKNOWN_KIND, Problem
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
    plugin: Model
    encoder: TargetEncoder
    calibration: Calibration
    kind: str
    size: int
    """The instance's, or 1 if the model does not see the instance."""
    example: Arrays | None
    """The model's input, or None if the model was not run."""
    outputs: Outputs
    """After calibration."""
    notes: tuple[str, ...]

    @property
    def slowness(self) -> float:
        return slowness_of(self.model)


def slowness_of(trained: TrainedModel) -> float:
    """How many times as long this machine takes as the one that made the model's training runs."""
    card = trained.card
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
            check_task(found[0], task)
        self.task, self.models = task, [trained for trained in found if trained.card.task == task.name]
        self._is_named = bool(model)

    def ask(self, problem: Problem | None, features: Features | None = None) -> ModelAnswer:
        """A model may need the instance, its imported features, or both."""
        trained, model = self.model_for(problem, features)
        seen = problem if model.takes_instances else None
        kind, size = (seen.kind, seen.size) if seen else (UNKNOWN_KIND, 1)
        with trusting(trained):
            encoder, calibration = self.task.stored_encoder(trained.card), Calibration.of(trained.card)
            needed = encoder.gives_bounds or not calibration.is_baseline
        example = (model.input_of(seen) if seen else model.blank_input()) if needed else None
        if example is not None and model.takes_features:
            example = model.with_features(example, (features or Features({})).row(trained.card.features))
        with trusting(trained):
            raw = None if example is None else model.predict(trained.weights, [example])
            outputs = calibration.apply(encoder, raw, [size])
        notes = *fallback_notes(trained), *version_notes(trained), *_distribution_notes(trained, seen, outputs)
        return ModelAnswer(trained, model, encoder, calibration, kind, size, example, outputs, notes)

    def model_for(self, problem: Problem | None, features: Features | None = None) -> tuple[TrainedModel, Model]:
        refusals = []
        for trained in self.models:
            try:
                model = plugin_of(trained)
                if features and not model.takes_features:
                    raise TspselError("it learned from no imported features")
                if problem and not (model.takes_instances or features or self._is_named):
                    raise TspselError("it learned from no instance files")
                _check_features(trained, features)
                _check_problem(trained, model, problem)
                return trained, model
            except TspselError as refusal:
                refusals.append(f"the model {trained.name} cannot take it: {refusal}")
        if not (problem or features or self._is_named):
            raise TspselError(f"name an instance's file, or give its imported features with {option('features')}.")
        reason = (refusals[0] if refusals else "there is no model").rstrip(".")
        advice = f" Train one that can, or use {command('solve', solver=...)}." if problem and not features else ""
        raise (TspselError if self._is_named else NoModelError)(f"{reason}.{advice}")


def check_task(trained: TrainedModel, task: Task) -> None:
    if trained.card.task != task.name:
        raise TspselError(
            f"{trained.name} was trained for {option('task', trained.card.task)}, and this is {task.name}."
        )


@contextmanager
def trusting(trained: TrainedModel) -> Iterator[None]:
    """Blames the model's file for the errors that come from using it."""
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError):
        raise TspselError(f"{trained.path}: {WEIGHTS_MISMATCH}") from None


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


def version_notes(trained: TrainedModel) -> Iterator[str]:
    for spec, version in trained.card.solver_versions.items():
        if (solver := Solver.find(spec)) and solver.version != version:
            yield (
                f"{trained.name} learned from version {version} of {spec}, and this is {solver.version}, "
                "so its advice may be out of date. Label and train again."
            )


def _distribution_notes(trained: TrainedModel, problem: Problem | None, outputs: Outputs) -> Iterator[str]:
    if problem is None:
        return
    card = trained.card
    smallest, largest = Planner(card.solvers, trained.planner).sizes(problem.kind) or (card.smallest, card.largest)
    if not is_within(problem.size, smallest, largest):
        yield (
            f"a size of {problem.size:,} {problem.parts} is unlike the training data of {trained.name} "
            f"({smallest:,.0f} to {largest:,.0f})."
        )
    elif outputs.strange is not None and outputs.strange[0]:
        yield f"the metric or layout of these cities is unlike the training data of {trained.name}."


def plugin_of(trained: TrainedModel) -> Model:
    card = trained.card
    model = Model.load(card.model).for_task(card.task)
    if model.version != card.version:
        raise TspselError(f"it was trained with version {card.version} of {model.name}, and this is {model.version}")
    return model


def _check_features(trained: TrainedModel, features: Features | None) -> None:
    """A value may be missing, but a whole column that is absent is more likely the wrong table."""
    if trained.card.features and not features:
        raise TspselError(f"it needs the instance's imported features, which {command('select', features=...)} takes")
    if absent := [name for name in trained.card.features if features and name not in features.values]:
        more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
        raise TspselError(
            f"it needs the features {', '.join(absent[:5])}{more}. Letter case counts, and values may be blank"
        )


def _check_problem(trained: TrainedModel, model: Model, problem: Problem | None) -> None:
    if not model.takes_instances:
        return
    if problem is None:
        raise TspselError("it needs the instance's file")
    if reason := model.refusal(problem):
        raise TspselError(reason if trained.name == model.name else f"{model.name}: {reason}")
    if problem.kind not in trained.card.kinds:
        raise TspselError(f"it learned from {' and '.join(trained.card.kinds)} instances, and this is {problem.kind}")
