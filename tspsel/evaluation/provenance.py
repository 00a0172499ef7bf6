"""What a model records of how it was made."""

import hashlib
import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from tspsel.evaluation.config import TrainConfig
from tspsel.evaluation.splits import TrainingSplit
from tspsel.models import Model

_PACKAGES = ("tspsel", "numpy", "scipy", "scikit-learn", "numba", "torch", "ortools", "elkai")


def provenance(split: TrainingSplit, alternatives: list[Model], config: TrainConfig, epochs: int) -> dict[str, Any]:
    """`data_digest` is the same for two models only if they learned from the same instances, results and features."""
    scenario, targets = split.scenario, split.targets
    digest = hashlib.sha256(" ".join([*scenario.digests, *scenario.solvers]).encode())
    for array in (targets.classes, scenario.runs.costs, scenario.optima, split.examples.features):
        digest.update(b"" if array is None else array.tobytes())
    options = {"epochs": config.epochs, "split": config.split, "hard_above": config.hard_above, "device": config.device}
    return {
        "sets": sorted({name for sets in scenario.sets for name in sets}),
        "source": scenario.source,
        "runs": len(scenario.runs.costs),
        "data_digest": digest.hexdigest()[:16],
        "seed": config.seed,
        "epochs": epochs or None,
        "options": {
            name: list(value) if isinstance(value, tuple) else value for name, value in options.items() if value
        },
        "alternatives": [model.spec for model in alternatives] if len(alternatives) > 1 else [],
        "versions": versions(),
    }


def versions() -> dict[str, str]:
    found = {}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found | {"python": platform.python_version()}
