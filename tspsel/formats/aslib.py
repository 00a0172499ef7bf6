"""ASlib scenarios (Bischl et al. 2016), for other algorithm selection tools."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tspsel.formats.files import write_text

_STATUS = "{ok,timeout,memout,not_applicable,crash,other}"
_FEATURE_STATUS = "{ok,timeout,memout,presolved,crash,other,unknown}"
_STEP = "all_features"


@dataclass(frozen=True)
class Case:
    name: str
    features: dict[str, float]
    feature_seconds: float
    fold: int
    """From 1."""
    runs: dict[str, list[float | None]]
    """Each solver's seconds, with None for a timeout."""


def write_scenario(folder: Path, name: str, cases: Sequence[Case], cutoff: float) -> None:
    features, solvers = list(cases[0].features), list(cases[0].runs)
    description = {
        "scenario_id": name,
        "performance_measures": ["runtime"],
        "maximize": [False],
        "performance_type": ["runtime"],
        "algorithm_cutoff_time": cutoff,
        "algorithm_cutoff_memory": "?",
        "features_cutoff_time": "?",
        "features_cutoff_memory": "?",
        "features_deterministic": features,
        "features_stochastic": [],
        "number_of_feature_steps": 1,
        "feature_steps": {_STEP: {"provides": features}},
        "default_steps": [_STEP],
        "metainfo_algorithms": {solver: {"configuration": "", "deterministic": False} for solver in solvers},
    }
    # Each value is JSON, which is also YAML.
    write_text(
        folder / "description.txt", "".join(f"{key}: {json.dumps(value)}\n" for key, value in description.items())
    )
    runs = (
        [
            _quoted(case.name),
            repetition,
            _quoted(solver),
            cutoff if seconds is None else seconds,
            "timeout" if seconds is None else "ok",
        ]
        for case in cases
        for solver, times in case.runs.items()
        for repetition, seconds in enumerate(times, 1)
    )
    _write_arff(folder, "algorithm_runs", {"algorithm": "STRING", "runtime": "NUMERIC", "runstatus": _STATUS}, runs)
    tables: tuple[tuple[str, dict[str, str], Sequence[Sequence[object]]], ...] = (
        (
            "feature_values",
            dict.fromkeys(features, "NUMERIC"),
            [[case.features[key] for key in features] for case in cases],
        ),
        ("feature_costs", {_STEP: "NUMERIC"}, [[case.feature_seconds] for case in cases]),
        ("feature_runstatus", {_STEP: _FEATURE_STATUS}, [["ok"] for _ in cases]),
        ("cv", {"fold": "NUMERIC"}, [[case.fold] for case in cases]),
    )
    for relation, attributes, values in tables:
        _write_arff(
            folder,
            relation,
            attributes,
            ([_quoted(case.name), 1, *row] for case, row in zip(cases, values, strict=True)),
        )


def _write_arff(folder: Path, relation: str, attributes: dict[str, str], rows: Iterable[Sequence[object]]) -> None:
    columns = {"instance_id": "STRING", "repetition": "NUMERIC", **attributes}
    lines = [f"@RELATION {relation}", *(f"@ATTRIBUTE {name} {kind}" for name, kind in columns.items()), "@DATA"]
    lines += (
        ",".join("?" if isinstance(cell, float) and math.isnan(cell) else str(cell) for cell in row) for row in rows
    )
    write_text(folder / f"{relation}.arff", "\n".join([*lines, ""]))


def _quoted(text: str) -> str:
    return "'" + text.translate(str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "%": "\\%"})) + "'"
