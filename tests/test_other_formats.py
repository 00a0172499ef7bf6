import gzip
import io
import json
import pickle
import random
import zipfile

import numpy as np
import pytest
from conftest import DATA, REPORTED, needs_data

from tspsel import JobShop, TspselError, read
from tspsel.formats import files, read_instances
from tspsel.formats.jobshop import format_jobshop
from tspsel.formats.tours import read_tour
from tspsel.formats.writing import write_solution

POINTS = [[1.5, 20], [300, 4.25], [-50, 6], [7, 8], [9, 10.5]]
MATRIX = [[0, 1.5, 2, 3], [1.5, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]
OR_LIBRARY = "# three jobs\n3 3\n0 5 1 6 2 7\n2 1 0 2 1 3\n1 9 2 8 0 4\n"
TAILLARD = "3 3\n5 6 7\n1 2 3\n9 8 4\n1 2 3\n3 1 2\n2 3 1\n"
NEURAL = "0 0 0.3 0 0 0.4 output 1 2 3 1\n0.5 0.5 0.1 0.2 0.9 0.9 0 1 output 1 3 4 2 1\n"


def rows(pattern, data=POINTS):
    return "".join(pattern.format(*row, n=number) + "\n" for number, row in enumerate(data, 1))


@pytest.fixture
def reads(tmp_path):
    def reads(content, **options):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(tmp_path / "file", **options)

    return reads


def saved(save, *arrays, **named):
    save(buffer := io.BytesIO(), *arrays, **named)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        rows("{} {}"),
        rows("  {n}\t{}   {} "),
        rows("{}, {}"),
        rows("{} {}").replace(".", ","),
        "5\n" + rows("{} {}"),
        "Depots, spring\n\n" + rows("{n};{};{}").replace(".", ","),
        "x,y\n" + rows("{},{}"),
        "# x y\n" + rows("{} {}"),
        "Plot of x and y\n" + rows("{} {}"),
        "\ufeffOur stops;;\n;;\nY (m);Name;X (m)\n" + rows('{1};"Stop; {n}";{0}\n;;').replace(".", ","),
        ",x,y,\n" + rows("{n},{},{},"),
        rows("stop{n},{},{}"),
        ",0,1\n" + rows("{n},{},{}"),
        "# stops, in order\nname,x,y\n" + rows("# {n},{},{}"),
        "address,x,y\n" + rows('"{n} Main St,\nFlat 2, Leeds",{},{}'),
        rows("{n:.3e} {:.6e} {:.6e}"),
        rows("#{n} {} {}"),
        "name,x,y,from,to\n,-,-,,\n" + rows("s{n},{},{},8,17"),
        rows("Long Beach {n},Lat Krabang,{},{}"),
        "name x y\n# the first day\n" + rows("#{n} {} {}"),
        rows("Stop s{n} {} {}"),
        rows("{},{},s{n}"),
        rows("{n},Stop {n},{},{}"),
        "Stops for 2024, week 12\n" + rows("{} {}"),
        "name,x,y\n,m,m\n" + rows("s{n},{},{}"),
        "name,x,y,load\n" + rows("s{n},{},{},2") + "Total,,,10\nMean,53.5,9.75,2\n",
        ",,\n,x,y\n" + rows(",{},{}"),
        ("x\ty\r\n" + rows("{}\t{}\r")).encode("utf-16"),
        json.dumps(POINTS),
        json.dumps({"stops": [{"y": y, "x": x} for x, y in POINTS]}),
        "```\nid,x,y\n" + rows("{n},{},{}") + "Total,267.5,48.75\n```",
        gzip.compress(rows("{} {}").encode(), mtime=0),
        saved(np.save, np.float32(POINTS)),
        saved(np.savez_compressed, locs=[POINTS], demand=np.ones((5, 5))),
    ],
)
def test_points_however_they_are_saved(reads, content):
    problem = reads(content).problem
    assert (problem.metric.name, problem.data.tolist()) == ("EXACT_2D", POINTS)


