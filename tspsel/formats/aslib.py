"""ASlib scenarios (Bischl et al. 2016), for other algorithm selection tools."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from tspsel.formats.files import write_text

_STATUS = "{ok,timeout,memout,not_applicable,crash,other}"
_FEATURE_STATUS = "{ok,timeout,memout,presolved,crash,other,unknown}"
_STEP = "all_features"
_README = """\
{name}: {count} travelling salesman instances, exported by tspsel.

Algorithms: {solvers}.
A tspsel solver is named with the parameters that are not its defaults. `tspsel export runs` gives each run's version,
seed, limit and machine.

The measure is the time in seconds to reach the optimal or best known tour. Repetitions are separate runs.

The longest limit of any run was {limit:g} s, and smaller instances may have had shorter ones. The format needs one
whole cutoff, so every run that missed the tour is stored as a timeout at {cutoff} s, even if it was stopped sooner.

The features are those of tspsel's `rf` model, after the R package salesperson. They are computed in one step, whose
cost is in CPU seconds. A feature that is not defined for an instance is missing.

In names, percent signs, quotes, backslashes and characters other than printable ASCII are percent-encoded as UTF-8.
"""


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
    """The format wants a whole cutoff, so it is rounded up, and ASCII names, so others are percent-encoded."""
    name, limit, cutoff = _ascii(name), cutoff, math.ceil(cutoff)
    features, solvers = list(map(_ascii, cases[0].features)), list(map(_ascii, cases[0].runs))
    facts = {"name": name, "count": len(cases), "solvers": ", ".join(solvers), "limit": limit, "cutoff": cutoff}
    write_text(folder / "readme.txt", _README.format(**facts))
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
            _ascii(case.name),
            repetition,
            _ascii(solver),
            cutoff if seconds is None else seconds,
            "timeout" if seconds is None else "ok",
        ]
        for case in cases
        for solver, times in case.runs.items()
        for repetition, seconds in enumerate(times, 1)
    )
    columns = {"algorithm": "STRING", "runtime": "NUMERIC", "runstatus": _STATUS}
    _write_arff(folder, "algorithm_runs", name, columns, runs)
    tables: tuple[tuple[str, dict[str, str], Sequence[Sequence[object]]], ...] = (
        (
            "feature_values",
            dict.fromkeys(features, "NUMERIC"),
            [[case.features[key] for key in cases[0].features] for case in cases],
        ),
        ("feature_costs", {_STEP: "NUMERIC"}, [[case.feature_seconds] for case in cases]),
        ("feature_runstatus", {_STEP: _FEATURE_STATUS}, [["ok"] for _ in cases]),
        ("cv", {"fold": "NUMERIC"}, [[case.fold] for case in cases]),
    )
    for table, attributes, values in tables:
        rows = ([_ascii(case.name), 1, *row] for case, row in zip(cases, values, strict=True))
        _write_arff(folder, table, name, attributes, rows)


def _write_arff(
    folder: Path, table: str, scenario: str, attributes: dict[str, str], rows: Iterable[Sequence[object]]
) -> None:
    columns = {"instance_id": "STRING", "repetition": "NUMERIC", **attributes}
    lines = [f"@RELATION {_spelled(f'{table.upper()}_{scenario}')}"]
    lines += [*(f"@ATTRIBUTE {_spelled(name)} {kind}" for name, kind in columns.items()), "@DATA"]
    lines += (",".join(map(_spelled, row)) for row in rows)
    write_text(folder / f"{table}.arff", "\n".join([*lines, ""]))


def _ascii(name: str) -> str:
    """Names that differ stay different, and none is left with a character that ARFF must escape."""
    return quote(name, safe=" !#$&()*+,/:;<=>?@[]^`{|}", errors="surrogateescape")


def _spelled(value: object) -> str:
    if isinstance(value, str):
        return value if re.fullmatch(r"[\w./-]+", value) else f"'{value}'"
    return "?" if isinstance(value, float) and not math.isfinite(value) else str(value)
