"""Reads ASlib scenarios (Bischl et al. 2016) into the rows that users' own tables give."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import arff
import numpy as np
import pandas as pd
import yaml

from tspsel.errors import unknown
from tspsel.formats.feature_tables import FeatureRow, feature_rows
from tspsel.formats.files import FormatError, errors_in, read_text
from tspsel.formats.results import ASLIB_RUNS, Annotation, RunRow
from tspsel.scenario.aslib import OWN_EXPORT
from tspsel.wording import option

log = logging.getLogger(__name__)


class AslibRows(NamedTuple):
    runs: list[RunRow]
    features: list[FeatureRow]
    folds: list[Annotation]


def read_aslib(folder: Path, steps: Sequence[str] = ()) -> AslibRows:
    """`steps` names the feature steps to take, or is `all`. By default they are those that the scenario recommends."""
    with errors_in(folder / "description.txt"):
        description = _description(read_text(folder / "description.txt"))
    is_ours = (folder / "readme.txt").is_file() and OWN_EXPORT in read_text(folder / "readme.txt")
    tables = _Tables(folder, unquote if is_ours else str)
    with errors_in(folder / ASLIB_RUNS):
        runs = _runs(tables, description)
    return AslibRows(runs, _features(tables, description, steps), _folds(tables))


def _description(text: str) -> dict[str, Any]:
    try:
        description = yaml.safe_load(text)
        measure, kind, maximize = (
            np.ravel(description[key])[0] for key in ("performance_measures", "performance_type", "maximize")
        )
        if kind != "runtime" or maximize:
            raise FormatError(f"the scenario measures {measure} as {kind}, and tspsel learns only from runtimes.")
        steps = description.get("feature_steps") or {}
        return {
            "measure": str(measure).lower(),
            "algorithm_cutoff_time": float(description["algorithm_cutoff_time"]),
            "provides": {str(step): list(map(str, own.get("provides") or ())) for step, own in steps.items()},
            "requires": {str(step): list(map(str, own.get("requires") or ())) for step, own in steps.items()},
            "default_steps": list(map(str, description.get("default_steps") or steps)),
        }
    except KeyError as error:
        raise FormatError(f"there is no entry {error}. Add it.") from None
    except (yaml.YAMLError, TypeError, ValueError, AttributeError, IndexError) as error:
        raise FormatError(f"this is not the YAML of an ASlib scenario ({' '.join(str(error).split())}).") from None


class _Tables(NamedTuple):
    folder: Path
    decoded: Callable[[str], str]

    def read(self, name: str, columns: Sequence[str], *, texts: int = 0) -> pd.DataFrame:
        """The instance, the repetition and these columns, of which the last `texts` are not numbers."""
        with errors_in(path := self.folder / f"{name}.arff"):
            try:
                content = arff.loads(read_text(path))
                titles = [self.decoded(title).lower() for title, _ in content["attributes"]]
                table, wanted = pd.DataFrame(content["data"], columns=titles), ["instance_id", "repetition", *columns]
                if missing := [title for title in wanted if self.decoded(title).lower() not in titles]:
                    raise FormatError(f"there is no attribute {missing[0]!r}. Add it, or correct description.txt.")
                table = table[[self.decoded(title).lower() for title in wanted]].set_axis(wanted, axis=1)
                table = table.astype(dict.fromkeys(wanted[1 : len(wanted) - texts], float))
            except (arff.ArffException, ValueError, TypeError, IndexError) as error:
                raise FormatError(f"this is not an ARFF table of ASlib: {error}") from None
            if table["instance_id"].isna().any():
                raise FormatError("a row has no instance_id. Complete or remove it.")
        return table.assign(instance_id=table["instance_id"].astype(str).map(self.decoded))

    def optional(self, name: str, columns: Sequence[str], *, texts: int = 0) -> pd.DataFrame | None:
        return self.read(name, columns, texts=texts) if (self.folder / f"{name}.arff").exists() else None


def _runs(tables: _Tables, description: dict[str, Any]) -> list[RunRow]:
    """As is usual for ASlib, a run that failed in any way counts as a timeout. Its message keeps the status."""
    table = tables.read("algorithm_runs", [description["measure"], "algorithm", "runstatus"], texts=2)
    spellings = {name: tables.decoded(str(name)).lower() for name in table["algorithm"].unique()}
    if len(set(spellings.values())) < len(spellings):
        raise FormatError("the names of two algorithms differ only in letter case. Rename one.")
    cutoff, runs, failures = description["algorithm_cutoff_time"], [], Counter[str]()
    for instance, repetition, seconds, solver, status in table.fillna({"repetition": 1}).itertuples(index=False):
        if status == "ok" and not 0 <= seconds < np.inf:
            raise FormatError(f"a run of {solver} on {instance} is ok, but has no time. Correct or remove it.")
        message = "" if status in ("ok", "timeout") else str(status)
        failures[message] += 1
        outcome = ("solved", seconds) if status == "ok" and seconds <= cutoff else ("timeout", cutoff)
        runs.append(RunRow(0, instance, spellings[solver], *outcome, cutoff, seed=int(repetition), message=message))
    if failed := ", ".join(f"{count} {status}" for status, count in failures.items() if status):
        log.warning("as is usual for ASlib, runs that failed count as timeouts: %s.", failed)
    if not runs:
        raise FormatError("there are no runs. Get a complete copy.")
    return runs


def _folds(tables: _Tables) -> list[Annotation]:
    """Further repetitions are other ways to split the same instances, so only the first is taken."""
    if (table := tables.optional("cv", ["fold"])) is None:
        return []
    first = table.dropna().sort_values("repetition").groupby("instance_id")["fold"].first()
    return [Annotation(0, str(name), "fold", f"{fold:g}") for name, fold in first.items()]


def _features(tables: _Tables, description: dict[str, Any], wanted: Sequence[str]) -> list[FeatureRow]:
    steps, provides = _with_required(wanted, description), description["provides"]
    titles = list(dict.fromkeys(title for step in steps for title in provides[step]))
    if not titles or (values := tables.optional("feature_values", titles)) is None:
        return []
    if not wanted and (others := [step for step in provides if step not in steps]):
        log.warning(f"the scenario's default steps leave out {', '.join(others)}. {option('steps', 'all')} takes them.")
    names, seconds, presolved = values["instance_id"], pd.Series(), pd.Series()
    if (costs := tables.optional("feature_costs", steps)) is not None:
        seconds = costs[steps].sum(axis=1).groupby(costs["instance_id"]).mean()
    if (statuses := tables.optional("feature_runstatus", steps, texts=len(steps))) is not None:
        presolved = (statuses[steps] == "presolved").any(axis=1).groupby(statuses["instance_id"]).mean()
    table = np.column_stack([values[titles], names.map(seconds), names.map(presolved)]).astype(float)
    return feature_rows([0] * len(names), names, list(map(tables.decoded, titles)), table)


def _with_required(wanted: Sequence[str], description: dict[str, Any]) -> list[str]:
    requires = description["requires"]
    steps = list(requires if list(wanted) == ["all"] else wanted or description["default_steps"])
    for step in steps:  # The list grows as it is walked.
        if step not in requires:
            raise unknown("feature step", step, requires)
        steps += [other for other in requires[step] if other not in steps]
    return steps
