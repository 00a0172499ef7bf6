"""Finds the trained model that is to answer for an instance."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tspsel.errors import TspselError
from tspsel.models import Model, Outputs
from tspsel.models.contract import MISFIT
from tspsel.problems import Problem
from tspsel.running.machines import benchmark_seconds, machine
from tspsel.solvers import Solver
from tspsel.study.calibration import Calibration
from tspsel.study.deciding import is_within
from tspsel.study.planner import Planner
from tspsel.study.significance import beats_baseline
from tspsel.study.targets import Codec
from tspsel.workspace.shelf import Shelf, Trained, load_model, shipped_models


class NoModelError(TspselError):
    """No model was named, and none of those at hand can take the instance."""


@dataclass(frozen=True)
class Advice:
    trained: Trained
    calibration: Calibration
    outputs: Outputs
    """After calibration."""
    notes: tuple[str, ...]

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
        return benchmark_seconds() / card.pace if card.pace and card.machine != machine() else 1.0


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
        card = trained.card
        try:
            calibration = Calibration.of(card)
            # A model that counts for nothing need not be run, unless it may bring proven bounds.
            needed = card.task == "cost" or not calibration.is_baseline
        except (KeyError, TypeError, ValueError):
            raise TspselError(f"{trained.path}: {MISFIT}") from None
        examples = [model.input_of(problem)] if needed else []
        try:
            raw = model.predict(trained.weights, examples) if needed else None
            outputs = calibration.apply(Codec.of(card), raw, [problem.size])
        except (KeyError, IndexError, ValueError):
            raise TspselError(f"{trained.path}: {MISFIT}") from None
        novelty = _novelty(trained, problem, outputs)
        return Advice(trained, calibration, outputs, (*_doubts(trained), *filter(None, [novelty])))

    def model_for(self, problem: Problem) -> tuple[Trained, Model]:
        refusals = []
        for trained in self.models:
            try:
                return trained, _able(trained, problem)
            except TspselError as refusal:
                refusals.append(f"the model {trained.name} cannot take it: {refusal}")
        reason = refusals[0] if refusals else "there is no model"
        raise self._refusal(f"{reason.rstrip('.')}. Train one that can, or use `tspsel solve --solver`.")


def fallbacks(trained: Trained) -> Iterator[str]:
    """A sentence for each answer that is the baseline's, since the model did no better on held-out instances."""
    card, scores = trained.card, trained.card.held_out
    baselines = {}
    if "par10" in scores:
        baselines["pick_par10"] = "pick", f"always running {scores['sbs']}", "so that is its pick for the optimum"
        if trained.planner:
            baselines["par10"] = "plan", "the best plan with no model", "so it gives that plan"
    elif "accuracy" in scores:
        always = f"always {'running' if card.task == 'select' else 'saying'} {scores['sbs']}"
        baselines["accuracy"] = "answer", always, "so it gives the training set's own rates and means"
    if "mse" in scores:
        baselines["mse"] = "estimate", "guessing from the size", "so it gives that guess"
    for metric, (answer, baseline, outcome) in baselines.items():
        if not beats_baseline(scores, metric):
            yield f"on held-out instances, the {answer} of {trained.name} did no better than {baseline}, {outcome}."


def _doubts(trained: Trained) -> Iterator[str]:
    card = trained.card
    yield from fallbacks(trained)
    for spec, version in card.solver_versions.items():
        if (solver := Solver.find(spec)) and solver.version != version:
            yield (
                f"{trained.name} learned from version {version} of {spec}, and this is {solver.version}, "
                "so its advice may be out of date. Label and train again."
            )


def _novelty(trained: Trained, problem: Problem, outputs: Outputs) -> str | None:
    card = trained.card
    smallest, largest = Planner(card.solvers, trained.planner).sizes(problem.kind) or (card.smallest, card.largest)
    if not is_within(problem.size, smallest, largest):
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
