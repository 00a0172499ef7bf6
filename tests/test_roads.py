"""Missing roads: how they are written, and that no answer uses one."""

import numpy as np
import pytest
from conftest import REPORTED

import tspsel
from tspsel import TspselError
from tspsel.formats.roads import check_roads
from tspsel.formats.tsplib import format_tsplib
from tspsel.problems.cities import NO_ROAD
from tspsel.workspace import Workspace

GAPS = (REPORTED / "no-road-inf.csv").read_text()
MATRIX = np.loadtxt(REPORTED / "no-road-inf.csv", delimiter=",")
# Two triangles that share city 0: each city has two roads, and still there is no tour.
BOW_TIE = "from,to,km\n0,1,1\n1,2,1\n2,0,1\n0,3,1\n3,4,1\n4,0,1\n"


@pytest.mark.parametrize(
    ("text", "no_road"),
    [
        *((GAPS.replace("inf", mark), None) for mark in ("Inf", "NA", "", "-", "#N/A", "∞", "1e30")),
        (GAPS.replace("inf", "9999"), 9999),
        (GAPS.replace("inf", "-1"), -1),
        (GAPS.replace("inf", "").replace(",", ";"), None),
        ('{"durations": [[' + GAPS.strip().replace("inf", "null").replace("\n", "],[") + "]]}", None),
        ("DIMENSION: 5\nEDGE_WEIGHT_SECTION\n" + GAPS.replace(",", " "), None),
        ("DIMENSION: 5\nEDGE_WEIGHT_SECTION\n" + GAPS.replace(",", " ").replace("inf", "0"), 0),
        ("u,v,w\n1,2,5\n1,3,6\n2,4,7\n3,4,4\n3,5,8\n4,5,3\n", None),
        (format_tsplib(tspsel.read(MATRIX).problem), None),
    ],
)
def test_missing_roads_however_they_are_written(write, text, no_road):
    instance = tspsel.read(write("roads", text), no_road=no_road)
    assert np.where(instance.problem.data == NO_ROAD, np.inf, instance.problem.data).tolist() == MATRIX.tolist()
    assert "8 of the 20 trips" in instance.notes[-1]


def test_missing_roads_in_arrays():
    digest, gaps = tspsel.read(MATRIX).problem.digest, np.isinf(MATRIX)
    zeros = np.where(gaps, 0, MATRIX).astype(int)
    for source in (np.ma.array(zeros, mask=gaps), np.where(gaps, np.nan, MATRIX), np.where(gaps, None, zeros).tolist()):
        assert tspsel.read(source).problem.digest == digest
    assert tspsel.read(zeros, no_road=0).problem.digest == digest
    assert "no_road=0" in tspsel.read(zeros).notes[0]
    assert "no_road=-1" in tspsel.read(np.where(gaps, -1, MATRIX)).notes[0]


def test_two_stops_at_one_address_are_no_missing_road(write):
    assert tspsel.read(write("duplicates.csv", "0,0,5,6\n0,0,5,6\n5,5,0,7\n6,6,7,0\n")).notes == ()


def test_roads_listed_in_both_directions_are_one_way(write):
    instance = tspsel.read(write("roads.csv", "from,to,km\na,b,1\nb,a,2\nb,c,3\nc,a,4\n"))
    assert instance.problem.data.tolist() == [[0, 1, NO_ROAD], [2, 0, 3], [4, NO_ROAD, 0]]


def test_a_route_over_a_missing_road_is_refused(write):
    instance = tspsel.read(write("roads.csv", BOW_TIE))
    check_roads(instance, [1, 2, 0, 3, 4], closed=False, proven=False)
    with pytest.raises(TspselError, match=r"not proven .* from 4 to 1"):
        check_roads(instance, [1, 2, 0, 3, 4], closed=True, proven=False)
    for evidence in ({"proven": True}, {"proven": False, "bound": 6}):
        with pytest.raises(TspselError, match="it is proven that no tour"):
            check_roads(instance, [1, 2, 0, 3, 4], closed=True, **evidence)
    with pytest.raises(TspselError, match=r"it is proven .* 5 is joined to only one"):
        check_roads(tspsel.read(write("more.csv", BOW_TIE + "4,5,1\n")), range(6), closed=True, proven=False)


@pytest.mark.parametrize("symmetric", [True, False])
def test_the_only_tour_is_found_and_predicted(symmetric):
    rng = np.random.default_rng(0)
    ring, legs, matrix = rng.permutation(30), rng.uniform(1, 9, 30), np.full((30, 30), np.inf)
    matrix[ring, np.roll(ring, -1)] = legs
    matrix = np.minimum(matrix, matrix.T) if symmetric else matrix
    assert tspsel.solve(matrix, target=legs.sum() + 1e-6, time_limit=200).cost == pytest.approx(legs.sum())
    assert tspsel.predict(matrix).cost == pytest.approx(legs.sum())


def test_a_tour_over_a_missing_road_is_no_label(study, write, tmp_path, caplog):
    rng = np.random.default_rng(0)
    ring, matrix = rng.permutation(30), np.where(rng.random((30, 30)) < 0.05, 9.0, np.inf)
    matrix[ring, np.roll(ring, -1)] = 1
    np.save(tmp_path / "ring.npy", np.minimum(matrix, matrix.T))
    study.import_([tmp_path / "ring.npy", write("bow-tie.csv", BOW_TIE)])
    result = study.label("clk:kicks=200", runs=1, time_limit=600, jobs=1)
    assert "bow-tie.csv: no run found a tour that avoids the missing roads" in caplog.text
    assert result.solvers[0]["solved"] == 0.5
    with Workspace.open(study.folder) as workspace:
        runs = workspace.runs()
        costs = {
            record.name: [point.cost for run in runs[record.id] for point in workspace.trace(run)]
            for record in workspace.records()
        }
    assert costs["bow-tie.csv"] == []
    assert 30 == min(costs["ring.npy"]) <= max(costs["ring.npy"]) <= 270


def test_no_command_prints_a_cost_with_a_missing_road(cli, study):
    zeros, bow_tie = REPORTED / "no-road-zero.csv", cli.write("roads.csv", BOW_TIE)
    assert cli.json("predict", zeros, "--no-road", 0)["cost"] == 29
    with pytest.raises(TspselError, match="it is proven that no tour"):
        tspsel.predict(bow_tie)
    inspect = "inspect", zeros, "--no-road", 0, "--tour"
    assert cli.json(*inspect, cli.write("good", "1 2 4 5 3"))["tour_cost"] == 29
    assert "from 2 to 3, where there is no road" in cli.error(*inspect, cli.write("bad", "1 2 3 4 5"))
    assert "As a path it costs 24" in cli.error(*inspect, cli.write("path", "1 2 4 3 5"))
    assert cli.json("import", zeros, "--no-road", 0)["added"] == 1
    assert study.import_(REPORTED / "no-road-inf.csv").duplicates == 1
    assert cli.json("select", zeros, "--no-road", 0)["solver"]
