"""What `--out` writes, and what it leaves as it was."""

import csv
import json
import os
import stat
import subprocess
import sys
from xml.dom import minidom

import numpy as np
import pytest
from conftest import REPORTED, random_problem

from tspsel import TspselError, read
from tspsel.formats.files import atomic_write, write_text
from tspsel.formats.tours import read_tour
from tspsel.formats.tsplib import format_tsplib
from tspsel.formats.writing import check_solution_path, write_solution

NAMES = ["=1+1", "<b>&amp;", "@home, sweet", "#4", "-Umeå"]
TOUR = np.array([2, 0, 4, 1, 3])


@pytest.fixture
def stops(write):
    return read(
        write("stops.csv", "name,lat,lon\n" + "".join(f'"{name}",-{n}.5,{n}e-7\n' for n, name in enumerate(NAMES)))
    )


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".geojson", ".gpx", ".kml"])
@pytest.mark.parametrize("closed", [True, False])
def test_a_route_reads_back_as_stops_and_as_a_tour(tmp_path, stops, suffix, closed):
    for _ in range(2):
        write_solution(path := tmp_path / f"route{suffix}", stops, TOUR, 1.5, closed=closed)
    assert read(path).ids == [NAMES[city] for city in TOUR]
    assert read(path).problem.data.tolist() == stops.problem.data[TOUR].tolist()
    assert read_tour(path, stops).tolist() == TOUR.tolist()


def test_text_stays_text_and_numbers_stay_numbers(tmp_path, stops):
    write_solution(tmp_path / "route.csv", stops, np.arange(5), 0)
    rows = list(csv.reader((tmp_path / "route.csv").read_text().splitlines()))
    assert [row[0] for row in rows[1:]] == ["'=1+1", "<b>&amp;", "'@home, sweet", "#4", "'-Umeå"]
    assert rows[1][1] == "-0.5"


def test_the_route_of_a_matrix_reads_back(write, tmp_path):
    instance = read(write("roads.csv", "from,to,km\n" + "".join(f'"{a}","{b}",1\n' for a in NAMES for b in NAMES)))
    write_solution(tmp_path / "route.csv", instance, TOUR, 5)
    assert read_tour(tmp_path / "route.csv", instance).tolist() == TOUR.tolist()


def test_a_schedule_reads_back(cli):
    shop = REPORTED / "two-machine-shop.txt"
    write_solution(cli.folder / "plan.csv", read(shop), np.array([[0, 3], [0, 3], [7, 12]]), 13)
    assert cli.json("inspect", shop, "--tour", "plan.csv")["tour_cost"] == 13
    short = cli.write("short.csv", "job,operation,start\n0,0,0\n")
    assert "one row for each operation" in cli.error("inspect", shop, "--tour", short)


def test_maps_hold_the_line_in_their_own_axis_order(tmp_path, stops):
    line = stops.problem.data[[*TOUR, TOUR[0]], ::-1].tolist()
    for suffix in ("geojson", "gpx", "kml"):
        write_solution(tmp_path / f"route.{suffix}", stops, TOUR, 0)
    features = json.loads((tmp_path / "route.geojson").read_text())["features"]
    assert features[-1]["geometry"] == {"type": "LineString", "coordinates": line}
    assert features[1]["properties"] == {"name": "=1+1", "id": "=1+1", "order": 2}
    points = minidom.parse(str(tmp_path / "route.gpx")).getElementsByTagName("rtept")
    assert [[float(point.getAttribute(axis)) for axis in ("lon", "lat")] for point in points] == line
    text = minidom.parse(str(tmp_path / "route.kml")).getElementsByTagName("coordinates")[-1].firstChild.data
    assert [list(map(float, pair.split(","))) for pair in text.split()] == line
    with pytest.raises(TspselError, match="needs latitudes"):
        check_solution_path(tmp_path / "plane.gpx", read(REPORTED / "square.csv"))


def test_a_tour_never_replaces_an_instance(cli):
    text = format_tsplib(random_problem(9))
    for name, content in {"other.tsp": text, "cut.tsp": text[:60], "points.txt": "1 2\n3 4\n5 6\n"}.items():
        other = cli.write(name, content)
        assert "would overwrite the instance" in cli.error("solve", REPORTED / "square.csv", "--out", name)
        assert other.read_text() == content
    matrix, shop = read(REPORTED / "matrix-ragged.csv"), read(REPORTED / "two-machine-shop.txt")
    with pytest.raises(TspselError, match="would overwrite the instance"):
        write_solution(cli.write("other.csv", "x,y\n1,2\n"), matrix, np.arange(6), 0)
    for cost in (1, 2):
        write_solution(cli.folder / "result.tsp", matrix, np.arange(6), cost)
        write_solution(cli.folder / "schedule.csv", shop, shop.problem.first_solution().reshape(3, 2), cost)
    assert "Length = 2" in (cli.folder / "result.tsp").read_text()


def test_links_and_permissions_stay(tmp_path):
    real, soft, hard = (tmp_path / name for name in ("real", "soft", "hard"))
    soft.symlink_to("real")
    write_text(soft, "one")
    real.chmod(0o600)
    write_text(soft, "two")
    assert (soft.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, "two", 0o600)
    hard.hardlink_to(real)
    write_text(hard, "three")
    assert real.read_text() == "three"
    with pytest.raises(KeyError), atomic_write(hard) as file:
        file.write(b"half")
        raise KeyError
    assert (real.read_text(), len(list(tmp_path.iterdir()))) == ("three", 3)


def test_writing_goes_through_a_pipe_and_a_device(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_text(pipe, "tour")
    assert (os.read(reader, 99), pipe.is_fifo()) == (b"tour", True)
    controller, terminal = os.openpty()
    write_text(type(pipe)(os.ttyname(terminal)), "tour")
    assert os.read(controller, 99) == b"tour"
    for descriptor in (reader, controller, terminal):
        os.close(descriptor)


def test_writing_to_redirected_stdout_keeps_what_was_printed(tmp_path):
    command = [sys.executable, "-m", "tspsel", "solve", REPORTED / "square.csv", "--solver", "clk", "--out", "log"]
    with (tmp_path / "log").open("w") as log:
        subprocess.run(command, stdout=log, cwd=tmp_path, check=True)
    assert "cost 40" in (tmp_path / "log").read_text()
    assert "TOUR_SECTION" in (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    "text",
    [
        "3.0\n1.0\n2.0\n",
        "3.00e+00\n1.00e+00\n2.00e+00\n",
        "order,id\n1.0,3.0\n2.0,1.0\n3.0,2.0\n",
        "# Exported: today\n# Source: depot\norder,id\n1,3\n2,1\n3,2\n",
    ],
)
@pytest.mark.parametrize("ids", [("2", "3", "1"), ("2.0", "3.0", "1.0")])
def test_a_route_saved_as_floats_or_under_comments_reads_by_its_ids(write, text, ids):
    instance = read(write("stops.csv", "id,x,y\n{},0,0\n{},0,5\n{},7,0\n".format(*ids)))
    assert read_tour(write("route.csv", text), instance).tolist() == [1, 2, 0]
