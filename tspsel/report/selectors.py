"""Cross-validates selectors for the report, and lines up their scores with those of the baselines."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from tspsel.errors import TspselError
from tspsel.evaluation.comparison import compare
from tspsel.evaluation.config import TrainConfig
from tspsel.evaluation.cross_validation import CrossValidation
from tspsel.evaluation.learning_curves import CurvePoint, halved_points
from tspsel.evaluation.means import Mean
from tspsel.models import Model
from tspsel.models.feature_model import FeatureModel
from tspsel.scenario import Scenario
from tspsel.scenario.folds import DEFAULT_FOLDS
from tspsel.workspace import Workspace

_DEFAULT_POINTS = 3
_OF_MODELS = {"par10": "{}, plan", "pick_par10": "{}, pick alone", "accuracy": "{}"}
_OF_BASELINES = {
    "sbs_par10": "single best solver",
    "fixed_par10": "best plan with no model",
    "split_par10": "equal split",
    "vbs_par10": "oracle",
    "sbs_accuracy": "single best solver",
    "majority_accuracy": "commonest winner",
}
COSTS = ("par10", "pick_par10", "sbs_par10", "fixed_par10", "split_par10", "vbs_par10")
ACCURACIES = ("accuracy", "sbs_accuracy", "majority_accuracy")


class Entry(NamedTuple):
    """One way to choose solvers, and how it scored. Accuracies are percentages."""

    name: str
    model: str | None
    """None for a baseline."""
    score: str
    mean: Mean


@dataclass(frozen=True)
class Selectors:
    records: dict[str, dict[str, Any]]
    """What `evaluate` gives for each model."""
    whole: CurvePoint
    """The scores with all training instances."""
    curve: list[CurvePoint]
    """From the fewest training instances to all of them. It is empty if there is no learning curve."""
    curve_was_wanted: bool

    @classmethod
    def of(
        cls, workspace: Workspace, scenario: Scenario, models: list[Model], config: TrainConfig, points: int | None
    ) -> Self:
        """If `points` is None, only the forests get learning curves, because other models may take hours to fit."""
        if scenario.group_count < DEFAULT_FOLDS:
            raise TspselError(f"cross-validation needs {DEFAULT_FOLDS} unrelated instances.")
        validation = CrossValidation(workspace, scenario, models, config)
        results = {model.spec: validation.scores(model) for model in models}
        records = {record["model"]: record for record in compare(validation, results)}
        whole = CurvePoint.of(validation, results, COSTS + ACCURACIES)
        if points is None:
            models, points = [model for model in models if isinstance(model, FeatureModel)], _DEFAULT_POINTS
        if not models or points < 2:
            return cls(records, whole, [], curve_was_wanted=False)
        curve = list(halved_points(validation, models, points - 1, COSTS if scenario.runs.unit else ACCURACIES))[::-1]
        last = whole._replace(means={model.spec: whole.means[model.spec] for model in models})
        return cls(records, whole, [*curve, last] if curve else [], curve_was_wanted=True)

    @property
    def shared(self) -> dict[str, Any]:
        """A record to look up what all models share, such as the folds and the baselines."""
        return next(iter(self.records.values()))

    @property
    def has_costs(self) -> bool:
        """Labels give only accuracies."""
        return "par10" in self.shared

    @property
    def main_scores(self) -> tuple[str, ...]:
        return COSTS if self.has_costs else ACCURACIES[:2]  # For labels, the single best is the commonest winner.

    def title(self, scores: tuple[str, ...]) -> str:
        return f"PAR10 ({self.shared['unit']})" if scores == COSTS else "accuracy, %"


def entries(point: CurvePoint, scores: tuple[str, ...]) -> Iterator[Entry]:
    """The models come first, and then the baselines."""
    factor = 1 if scores == COSTS else 100
    for model, means in point.means.items():
        for score in (score for score in scores if score in _OF_MODELS):
            yield Entry(_OF_MODELS[score].format(model), model, score, means[score].times(factor))
    for score in (score for score in scores if score in _OF_BASELINES):
        yield Entry(_OF_BASELINES[score], None, score, next(iter(point.means.values()))[score].times(factor))
