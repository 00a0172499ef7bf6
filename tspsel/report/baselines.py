"""What tables, sentences and charts call a baseline."""

from typing import Any


def single_best(record: dict[str, Any], verb: str = "") -> str:
    """Each fold chooses it on its own training instances, so where solvers are close, folds may differ."""
    return "each fold's single best" if record["sbs_varies"] else f"always {verb}{record['sbs']}"
