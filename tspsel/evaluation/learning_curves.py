"""Cross-validates models again with fewer training instances, and the same test folds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from tspsel.evaluation.cross_validation import CrossValidation
from tspsel.evaluation.means import Mean, score_means
from tspsel.evaluation.scores import InstanceScores
from tspsel.models import Model

LEAST_GROUPS = 10
"""A point of a curve needs about this many unrelated training instances."""


class CurvePoint(NamedTuple):
    training_instances: float
    """The mean over the folds."""
    means: dict[str, dict[str, Mean]]
    """For each model, its scores and those of the baselines, which are chosen on the same training instances."""

    @classmethod
    def of(cls, validation: CrossValidation, results: dict[str, InstanceScores], names: Sequence[str]) -> Self:
        folds, groups = next(iter(validation.folds.values())), validation.tested.group_numbers
        means = {model: score_means(scores, names, groups) for model, scores in results.items()}
        return cls(float(np.mean([len(fold.training_rows) for fold in folds])), means)


def halved_points(
    whole: CrossValidation, models: Sequence[Model], count: int, names: Sequence[str]
) -> Iterator[CurvePoint]:
    """At most `count` points, each with half the training instances of the one before. `names` are their scores."""
    groups = min(fold.split.scenario.group_count for fold in whole.folds[models[0]])
    for halvings in range(1, count + 1):
        if (share := 0.5**halvings) * groups < LEAST_GROUPS:
            return
        thinned = CrossValidation(whole.workspace, whole.scenario, models, replace(whole.config, training_share=share))
        yield CurvePoint.of(thinned, {model.spec: thinned.scores(model) for model in models}, names)
