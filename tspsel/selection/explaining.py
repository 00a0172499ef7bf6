"""Names the features, or the most similar training instances, behind a model's pick."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tspsel.models import Arrays, Model, forests
from tspsel.models.feature_model import FeatureModel
from tspsel.scenario import Scenario
from tspsel.scenario.scenario import sampled_rows
from tspsel.selection.resolver import ModelAnswer

DIGEST_LENGTH = 16
_MOST_REMEMBERED, _MOST_SHOWN = 2000, 5
_LEAST_EFFECT = 0.001


@dataclass(frozen=True)
class Explanation:
    """What `select` adds when it is asked to explain."""

    features: list[dict[str, Any]] = field(default_factory=list)
    """The features that matter most. Each has its name as `feature`, its `meaning` if it is one of ours, its `value`,
    the training instances' `median`, and its `effect`: how much more probable the model finds a win of the pick with
    this value than with the median."""
    similar: list[dict[str, Any]] = field(default_factory=list)
    """The most similar training instances, nearest first. Each has its name as `instance`, and its `winner`,
    which is None in a tie."""
    note: str | None = None
    """Why there is nothing to show, if there is not."""


def remember_training(
    model: Model, weights: Arrays, examples: Sequence[Arrays], scenario: Scenario, explains: bool
) -> Arrays:
    """What a model file keeps, to explain picks and to recognise the instances that it learned from."""
    digests = [*scenario.digests, *([] if model.takes_instances else scenario.fingerprints)]
    kept = {"digests": np.array(digests, f"S{DIGEST_LENGTH}")}
    if not explains:
        return kept
    rows = sampled_rows(len(scenario), _MOST_REMEMBERED)
    sample = [examples[row] for row in rows.tolist()] if isinstance(model, FeatureModel) else []
    if sample:
        kept["medians"] = forests.medians(forests.tabulate(sample)[0])
    if model.predict(weights, examples[:1]).neighbours is not None:
        rows = np.arange(len(scenario))
    elif sample:
        return kept
    else:
        batches = np.array_split(rows, len(rows) // 64 + 1)
        embeddings = [model.embed(weights, [examples[row] for row in batch.tolist()]) for batch in batches]
        kept["embeddings"] = np.concatenate(embeddings).astype(np.float32)
    names = np.array([name.encode() for name in scenario.names[rows]])
    return kept | {"names": names, "winners": scenario.sole_winners[rows].astype(np.int16)}


def explain_pick(answer: ModelAnswer, pick: str) -> Explanation:
    if answer.example is None:
        return Explanation(note=f"{answer.model.name} gives the baseline's answer, which depends only on the size.")
    if not answer.model.training:
        return Explanation(note=f"{answer.model.name} keeps nothing of its training instances. Train it again.")
    features, similar = _key_features(answer, answer.example, pick), _similar_instances(answer, answer.example)
    return Explanation(features, similar, None if features or similar else "no one feature changes the answer.")


def _key_features(answer: ModelAnswer, example: Arrays, pick: str) -> list[dict[str, Any]]:
    """Each feature in turn is set to its median, to see how the probability of the pick changes."""
    from tspsel.features.glossary import explain

    model, trained = answer.plugin, answer.model
    if not (isinstance(model, FeatureModel) and "medians" in trained.training):
        return []
    names = [*trained.card.features, *model.feature_names(answer.kind)]
    values, medians = example["features"][: len(names)], trained.training["medians"][: len(names)]
    rows = [values, *np.where(np.eye(len(names), dtype=bool), medians, values)]
    outputs = model.predict(trained.weights, [example | {"features": row} for row in rows])
    probabilities = outputs.classes[:, answer.encoder.solvers.index(pick)]
    effects = probabilities[0] - probabilities[1:]
    return [
        {
            "feature": names[column],
            "meaning": explain(names[column], model.name, answer.kind)
            if column >= len(trained.card.features)
            else None,
            "value": _plain(values[column]),
            "median": _plain(medians[column]),
            "effect": float(effects[column]),
        }
        for column in np.argsort(-np.abs(effects))[:_MOST_SHOWN].tolist()
        if abs(effects[column]) >= _LEAST_EFFECT
    ]


def _plain(value: float) -> float | None:
    return float(value) if abs(value) < 1e30 else None  # Both NaN and a forest's mark stand for a missing value.


def _similar_instances(answer: ModelAnswer, example: Arrays) -> list[dict[str, Any]]:
    kept, outputs = answer.model.training, answer.outputs
    if "names" not in kept:
        return []
    if outputs.neighbours is not None and outputs.similarities is not None:
        rows = outputs.neighbours[0][outputs.similarities[0] > 0]
    else:
        offsets = kept["embeddings"] - answer.plugin.embed(answer.model.weights, [example])
        rows = np.argsort(np.square(offsets).sum(axis=1), kind="stable")
    return [
        {"instance": kept["names"][row].decode(), "winner": [*answer.encoder.solvers, None][kept["winners"][row]]}
        for row in rows[:_MOST_SHOWN]
    ]
