"""Rows and columns that look like something that they are not."""

import io
import json
import re

import pandas as pd
import pytest
from openpyxl import Workbook

from tspsel import TspselError, read

POINTS = [[0, 0], [10, 3], [25, 14], [12, 30], [3, 17]]
NAMED = "name,x,y\n" + "".join(f"s{n},{x},{y}\n" for n, (x, y) in enumerate(POINTS))
NUMBERED = "".join(f"{n} {x} {y}\n" for n, (x, y) in enumerate(POINTS, 1))
MATRIX = [[0, 12, 30, 25], [12, 0, 14, 40], [30, 14, 0, 11], [25, 40, 11, 0]]
ROADS = "0 1 12\n0 2 30\n0 3 25\n1 2 14\n1 3 40\n2 3 11\n"


@pytest.mark.parametrize("west", [-1, 1])
@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("lat,lon,direction", "NSNS"),
        ("lat,lon,direction", "EWEW"),
        ("delivered,lat,lon", "SNNS"),
        ("size,lat,lon", ["S", "S", "", "S"]),
        ("lat,lon,ns", "1234"),
        ("lat,lon,hemisphere", ["NE", "NW", "NE", "NW"]),
        ("lat,lon,west", "0101"),
    ],
)
def test_a_column_of_letters_does_not_move_the_stops(write, header, values, west):
    points = [[40 + n, west * (74 + n)] for n in range(4)]
    cells = [
        (*point, value) if header[0] == "l" else (value, *point) for point, value in zip(points, values, strict=True)
    ]
    instance = read(write("stops.csv", "\n".join([header, *(",".join(map(str, row)) for row in cells)])))
    assert instance.problem.data.tolist() == points
    assert any("is not used" in note for note in instance.notes) == (west == 1 and header != "lat,lon,ns")


def test_minutes_may_be_titled_either_way(write):
    instance = read(write("stops.csv", "lat,lon,minutes_lat,minutes_lon\n51,1,30,15\n52,2,45,0\n"))
    assert instance.problem.data.tolist() == [[51.5, 1.25], [52.75, 2]]


def test_no_property_changes_a_maps_geometry(write):
    features = [
        {
            "type": "Feature",
            "properties": {"EW": "W", "name": f"s{x}"},
            "geometry": {"type": "Point", "coordinates": [x, y]},
        }
        for x, y in POINTS
    ]
    instance = read(write("stops.geojson", json.dumps({"type": "FeatureCollection", "features": features})))
    assert (instance.problem.data[:, ::-1].tolist(), instance.ids[1]) == (POINTS, "s10")


def test_a_frames_column_numbers_are_no_city():
    frame = pd.read_csv(io.StringIO(NAMED), skiprows=1, header=None)
    assert read(frame[[1, 2]]).problem.data.tolist() == read(frame).problem.data.tolist() == POINTS
    assert read(pd.DataFrame(POINTS).iloc[1:]).problem.data.tolist() == POINTS[1:]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (NAMED + "Total (5 stops),50,64", "summary on line 7"),
        (NAMED + ",50,64", "summary on line 7"),
        (NAMED + "Mean,10.0,12.8", "summary on line 7"),
        ("# 100 100\n" + NUMBERED, "comments, as on line 1"),
        (NUMBERED + "# optimal tour: 1 2 3 4 5", "comments, as on line 6"),
        (NAMED.replace("s4", "#4"), "read as data, as on line 6"),
        (NAMED.replace("s4", "Total"), "line 6 is read as data"),
        ('"x" "y"\n' + NUMBERED, ""),
    ],
)
def test_totals_and_comments_are_told_from_stops_with_a_note(write, text, note):
    instance = read(write("stops.txt", text))
    assert instance.problem.data.tolist() == POINTS
    assert note in " ".join(instance.notes)


def test_a_rounded_mean_is_a_mean(write):
    assert read(write("stops.csv", "name,x,y\na,0.12,0.3\nb,0.25,0.9\nc,0.7,0.1\nMean,0.36,0.43")).problem.size == 3


