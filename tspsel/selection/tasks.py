"""The three things that a model can learn, and all that differs between them."""

from dataclasses import fields
from typing import ClassVar

from tspsel.arguments import Names, comma_list
from tspsel.errors import TspselError, unknown
from tspsel.models import Model
from tspsel.scenario import Scenario
from tspsel.selection import targets
from tspsel.selection.model_files import ModelCard
from tspsel.wording import option


class Task:
    name: ClassVar[str]
    default_model: ClassVar[str] = "mp-ge"
    encoder_of_results: ClassVar[type[targets.TargetEncoder]]
    encoder_of_labels: ClassVar[type[targets.TargetEncoder]]
    chooses_solvers: ClassVar[bool] = False
    """Whether the classes are solvers. The task then needs two solvers or more, and its models have plans."""
    verb: ClassVar[str] = "saying"
    """It describes the baseline, as in "always saying easy"."""

    def model(self, spec: str | None) -> Model:
        return Model.load(_one(spec) or self.default_model).for_task(self.name)

    def alternatives(self, spec: str) -> list[Model]:
        return [model.for_task(self.name) for model in Model.alternatives(_one(spec))]

    def default_for(self, scenario: Scenario) -> Model:
        has_no_files = bool(scenario) and not scenario.has_content.any()
        return self.model("tabular" if has_no_files else None)

    def models(self, specs: Names) -> list[Model]:
        return list({model.spec: model for model in map(self.model, model_specs(specs))}.values())

    def sources(self, wanted: str | None) -> tuple[str, ...]:
        """The sources of results that may be used, given the one that the user named."""
        return (wanted,) if wanted else ("measured", "imported", "labels")

    def preference(self, scenario: Scenario) -> tuple[int, int]:
        """Of several sources, the one for which this is greatest is used."""
        return len(scenario), scenario.labels is not None

    def encoder(self, scenario: Scenario, hard_above: float | None = None) -> targets.TargetEncoder:
        encoder = self.encoder_of_results if scenario.labels is None else self.encoder_of_labels
        return encoder.fit(scenario, hard_above)

    def stored_encoder(self, card: ModelCard) -> targets.TargetEncoder:
        encoder = self.encoder_of_labels if card.unit == "error" else self.encoder_of_results
        return encoder(*(getattr(card, field.name) for field in fields(encoder)))


class Select(Task):
    name, verb, chooses_solvers = "select", "running", True
    encoder_of_results, encoder_of_labels = targets.SolverCosts, targets.WinnerLabels

    def preference(self, scenario: Scenario) -> tuple[int, int]:
        return len(scenario.solvers) > 1, len(scenario)


class Hardness(Task):
    name = "hardness"
    encoder_of_results, encoder_of_labels = targets.Durations, targets.HardnessLabels


class Cost(Task):
    name, default_model = "cost", "bounded"
    encoder_of_results = targets.Optima

    def sources(self, wanted: str | None) -> tuple[str, ...]:
        return ("optima",)


SELECT, HARDNESS, COST = Select(), Hardness(), Cost()


def model_specs(specs: Names) -> tuple[str, ...]:
    if specs is not None and not comma_list(specs):
        raise TspselError(f"{option('model')} names none. Choose from: {', '.join(Model.installed())}.")
    return comma_list(specs)


def _one(spec: str | None) -> str:
    if not isinstance(spec, str | None):
        raise TspselError(f"{option('model')} must be the name of one model, not {spec!r}.")
    return spec or ""


def task_named(name: str) -> Task:
    tasks = {task.name: task for task in (SELECT, HARDNESS, COST)}
    if name not in tasks:
        raise unknown("task", str(name), tasks)
    return tasks[name]
