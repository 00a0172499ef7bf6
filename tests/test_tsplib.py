import numpy as np
import pytest
from conftest import DATA, needs_data

from tspsel import TspselError, read
from tspsel.formats import Instance
from tspsel.formats.tours import format_tour, parse_tour
from tspsel.formats.tsplib import format_tsplib, parse_tsplib
from tspsel.testing import awkward_problems

CLEAN = """NAME : five
TYPE : TSP
DIMENSION : 5
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 10.5 20
2 300 40.25
3 50 600
4 700 800
5 90 1000
EOF
"""
LAYOUTS = {
    "FULL_MATRIX": lambda row, column: True,
    "UPPER": lambda row, column: column > row,
    "LOWER": lambda row, column: column < row,
    "UPPER_DIAG": lambda row, column: column >= row,
    "LOWER_DIAG": lambda row, column: column <= row,
}


@pytest.fixture
def reads(tmp_path):
    def reads(text):
        (tmp_path / "x.tsp").write_bytes(text.encode())
        return read(tmp_path / "x.tsp")

    return reads


@pytest.mark.parametrize(
    "layout", ["FULL_MATRIX", *(f"{half}_{by}" for half in list(LAYOUTS)[1:] for by in ("ROW", "COL"))]
)
@pytest.mark.parametrize("size", [1, 2, 7])
def test_all_nine_layouts_wrapped_anywhere(reads, layout, size):
    rng = np.random.default_rng(size)
    matrix = np.triu(rng.integers(1, 999, (size, size)), 1)
    matrix += matrix.T
    cells = [(b, a) if layout.endswith("COL") else (a, b) for a in range(size) for b in range(size)]
    wanted = LAYOUTS[layout.removesuffix("_ROW").removesuffix("_COL")]
    stream = "".join(f"{matrix[cell]}{rng.choice([' ', chr(10), '  '])}" for cell in cells if wanted(*cell))
    keys = f"DIMENSION: {size}\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}"
    assert reads(f"TYPE: TSP\nEDGE_WEIGHT_SECTION\n{stream}\n{keys}").problem.data.tolist() == matrix.tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.lower(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n").replace(" ", "\t"),
        CLEAN.replace(" : ", ":").replace("SECTION", "SECTION:").removesuffix("EOF\n"),
        CLEAN.replace(" : ", " "),
        "My best is 2345\n" + CLEAN,
        CLEAN.replace(".", ","),
        CLEAN.replace("10.5", "1.05e+01"),
        CLEAN.replace("DIMENSION : 5\n", "").replace("EOF", "DIMENSION : 5"),
    ],
)
def test_other_spellings_give_the_clean_result(reads, text):
    assert reads(text).problem.digest == reads(CLEAN).problem.digest


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (": TSP", ": CVRP", "line 2: TYPE is 'CVRP'"),
        ("3 50 600\n", "", "line 9: the data ends after 4 cities"),
        ("5 90 1000\nEOF\n", "5 90", "line 10: expected an id and 2 coordinates"),
        ("EOF", "6 1 1", "line 11: the data ends after 6"),
        ("600", "nan", "line 8: 'nan' is not a finite"),
        ("600", "6OO", "line 8: '6OO' is not a number"),
        ("3 50", "02 50", "line 8: the id 02 is used twice"),
        ("EUC_2D", "SPECIAL", "line 4: unknown EDGE_WEIGHT_TYPE"),
        (": 5", ": 2000001", "line 3: 2,000,001 cities are too many"),
        ("5\nEDGE_WEIGHT_TYPE : EUC_2D", "10001\nEDGE_WEIGHT_TYPE : EXPLICIT", "at most 10,000"),
        ("EOF", "FIXED_EDGES_SECTION\n1 2\n-1", "line 11: FIXED_EDGES_SECTION"),
        ("EOF\n", "EOF\n" + CLEAN, "more data follows EOF"),
        ("10.5 20\n2 300 40.25", "1,500 20\n2 300 40", "line 6: '1,500' could be 1500 or 1.500"),
    ],
)
def test_faults_are_refused_by_line(reads, old, new, message):
    with pytest.raises(TspselError, match=message):
        reads(CLEAN.replace(old, new))


def test_a_file_cut_anywhere_is_refused_or_whole(reads):
    for end in range(CLEAN.index("1000")):
        with pytest.raises(TspselError):
            reads(CLEAN[:end])


def test_an_asymmetric_matrix_marked_tsp_is_noted(reads):
    instance = reads("TYPE: TSP\nDIMENSION: 2\nEDGE_WEIGHT_SECTION\ninf 1.5 2 inf")
    assert (instance.problem.kind, instance.problem.cost([0, 1])) == ("atsp", 3.5)
    assert "asymmetric" in instance.notes[0]


def test_a_tiny_scale_keeps_real_distances(reads):
    text = "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 0.3 0\n3 0 0.4"
    assert reads(text).problem.cost([0, 1, 2]) == pytest.approx(1.2)
    assert "real distances" in reads(text).notes[0]
    with pytest.raises(TspselError, match="round most distances"):
        reads(text.replace("EUC", "MAN"))


def test_xray_rounds_to_hundredths(reads):
    text = "DIMENSION: 3\nEDGE_WEIGHT_TYPE: XRAY1\nNODE_COORD_SECTION\n1 0 0 0\n2 0.3 0 0\n3 0 0.4 0.1\n"
    assert reads(text).problem.cost([0, 1, 2]) == 30 + 40 + 40
    with pytest.raises(TspselError, match="round most distances"):
        reads(text.replace("0.", "0.00"))


@pytest.mark.parametrize("name", awkward_problems())
def test_a_round_trip_changes_nothing(name):
    problem = awkward_problems()[name]
    assert parse_tsplib(format_tsplib(problem)).problem.digest == problem.digest


@pytest.mark.parametrize("ids", [["0", "1", "2"], ["001", "002", "010"], ["c", "a", "b"], ["3", "1", "2"]])
def test_tours_are_written_in_the_users_ids(ids):
    instance = Instance(read(np.eye(3, 2)).problem, ids=ids)
    text = format_tour(instance, np.array([2, 0, 1]), 0)
    assert text.partition("TOUR_SECTION")[2].split()[:3] == [ids[2], ids[0], ids[1]]
    assert parse_tour(text, instance).tolist() == [2, 0, 1]


@pytest.mark.parametrize("text", ["TOUR_SECTION\n3 1\n2 -1\nEOF", "3,1,2,3", "2 0 1", "3\n2 0 1"])
def test_tours_from_other_programs(text):
    assert parse_tour(text, read(np.eye(3, 2))).tolist() == [2, 0, 1]


@needs_data
def test_the_awkward_files():
    sizes = {"lu980": 980, "xql662": 662, "Tnm52": 52, "gr24_hard": 24, "qa194_optimum_on_line1": 194}
    assert {name: read(DATA / "awkward" / f"{name}.tsp").problem.size for name in sizes} == sizes
    with pytest.raises(TspselError, match="FIXED_EDGES_SECTION"):
        read(DATA / "awkward" / "linhp318.tsp")