@pytest.mark.parametrize(
    "content",
    [
        rows("{},{},{},{}", MATRIX),
        "4\n" + rows("{} {} {} {}", MATRIX),
        "a;b;c;d\n" + rows("{};{};{};{}", MATRIX).replace(".", ","),
        "from/to,c1,c2,c3,c4\n" + rows("c{n},{},{},{},{}", MATRIX),
        ",c4,c2,c3,c1\n" + rows("c{n},{3},{1},{2},{0}", MATRIX),
        "C1,C2,C3,C4,city\n" + rows("{},{},{},{},c{n}", MATRIX),
        ",c1,c2,c3,c4,remark\n" + rows("c{n},{},{},{},{},fine", MATRIX),
        ",1,2,3,4\n" + rows("{n},{},{},{},{}", MATRIX),
        "0,1,2,3\n" + rows("{},{},{},{}", MATRIX),
        rows("c{n},{},{},{},{}", MATRIX),
        rows("{},{},{},{}", np.triu(MATRIX)),
        ",a,b,c,d\na,-,1.5,2,3\nb,,-,4,5\nc,,,-,6\nd,,,,-\n",
        ",a,b,c,d\na,,,,\nb,1.5,,,\nc,2,4,,\nd,3,5,6,\n",
        "0\n1.5,0\n2,4,0\n3,5,6,0\n",
        "```\n0\n1.5,0\n2,4,0\n3,5,6,0\n```\n",
        "from,to,km\nUmeå,b,1.5\nUMEÅ,c,2\nUmea\u030a,d,3\nb,c,4\nb,d,5\nc,d,6\n",
        "t,u,1.5\nt,v,2\nt,w,3\nu,v,4\nu,w,5\nv,w,6\n",
        ",V1,V2,V3,V4\n,-,-,-,-\n" + rows("{n},{},{},{},{}", MATRIX),
        "a,b,c,d\n-,,,\n1.5,-,,\n2,4,-,\n3,5,6,-\n",
        "1.5\n2 4\n3 5 6\n",
        "0 1.5 2 3\n0 4 5\n0 6\n0\n",
        "1.5,2,3\n4,5\n6\n",
        "4\na\nb 1.5\nc 2 4\nd 3 5 6\n",
        "4\na 0\nb 1.5 0\nc 2 4 0\nd 3 5 6 0\n",
        '"V1" "V2" "V3" "V4"\n' + rows('"{n}" {} {} {} {}', MATRIX),
        '"1" "2" "3" "4"\n' + rows('"{n}" {} {} {} {}', MATRIX),
        '"","St.1","St.2","St.3","St.4"\n' + rows('"St {n}",{},{},{},{}', MATRIX),
        ",a,b,c,d\na,0,NA,NA,NA\nb,1.5,0,NA,NA\nc,2,4,0,NA\nd,3,5,6,0\n",
        "id,101,102,103,104\n" + rows("10{n},{},{},{},{}", MATRIX),
        ",101,102,103,104\n" + rows("10{n},{},{},{},{}", MATRIX),
        "h,i,j,k\n" + rows("{},{},{},{}", MATRIX),
        ",1.5,2,3\n1.5,,4,5\n2,4,,6\n3,5,6,\n",
        ",a,b,c,d,Total\na,0,1.5,2,3,6.5\nb,1.5,0,4,5,10.5\nc,2,4,0,6,12\nd,3,5,6,0,14\nTotal,6.5,10.5,12,14,43\n",
        "source;target;weight\n1;2;1,5\n3;1;2\n1;4;3\n2;3;4\n2;4;5\n4;3;6\n",
        "a b 1.5\na c 2\na d 3\nb c 4\nb d 5\nc d 6\n",
        "InputID,TargetID,Distance\n" + "".join(f"{a},{b},{MATRIX[a][b]}\n" for a in range(4) for b in range(4)),
        json.dumps({"distances": MATRIX, "sources": [{"location": [1, 2]}], "destinations": [{"location": [1, 2]}]}),
        json.dumps({"rows": [{"elements": [{"distance": {"value": cell}} for cell in row]} for row in MATRIX]}),
        json.dumps({"sources_to_targets": [[{"time": cell, "to_index": 0} for cell in row] for row in MATRIX]}),
        saved(np.save, MATRIX),
    ],
)
def test_matrices_however_they_are_saved(reads, content):
    problem = reads(content).problem
    assert (problem.metric.name, problem.data.tolist()) == ("EXPLICIT", MATRIX)