def test_the_margins_of_a_matrix(write):
    frame = pd.DataFrame(MATRIX, list("abcd"), list("abcd"))
    frame["All"] = frame.sum(axis=1)
    frame.loc["All"] = frame.sum()
    assert read(frame).problem.data.tolist() == MATRIX
    numbered = pd.DataFrame(MATRIX, range(1, 5), range(1, 5)).to_csv(index_label="0")
    assert "empty the corner" in read(write("matrix.csv", numbered)).notes[0]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("   A  B  C\nB 12      \nC 30 14   \nD 25 40 11\n", "ABCD"),
        ("> dist(x)\n   1  2  3\n2 12\n3 30 14\n4 25 40 11\n", "1234"),
        (",A,B,C\nB,12,,\nC,30,14,\nD,25,40,11\n", "ABCD"),
        *((counts + ROADS, "0123") for counts in ("4 6\n", "4\n6\n", "4\n", "\n6\n")),
        (("4 6\n" + ROADS).replace(" ", ","), "0123"),
    ],
)
def test_a_line_of_names_or_counts_above_distances_is_no_row(write, text, ids):
    instance = read(write("distances.txt", text))
    assert (instance.problem.data.tolist(), instance.ids) == (MATRIX, list(ids))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("5 6\n" + ROADS, "line 1: this line announces 5 cities and 6 roads, but 6 roads between 4"),
        ("4 7\n" + ROADS, "announces 4 cities and 7 roads"),
        ("5\n" + ROADS, "announces 5 cities"),
        ("  A B\nB 1\nC 2 3\nD 4 5\n  C\nB\nC\nD 6\n", "wrapped or cut short"),
    ],
)
def test_such_a_line_must_fit_what_follows(write, text, message):
    with pytest.raises(TspselError, match=message):
        read(write("distances.txt", text))


def test_points_under_their_count_are_no_roads(write):
    assert read(write("stops.txt", "5\n" + NUMBERED)).problem.data.tolist() == POINTS


def test_a_formula_without_a_value_is_no_missing_road(tmp_path):
    book = Workbook()
    for row in MATRIX:
        book.active.append(row)
    book.active["B1"] = "=6*2"
    book.save(tmp_path / "matrix.xlsx")
    with pytest.raises(TspselError, match="in B1, have no values"):
        read(tmp_path / "matrix.xlsx")


@pytest.mark.parametrize(
    "text",
    [
        "# four towns, six roads\n4 6\n" + ROADS,
        "Our roads\n\n4 6\n" + ROADS,
        "```\n4 6\n" + ROADS + "```\n",
        "4.0 6.0\n" + ROADS,
        "sep=,\n4,6,\n" + ROADS.replace(" ", ",") + ",,\n",
        "4,6,,\n" + ROADS.replace(" ", ",").replace("\n", ",\n"),
        "4;6;\n" + ROADS.replace(" ", ";").replace("\n", ",0\n"),
        '"4","6",""\n' + re.sub(r"\d+", r'"\g<0>"', ROADS.replace(" ", ",")),
    ],
)
def test_a_line_of_counts_is_no_road_however_it_is_saved(write, text):
    instance = read(write("roads.csv", text))
    assert (instance.problem.data.tolist(), instance.ids) == (MATRIX, list("0123"))


@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A", "#NAME?"])
@pytest.mark.parametrize("separator", ", ")
def test_a_spreadsheets_error_is_no_comment(write, error, separator):
    with pytest.raises(TspselError, match=f"line 1: '{re.escape(error)}' is not a number"):
        read(write("stops.csv", f"{error} 20\n1 2\n3 4\n5 6\n".replace(" ", separator)))


@pytest.mark.parametrize(("corner", "distance", "noted"), [("", 12.5, True), ("inf", 12, True), ("", 12, False)])
def test_distances_that_are_taken_for_ids_are_noted(write, corner, distance, noted):
    text = f"{corner},{distance},30,25\n{distance},0,14,40\n30,14,0,11\n25,40,11,0\n"
    assert ("read as the cities' ids" in " ".join(read(write("matrix.csv", text)).notes)) == noted


def test_a_fault_in_json_records_is_located_by_its_record(write):
    with pytest.raises(TspselError, match=r"stops\.json: record 2: a number is missing"):
        read(write("stops.json", json.dumps([{"x": 1, "y": 2}, {"x": 3, "y": None}])))


def test_an_empty_file_gives_one_message(write, caplog):
    with pytest.raises(TspselError, match="is empty"):
        read(write("stops.csv", ""))
    assert not caplog.records
