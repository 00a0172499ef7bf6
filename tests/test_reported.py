"""Small files that were once misread or refused. Each right cost is checked by trying every tour."""

import re
from itertools import pairwise, permutations

import pytest
from conftest import REPORTED

from tspsel import TspselError, read

TOWNS = ["Oslo", "Bergen", "Turku", "Umeå", "Riga", "Malmö"]


def optimum(instance):
    matrix = instance.problem.matrix()
    return min(sum(matrix[leg] for leg in pairwise((0, *rest, 0))) for rest in permutations(range(1, len(matrix))))


@pytest.mark.parametrize(
    ("name", "options", "cost"),
    [
        ("hemisphere-columns.csv", {}, 5215.4),
        ("degrees-no-header.csv", {"latlon": [2, 3]}, 1263.3),
        ("degrees-as-xy.csv", {"latlon": ["Y", "X"]}, 1263.3),
        ("no-road-zero.csv", {"no_road": 0}, 29),
        ("no-road-zero.csv", {"no_road": float("inf")}, 4),
        ("no-road-inf.csv", {}, 29),
        ("no-road-int64.csv", {}, 29),
        ("edges-named.csv", {}, 3158),
        ("edges-numbered.csv", {}, 3158),
        ("matrix-from-r.csv", {}, 3158),
        ("matrix-ragged.csv", {}, 3158),
        ("matrix-two-labels.csv", {}, 3158),
        ("matrix-osrm.json", {}, 3158),
        ("text-columns.csv", {"latlon": ["4", "5"]}, 3159.0),
    ],
)
def test_the_right_cost(name, options, cost):
    assert optimum(read(REPORTED / name, **options)) == pytest.approx(cost, abs=0.05)


@pytest.mark.parametrize(
    "name",
    [
        *("stops.geojson", "stops.gpx", "stops.kml", "text-columns.csv", "one-cell.csv", "six-towns.csv"),
        *("degrees-minutes-seconds.csv", "utf-16.txt", "windows-1252.csv", "name-last.csv"),
    ],
)
def test_the_six_towns_by_name(name):
    instance = read(REPORTED / name)
    assert (instance.ids, instance.position("Malmö"), len(instance.notes)) == (TOWNS, 5, "1252" in name)
    assert optimum(instance) == pytest.approx(3159.0, abs=0.05)


@pytest.mark.parametrize("name", ["edges-named.csv", "matrix-two-labels.csv"])
def test_distances_keep_their_names(name):
    assert read(REPORTED / name).ids == TOWNS


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("name-with-space-first.txt", "line 1: the row has 4 values"),
        ("name-with-comma-first.csv", "line 1: the row has 4 values"),
        ("geo-out-of-range.tsp", "line 6: latitude 1200"),
        ("no-road-zero.csv", "no_road=0"),
    ],
)
def test_refusals_name_the_cause(name, message):
    with pytest.raises(TspselError, match=message):
        read(REPORTED / name)


@pytest.mark.parametrize(
    "text",
    [
        (REPORTED / "no-road-zero.csv").read_text(),
        "7 1 2\n3 4 5\n90 6 7\n8 8 8\n",
        'name,place\na,"1.5, 2.5"\nb,"3.5, 4.5"\n',
    ],
)
def test_the_arguments_that_an_error_suggests_work_as_typed(write, text):
    path = write("file", text)
    with pytest.raises(TspselError) as error:
        read(path)
    first, second = re.findall(r"\w+=\S+?(?=\.?(?: |$))", str(error.value))
    for argument in (first, second):
        assert eval(f"read(path, {argument})", {"read": read, "path": path}).problem.size > 1


def test_the_command_line_suggests_flags(cli):
    assert re.search(r"add --no-road 0\..* add --no-road inf\.", cli.error("inspect", REPORTED / "no-road-zero.csv"))
    assert "--latlon 2,3" in cli("inspect", REPORTED / "degrees-no-header.csv").err


@pytest.mark.parametrize(("name", "columns"), [("degrees-no-header.csv", "2,3"), ("degrees-as-xy.csv", "2,1")])
def test_coordinates_that_could_be_degrees_are_noted(name, columns):
    assert f"latlon='{columns}'" in read(REPORTED / name).notes[0]
    assert optimum(read(REPORTED / name, latlon=columns)) == pytest.approx(1263.3, abs=0.05)


@pytest.mark.parametrize(
    ("name", "machines", "durations"),
    [
        ("two-machine-shop.txt", [[0, 1], [1, 0], [0, 1]], [[3, 2], [2, 4], [5, 1]]),
        ("jobshops.npy", [[0, 1, 2], [0, 2, 1], [1, 2, 0]], [[3, 2, 2], [2, 1, 4], [4, 3, 1]]),
    ],
)
def test_job_shops(name, machines, durations):
    shop = read(REPORTED / name).problem
    assert (shop.machines.tolist(), shop.durations.tolist()) == (machines, durations)


def test_tours_as_tables(cli):
    square = REPORTED / "square.csv"
    cli.json("solve", square, "--solver", "clk", "--out", "route.csv")
    cli.write("numbered.csv", "stop_order,CityId\n1,0\n3,2\n2,1\n4,3\n")
    for tour in (REPORTED / "square-path.csv", "route.csv", "numbered.csv"):
        assert cli.json("inspect", square, "--tour", tour)["tour_cost"] == 40