@pytest.mark.parametrize(
    "content",
    [
        OR_LIBRARY,
        "+++\n instance tiny\n+++\n Tiny 3x3 instance\n" + OR_LIBRARY.replace(" ", "\t") + "+++\n",
        TAILLARD,
        "Nb of jobs, Nb of Machines, Time seed, Machine seed, Upper bound, Lower bound\n"
        + TAILLARD.replace("3 3\n", "3 3 840 398 30 20\nTimes\n").replace("4\n", "4\nMachines\n"),
    ],
)
def test_job_shops_in_both_forms(reads, content):
    problem = reads(content).problem
    assert problem.machines.tolist() == [[0, 1, 2], [2, 0, 1], [1, 2, 0]]
    assert problem.durations.tolist() == [[5, 6, 7], [1, 2, 3], [9, 8, 4]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("Dear reader, this is prose.\n", "not TSPLIB"),
        ("x,y\n1,2\n3,\n", "line 3: a number is missing"),
        ("x,y\n1,2\n3,5,4,5\n", "line 3: the row has 4 values"),
        ("x;y\n1,234;2\n3;4\n", "could be 1234 or 1.234"),
        ('name,x,y\n"a,1,2\nb,3,4\n"c",5,6\n', "line 2: a quotation mark"),
        ("x;y\n1.234;2\n3;4\n", "could be 1234 or 1.234"),
        ("1,5,\n2,7,\n3,9,\n4,1,\n", "a number is missing"),
        (",c1,c2,c3,c4\n" + rows("c{n},{},{},{},{}", MATRIX[:3]), "the column 'c4' has no row"),
        (",c1,c2,c3,other\n" + rows("c{n},{},{},{},{}", MATRIX), "line 5: the row 'c4' has no column"),
        ("50\n" + rows("{} {}"), "announces 50 rows"),
        ("5 2\n" + rows("{} {}"), "the table's shape"),
        ("id,east,north,demand,service\n" + rows("{n},{},{},3,10"), "xy='X,Y'"),
        ("lat (rad),lon (rad)\n0.5,0.2\n", "not in degrees"),
        ("1 oops\n3 4\n5 6\n", "line 1: 'oops'"),
        ("1,2\n3,NaN\n5,6\n", "line 2: 'NaN'"),
        ("6\n" + rows("{} {}"), "announces 6 rows"),
        ("x,y,lat,lon\n1,2,3,4\n", "Choose with `xy` or `latlon`"),
        ("lat,lon\n120,40\n", "line 2: latitude 120"),
        ("east,north\n1,2\n3,4\n5,6\n", "xy='X,Y'"),
        ("7 1 2\n3 4 5\n90 6 7\n8 8 8\n", "`id x y` or `x y z`"),
        ("0,1\n" + "0.5,0.25\n" * 4, "numbers of the columns"),
        (rows("{},{},{},{}", MATRIX[:3]), "a row may be missing"),
        (rows("{},{},{},{}", MATRIX).replace("4,0,6", "0,6"), "line 3: the row ends early"),
        (rows("{},{},{},{}", MATRIX).replace("5,6,0", "6,0"), "line 4: the row ends early"),
        ("Main Depot 90 90\n" + rows("s{n} {} {}"), "line 1: the row has 4 values"),
        ("Depot 90 90\n" + rows("s{n},{},{}"), "line 1: the row looks like data"),
        ("Depot,NA,NA\n" + rows("s{n},{},{}"), "line 1: 'NA'"),
        ("These 12 files are from Smith, 2011, 3, and\nhave 100 200 cities.\nUse them\nwell.\n", "not TSPLIB"),
        ("Depot,90,\n" + rows("s{n},{},{}"), "line 1: a number is missing"),
        ("Depot,90,90\nname,x,y\n" + rows("s{n},{},{}"), "line 1: the row looks like data"),
        ("name,x,y\n#1,,\n" + rows("s{n},{},{}"), "line 2: a number is missing"),
        ("x (km),y (m)\n" + rows("{},{}"), "km and m"),
        ("lat,lon\nrad,rad\n0.5,0.2\n", "not in degrees"),
        ("from_lat,from_lon,to_lat,to_lon\n1,2,3,4\n", "Choose with latlon='LAT,LON'"),
        ('name,place\na,"1.5, 2.5"\nb,"3.5, 4.5"\n', "latlon='2' or xy='2'"),
        ("lat,lon\n10 E,59 N\n", "line 2: a latitude is N or S"),
        ("lat,lon\n59°70'N,10°E\n", "line 2: .* below 60"),
        ("lat,lon,EW\n59,-10,E\n", "line 2: -10 is negative"),
        ("from,to,km,minutes\na,b,1,2\n", "`key`: km, minutes"),
        ("from,to,km\na,b,1\nb,c,2\na,b,3\n", "line 2: the road from a to b is listed again"),
        ("from,to,km\na,b,1\nb,,2\n", "line 3: an end of the road"),
        (OR_LIBRARY[:-12], "line 4: the data ends after 2 of 3 rows"),
        (OR_LIBRARY[:-4], "line 5: expected 6 numbers"),
        (OR_LIBRARY.replace("2 8", "3 8"), "line 5: the row names a machine"),
        (NEURAL, "several instances"),
        (NEURAL[:-8], "line 2: the tour has 1 stops"),
        (bytes(range(128)), "UTF-8"),
        (b"%PDF-1.7\n", "a PDF file"),
        (b"PAR1\x15\x04", "a Parquet file"),
        (b"\xd0\xcf\x11\xe0\xa1", r"\.xls workbook"),
        (pickle.dumps(POINTS), "a Python pickle"),
        ("<!DOCTYPE html><table></table>", "an HTML page"),
        ("<?xml version='1.0'?><graph/>", "XML of the kind <graph>"),
        ('{"settings": 1}', "this JSON is not"),
        (gzip.compress(b"1 2\n" * 99, mtime=0)[:-9], "cut short"),
        (saved(np.save, POINTS)[:-9], "cut short"),
        (saved(np.save, np.array([[print, 2]])), "not object"),
        (saved(np.savez, a=POINTS, b=MATRIX), "`key`: a, b"),
    ],
)
def test_doubt_and_faults_are_named(reads, content, message):
    with pytest.raises(TspselError, match=message):
        reads(content)


