"""Workbooks, maps, data frames and arrays."""

import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from conftest import REPORTED
from openpyxl import Workbook

from tspsel import TspselError, read, solve
from tspsel.formats import files

TOWNS = pd.read_csv(REPORTED / "six-towns.csv")
CLEAN = read(REPORTED / "six-towns.csv")
MATRIX = np.array([[0, 1.5, 2, 3], [1.5, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]])


def rezipped(path, name, change):
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member.endswith(name) else old.read(member))
    return path


def test_sheets_as_pandas_writes_them(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Our stops"]}).to_excel(book, sheet_name="notes", index=False)
        TOWNS.to_excel(book, sheet_name="stops", index=False, startrow=2, startcol=1)
    assert (read(path).ids, read(path).problem.digest) == (CLEAN.ids, CLEAN.problem.digest)
    with pd.ExcelWriter(path, mode="a") as book:
        pd.DataFrame(MATRIX, list("abcd"), list("abcd")).to_excel(book, sheet_name="km", startcol=2)
    with pytest.raises(TspselError, match="`key`: stops, km"):
        read(path)
    assert read(path, key="km").problem.data.tolist() == MATRIX.tolist()
    with pytest.raises(TspselError, match="unknown sheet 'miles'"):
        read(path, key="miles")


def test_faulty_and_huge_workbooks_are_refused(tmp_path, monkeypatch):
    def saved(**cells):
        book = Workbook()
        for place, value in ({"A1": "x", "B1": "y", "A2": 1, "B2": 2} | cells).items():
            book.active[place] = value
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    with pytest.raises(TspselError, match="line 5: '#REF!'"):
        read(saved(A5=3, B5="#REF!"))
    with pytest.raises(TspselError, match="too large"):
        read(saved(XFD1048576=1))
    with pytest.raises(TspselError, match="cannot be read"):
        read(rezipped(saved(), "sheet1.xml", lambda xml: b'<!DOCTYPE a [<!ENTITY b "c">]>' + xml))
    monkeypatch.setattr(files, "MAX_BYTES", 10**5)
    with pytest.raises(TspselError, match="once decompressed"):
        read(rezipped(saved(), "sheet1.xml", lambda xml: xml + b" " * 10**5))


def test_maps_with_more_than_points(write, tmp_path):
    with zipfile.ZipFile(tmp_path / "stops.kmz", "w") as archive:
        archive.write(REPORTED / "stops.kml", "doc.kml")
    assert read(tmp_path / "stops.kmz").problem.digest == CLEAN.problem.digest
    gpx = (REPORTED / "stops.gpx").read_text()
    route = gpx.replace("wpt", "rtept").replace('1.1">', '1.1"><rte>').replace("</gpx>", "</rte></gpx>")
    assert read(write("route.gpx", route)).ids == CLEAN.ids
    mixed = gpx.replace("</gpx>", '<trk><trkseg><trkpt lat="1" lon="2"/></trkseg></trk></gpx>')
    assert read(write("mixed.gpx", mixed)).notes == ("these are not read as stops: 1 track point.",)
    with pytest.raises(TspselError, match="entities"):
        read(write("entities.gpx", gpx.replace("<gpx", '<!DOCTYPE gpx [<!ENTITY a "b">]><gpx')))
    document = json.loads((REPORTED / "stops.geojson").read_text())
    document["features"][2]["geometry"] = None
    with pytest.raises(TspselError, match=r"point 3 \(Turku\) has no coordinates"):
        read(write("gap.geojson", json.dumps(document)))


def test_a_frame_is_read_by_its_column_names():
    for frame in (TOWNS, TOWNS.set_index("name"), TOWNS[["lon", "lat", "name"]].set_axis([9, 4, 7, 1, 3, 2])):
        assert (read(frame).ids, read(frame).problem.digest) == (CLEAN.ids, CLEAN.problem.digest)
    square = pd.DataFrame({"id": [10, 20, 30, 40], "x": [0, 1, 1, 0], "y": [0, 0, 1, 1]})
    assert (read(square).problem.cost([0, 1, 2, 3]), read(square).position("30")) == (4, 2)
    for labels in (None, list("abcd"), [7, 3, 12, 5]):
        assert read(pd.DataFrame(MATRIX, labels, labels)).problem.data.tolist() == MATRIX.tolist()
    unnamed = square.set_axis(["id", "a", "b"], axis=1)
    assert read(unnamed, xy=["a", "b"]).problem.digest == read(square).problem.digest
    with pytest.raises(TspselError, match=r"the data frame: the columns \(id, a, b\)"):
        read(unnamed)
    with pytest.raises(TspselError, match="line 3: a number is missing"):
        read(square.assign(x=[0, None, 1, 0]))


def test_masked_points_and_odd_starts_are_refused():
    points = np.arange(10.0).reshape(5, 2)
    assert read(np.ma.array(points)).problem.data.tolist() == points.tolist()
    with pytest.raises(TspselError, match="masked"):
        read(np.ma.masked_equal(points, 4))
    for start in (2.5, True, [1]):
        with pytest.raises(TspselError, match="is not a city"):
            solve(points, start=start)
    assert read(points).position(np.int64(2)) == 2


def test_libraries_are_imported_only_for_their_formats():
    code = "import sys, tspsel; tspsel.read(sys.argv[1]); print({'openpyxl', 'defusedxml', 'pandas'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code, REPORTED / "square.csv"], text=True) == "set()\n"
