"""Writes ASlib scenarios (Bischl et al. 2016), which other algorithm selection tools read."""

import math
from pathlib import Path
from urllib.parse import quote

import arff
import numpy as np
import yaml

from tspsel.formats.files import write_text
from tspsel.scenario.scenario import Scenario

_RUN_STATUSES = ["ok", "timeout", "memout", "not_applicable", "crash", "other"]
_FEATURE_STATUSES = ["ok", "timeout", "memout", "presolved", "crash", "other", "unknown"]
_STEP = "all_features"
OWN_EXPORT = "exported by tspsel"
_README = """\
{name}: {count} instances, {own_export}.

Algorithms: {solvers}.
A tspsel solver is named with the parameters that are not its defaults. `tspsel export runs` gives each run's version,
seed, limit and machine.

The measure is the time in seconds to reach the optimal or best known tour. Repetitions are separate runs.

The longest limit of any run was {limit:g} s, and smaller instances may have had shorter ones. The format needs one
whole cutoff, so every run that missed the tour is stored as a timeout at {cutoff} s, even if it was stopped sooner.

The features are those that were imported into tspsel, or else those of its `rf` model, after the R package salesperson.
They count as one step, whose cost is in CPU seconds. A feature that is not defined for an instance is missing.

In names, percent signs, quotes, backslashes and characters other than printable ASCII are percent-encoded as UTF-8.
"""


def write_aslib(folder: Path, name: str, scenario: Scenario, folds: np.ndarray) -> None:
    """The format needs a whole cutoff and ASCII names. So the limit is rounded up, and names are percent-encoded."""
    runs, name, features = scenario.runs, _ascii(name), scenario.feature_table(scenario.feature_names)
    (feature_seconds, presolved), titles = scenario.feature_costs, list(map(_ascii, scenario.feature_names))
    limit = max(runs.limits.max(), runs.costs.max(where=runs.solved, initial=0))
    cutoff, solvers = math.ceil(limit), list(map(_ascii, scenario.solvers))
    readme = _README.format(
        name=name, count=len(scenario), solvers=", ".join(solvers), limit=limit, cutoff=cutoff, own_export=OWN_EXPORT
    )
    write_text(folder / "readme.txt", readme)
    write_text(folder / "description.txt", yaml.safe_dump(_description(name, cutoff, solvers, titles), sort_keys=False))
    ids = list(map(_ascii, scenario.names))

    def write(table: str, attributes: dict[str, str | list[str]], rows: list[list[object]]) -> None:
        columns = {"instance_id": "STRING", "repetition": "NUMERIC", **attributes}
        content = {"relation": f"{table.upper()}_{name}", "attributes": list(columns.items()), "data": rows}
        write_text(folder / f"{table}.arff", arff.dumps(content))

    def write_once_each(table: str, attributes: dict[str, str | list[str]], values: np.ndarray) -> None:
        cells = values.reshape(len(ids), -1).tolist()
        write(table, attributes, [[instance, 1, *row] for instance, row in zip(ids, cells, strict=True)])

    outcomes = [
        [instance, repetition, solver, *((runs.costs[run], "ok") if runs.solved[run] else (cutoff, "timeout"))]
        for row, instance in enumerate(ids)
        for solver, positions in zip(solvers, runs.positions(row), strict=True)
        for repetition, run in enumerate(positions, 1)
    ]
    write("algorithm_runs", {"algorithm": "STRING", "runtime": "NUMERIC", "runstatus": _RUN_STATUSES}, outcomes)
    write_once_each("cv", {"fold": "NUMERIC"}, folds + 1)
    if not titles:
        return
    write_once_each("feature_values", dict.fromkeys(titles, "NUMERIC"), np.where(np.isinf(features), np.nan, features))
    write_once_each("feature_costs", {_STEP: "NUMERIC"}, feature_seconds)
    write_once_each("feature_runstatus", {_STEP: _FEATURE_STATUSES}, np.where(presolved, "presolved", "ok"))


def _description(name: str, cutoff: int, solvers: list[str], features: list[str]) -> dict[str, object]:
    return {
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
        "feature_steps": {_STEP: {"provides": list(features)}},  # A copy, or YAML would write a reference.
        "default_steps": [_STEP],
        "metainfo_algorithms": {solver: {"configuration": "", "deterministic": False} for solver in solvers},
    }


def _ascii(name: str) -> str:
    """Names that differ stay different, and none keeps a quote or a backslash, which some ARFF readers get wrong."""
    return quote(name, safe=" !#$&()*+,/:;<=>?@[]^`{|}", errors="surrogateescape")