@pytest.mark.parametrize(
    "content",
    [
        "lat,lon\n33.5 S,70.25 W\n0.5 S,0.75 E\n",
        "lat;lon\nS 33 30;W 70 15\nS 0 30,0;E 0 45\n",
        "a\t70°15'0\"W\t33°30'0\"S\nb\t0°45'E\t0°30'S\n",
        "lat,lon\n-33:30:00,-70:15:00\n-0:30,0:45\n",
        "LatD,LatM,LatS,NS,LonD,LonM,LonS,EW\n33,29,60,S,70,15,0,W\n0,30,0,S,0,45,0,E\n",
        "lat,min,lon,min\n-33,30,-70,15\n-0,30,0,45\n",
        "lat (°S),lon,lon_dir\n33.5,70.25,West\n0.5,0.75,East\n",
        "lat,lon,minutes,region\n-33.5,-70.25,10,North\n-0.5,0.75,20,South\n",
        'name,"lon,lat"\na,"-70.25,-33.5"\nb,"0.75,-0.5"\n',
        "name,gps\na,POINT (-70.25 -33.5)\nb,POINT (0.75 -0.5)\n",
        "latitude,longitude\ndegrees_north,degrees_east\n-33.5,-70.25\n-0.5,0.75\n",
        "pickupLatitude,pickupLongitude\n-33.5,-70.25\n-0.5,0.75\n",
    ],
)
def test_degrees_however_they_are_written(reads, content):
    problem = reads(content).problem
    assert problem.metric.name == "GREAT_CIRCLE"
    assert problem.data == pytest.approx(np.array([[-33.5, -70.25], [-0.5, 0.75]]))


