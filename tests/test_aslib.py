"""The export against the format's specification, coseal/aslib-spec."""

import csv
import math

import arff
import numpy as np
import pytest
import yaml
from scenarios import scenario_of

from tspsel.formats.feature_tables import Features
from tspsel.scenario.aslib import write_aslib
from tspsel.scenario.runs import RunScore

TABLES = "algorithm_runs", "feature_values", "feature_costs", "feature_runstatus", "cv"
NAMES = {"Köln, 1.tsp": "K%C3%B6ln, 1.tsp", "K%C3%B6ln, 1.tsp": "K%25C3%25B6ln, 1.tsp", "it's\n": "it%27s%0A"}


def rows(path):
    """In ARFF, a backslash may stand before a percent sign."""
    return list(csv.reader(path.read_text().partition("@DATA\n")[2].splitlines(), quotechar="'", escapechar="\\"))


@pytest.fixture
def exported(tmp_path):
    timeout = RunScore(25, solved=False, limit=2.5, censored=True)
    runs = [[RunScore(0.25, limit=2.5), timeout], [RunScore(2.5, limit=2.5), RunScore(1e-05, limit=2.5)]]
    scenario = scenario_of([runs] * 3, ["eax:agree=3", "löser"], list(NAMES))
    scenario.features.fill(Features({"size": 9.0, "skew": math.nan, "ratio": math.inf}, 0.5))
    write_aslib(tmp_path, "my städte", scenario, np.arange(3))
    return tmp_path


def test_a_scenario_keeps_to_the_specification(exported):
    assert {path.name for path in exported.iterdir()} == {"readme.txt", "description.txt"} | {
        f"{table}.arff" for table in TABLES
    }
    assert all(path.read_bytes().isascii() for path in exported.iterdir())
    description = yaml.safe_load((exported / "description.txt").read_text())
    assert (description["scenario_id"], repr(description["algorithm_cutoff_time"])) == ("my st%C3%A4dte", "3")
    assert "was 2.5 s" in (exported / "readme.txt").read_text()
    for table in TABLES:
        assert (exported / f"{table}.arff").read_text().startswith(f'@RELATION "{table.upper()}_my st%C3%A4dte"\n')
        assert {row[0] for row in rows(exported / f"{table}.arff")} == set(NAMES.values())
    assert list(description["metainfo_algorithms"]) == ["eax:agree=3", "l%C3%B6ser"]
    assert [row[1:] for row in rows(exported / "algorithm_runs.arff")[:4]] == [
        ["1", "eax:agree=3", "0.25", "ok"],
        ["2", "eax:agree=3", "3", "timeout"],
        ["1", "l%C3%B6ser", "2.5", "ok"],
        ["2", "l%C3%B6ser", "1e-05", "ok"],
    ]
    assert rows(exported / "feature_values.arff")[0][2:] == ["9.0", "?", "?"]


def test_an_arff_library_reads_the_same_values(exported):
    tables = {table: arff.loads((exported / f"{table}.arff").read_text()) for table in TABLES}
    for table, content in tables.items():
        assert content["relation"] == f"{table.upper()}_my st%C3%A4dte"
        assert content["attributes"][:2] == [("instance_id", "STRING"), ("repetition", "NUMERIC")]
    assert [name for name, _ in tables["algorithm_runs"]["attributes"][2:]] == ["algorithm", "runtime", "runstatus"]
    assert [name for name, _ in tables["feature_values"]["attributes"][2:]] == ["size", "skew", "ratio"]
    runs = [
        [1, "eax:agree=3", 0.25, "ok"],
        [2, "eax:agree=3", 3, "timeout"],
        [1, "l%C3%B6ser", 2.5, "ok"],
        [2, "l%C3%B6ser", 1e-05, "ok"],
    ]
    names = NAMES.values()
    assert tables["algorithm_runs"]["data"] == [[name, *run] for name in names for run in runs]
    assert tables["feature_values"]["data"] == [[name, 1, 9, None, None] for name in names]
    assert tables["feature_costs"]["data"] == [[name, 1, 0.5] for name in names]
    assert tables["feature_runstatus"]["data"] == [[name, 1, "ok"] for name in names]
    assert tables["cv"]["data"] == [[name, 1, fold] for fold, name in enumerate(names, 1)]
