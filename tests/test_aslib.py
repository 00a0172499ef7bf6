"""The export against the format's specification, coseal/aslib-spec."""

import csv
import math

import yaml

from tspsel.formats.aslib import Case, write_scenario

TABLES = "algorithm_runs", "feature_values", "feature_costs", "feature_runstatus", "cv"


def rows(path):
    return list(csv.reader(path.read_text().partition("@DATA\n")[2].splitlines(), quotechar="'"))


def test_a_scenario_keeps_to_the_specification(tmp_path):
    names = {"Köln, 1.tsp": "K%C3%B6ln, 1.tsp", "K%C3%B6ln, 1.tsp": "K%25C3%25B6ln, 1.tsp", "it's\n": "it%27s%0A"}
    runs = {"eax:agree=3": [0.25, None], "löser": [2.5, 1e-05]}
    cases = [Case(name, {"size": 9.0, "skew": math.nan, "ratio": math.inf}, 0.5, 1, runs) for name in names]
    write_scenario(tmp_path, "my städte", cases, 2.5)

    assert {path.name for path in tmp_path.iterdir()} == {"readme.txt", "description.txt"} | {
        f"{table}.arff" for table in TABLES
    }
    assert all(path.read_bytes().isascii() for path in tmp_path.iterdir())
    description = yaml.safe_load((tmp_path / "description.txt").read_text())
    assert (description["scenario_id"], repr(description["algorithm_cutoff_time"])) == ("my st%C3%A4dte", "3")
    assert "was 2.5 s" in (tmp_path / "readme.txt").read_text()
    for table in TABLES:
        assert (tmp_path / f"{table}.arff").read_text().startswith(f"@RELATION '{table.upper()}_my st%C3%A4dte'\n")
        assert {row[0] for row in rows(tmp_path / f"{table}.arff")} == set(names.values())
    assert list(description["metainfo_algorithms"]) == ["eax:agree=3", "l%C3%B6ser"]
    assert [row[1:] for row in rows(tmp_path / "algorithm_runs.arff")[:4]] == [
        ["1", "eax:agree=3", "0.25", "ok"],
        ["2", "eax:agree=3", "3", "timeout"],
        ["1", "l%C3%B6ser", "2.5", "ok"],
        ["2", "l%C3%B6ser", "1e-05", "ok"],
    ]
    assert rows(tmp_path / "feature_values.arff")[0][2:] == ["9.0", "?", "?"]