def test_what_is_passed_over_but_may_matter_is_named(reads):
    assert "'zone' is not used" in reads("zone,name,lat,lon\nS,a,1,2\nN,b,3,4\n").notes[0]
    assert "column 2 and column 4 are not used" in reads("59,54,10,45\n60,23,5,19\n", latlon=[1, 3]).notes[0]
    assert "'zone' differs" in reads("zone,easting,northing\n32,1,2\n33,3,4\n").notes[0]
    assert "line 1 is read as a title" in reads("Depot,,\n" + rows("s{n},{},{}")).notes[0]
    assert "'lat_min' is not used" in reads("lat,lat_min,lon\n1.5,30,2\n").notes[0]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Беде Тугиме", "utf-8"), ("東京 Łódź", "utf-8-sig"), ("Αθήνα", "utf-16"), ("Gießen\u2019s Café", "cp1252")],
)
def test_a_single_name_is_decoded_rightly(reads, name, encoding):
    assert reads(f"name,x,y\n{name},1,2\nb,3,4\n".encode(encoding)).ids == [name, "b"]


def test_a_stray_byte_that_may_garble_names_is_noted(reads):
    instance = reads("name,x,y\nTromsø,1,2\n".encode() + b"Caf\xe9,3,4\n")
    assert "read as Windows-1252" in instance.notes[0]
    assert instance.problem.data.tolist() == [[1, 2], [3, 4]]


def test_a_stop_may_be_called_total(reads):
    assert reads("name,x,y\n" + rows("s{n},{},{}") + "Total,1,2\n").ids[-1] == "Total"


def test_options_settle_doubt(reads):
    assert reads("a,b,c\n" + rows("s{n},{},{}"), xy=["B", "3"], id="a").ids[1] == "s2"
    assert reads("7 1 2\n3 4 5\n90 6 7\n", latlon=["3", "2"]).problem.data[0].tolist() == [2, 1]
    assert reads(saved(np.savez, a=POINTS, b=MATRIX), key="b").problem.size == 4
    assert reads("from,to,km,min\na,b,1,2\n", key="min").problem.data[0, 1] == 2
    assert reads('name,place\na,"1.5, 2.5"\n', latlon=["place"]).problem.data.tolist() == [[1.5, 2.5]]
    second = reads(NEURAL, index=1)
    assert (second.name, second.problem.size, second.tour) == ("file#1", 4, [0, 2, 3, 1])


def test_a_stack_is_many_instances(tmp_path):
    np.save(tmp_path / "stack.npy", stack := np.random.default_rng(0).random((3, 6, 2)))
    assert [instance.problem.data.tolist() for instance in read_instances(tmp_path / "stack.npy")] == stack.tolist()


def test_limits_are_refused_from_the_header_or_a_count(reads, monkeypatch):
    def header(shape):
        return saved(np.lib.format.write_array_header_1_0, {"descr": "<f8", "fortran_order": False, "shape": shape})

    with zipfile.ZipFile(archive := io.BytesIO(), "w") as npz:
        npz.writestr("locs.npy", header((10**6, 100, 2)))
    cases = {
        header((2_000_001, 2)): "2,000,000",
        header((10_001, 10_001)): "10,000",
        archive.getvalue(): "1 GB",
        b"1 2\n" * 2_100_000: "2,000,000",
        (b"1," * 10_002 + b"1\n") * 3: "10,000",
        b"[[" + b"1," * 10_000 + b"1], [": "10,000",
        b"<gpx>" + b"<wpt/>" * 2_000_001: "2,000,000",
        b"2000 2000\n" + b"0 1 " * 2000: "2,000,000",
    }
    for content, limit in cases.items():
        with pytest.raises(TspselError, match=limit):
            reads(content)
    monkeypatch.setattr(files, "MAX_BYTES", 10**5)
    with pytest.raises(TspselError, match="once decompressed"):
        reads(gzip.compress(b"1 2\n" * 10**5))


@pytest.mark.parametrize("seed", range(25))
def test_random_tables_survive_reading_and_writing(reads, tmp_path, seed):
    rng, picker = np.random.default_rng(seed), random.Random(seed)
    points = rng.normal(size=(rng.integers(1, 30), 2)) * 10.0 ** rng.integers(-6, 9)
    separator = picker.choice(",;\t|")
    table = [["name", "X", "note", "y"]]
    table += [
        [f"00{n}", repr(x), picker.choice(['"a,;\t|""b"', "", "Zoë", "=1+1"]), repr(y)]
        for n, (x, y) in enumerate(points.tolist())
    ]
    text = "\n".join(map(separator.join, table))
    instance = reads(text.replace(".", ",") if separator == ";" else text)
    assert instance.problem.data.tolist() == points.tolist()
    tour = rng.permutation(len(points))
    write_solution(tmp_path / "route.csv", instance, tour, 0)
    written = read(tmp_path / "route.csv").table
    for column in range(4):
        assert written.texts(column) == [instance.table.texts(column)[city] for city in tour]
    assert read_tour(tmp_path / "route.csv", instance).tolist() == tour.tolist()


@pytest.mark.parametrize(
    "shape", [(1, 1), (2, 1), (5, 1), (300, 1), (1, 2), (2, 2), (3, 2), (4, 2), (3, 3), (6, 3), (2, 5), (6, 6)]
)
def test_job_shops_of_any_shape_survive_writing(reads, shape):
    rng = np.random.default_rng(0)
    problem = JobShop(rng.random(shape).argsort(), rng.integers(1, 100, shape))
    assert reads(format_jobshop(problem)).problem.digest == problem.digest


@pytest.mark.parametrize(
    "text",
    [
        *(rows("{n},{},{}"), "x;y\n" + rows("{};{}"), rows("{} {} {} {}", MATRIX), OR_LIBRARY, TAILLARD, NEURAL),
        *(
            path.read_text()
            for glob in ("matrix-*", "edges-*", "stops.*", "hemi*", "one-*", "*-seconds*")
            for path in sorted(REPORTED.glob(glob))
        ),
    ],
    ids=lambda text: text[:20],
)
def test_damage_never_gives_another_kind_of_error(reads, text):
    picker, refused = random.Random(0), 0
    for _ in range(200):
        letters = list(text)
        for _ in range(picker.randint(1, 4)):
            letters[picker.randrange(len(letters))] = picker.choice(
                ["", "", *'\n\n ,;"#-.e0x²', "99999999999999999999"]
            )
        try:
            assert reads("".join(letters), index=0).problem.size > 0
        except TspselError:
            refused += 1
    assert refused > 10


@needs_data
def test_the_public_tables_and_job_shops():
    tables = {path.stem: read(path) for path in (DATA / "tables").iterdir()}
    assert {name: (table.problem.size, table.problem.metric.name) for name, table in tables.items()} == {
        "santa1000": (1000, "EXACT_2D"),
        "santa_cities": (150_000, "EXACT_2D"),
        "us-cities-top-1k": (1000, "GREAT_CIRCLE"),
        "zipcodes": (42_049, "GREAT_CIRCLE"),
    }
    assert tables["zipcodes"].ids[0] == "00501"
    shops = [read(path).problem for path in (DATA / "jobshop").iterdir() if not path.suffix]
    assert len(shops) == 22
    assert all((np.sort(shop.machines) == np.arange(shop.machines.shape[1])).all() for shop in shops)
    assert read(DATA / "jobshop" / "ft06").problem.durations.sum() == 197
