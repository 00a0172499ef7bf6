"""Tables of runs, labels and optima, as files and as data frames."""

import numpy as np
import pandas as pd
import pytest

from tspsel import TspselError
from tspsel.formats.results import parse_labels, parse_optima, parse_runs, read_results

RUNS = pd.DataFrame(
    {
        "instance": ["a", "a", "b, c"],
        "solver": ["eax", "lkh", "eax"],
        "seconds": [1.5, 10, 0.25],
        "solved": [True, False, True],
        "seed": [1, None, 3],
        "cost": [7542, np.nan, 426],
    }
)


def runs(source):
    rows, _ = read_results(source, lambda text: parse_runs(text, [], ["eax", "lkh"]))
    return [(row.instance, row.solver, row.status, row.seconds, row.seed, row.cost) for row in rows]


def facts(source, parse):
    return [fact[1:] for fact in read_results(source, parse)]


class PolarsLike:
    def write_csv(self):
        return (
            "instance,solver,seconds,solved,seed,cost\n"
            "a,eax,1.5,true,1,7542.0\n"
            "a,lkh,10.0,false,,NaN\n"
            '"b, c",eax,0.25,true,3,426.0\n'
        )


@pytest.mark.parametrize(
    "frame",
    [
        RUNS,
        RUNS.convert_dtypes(),
        RUNS.astype(object),
        RUNS.set_axis([7, 3, 5]),
        RUNS.set_index("instance"),
        RUNS.set_index("instance", drop=False),
        RUNS.set_index("instance").rename_axis(None),
        RUNS.set_index(["instance", "solver"]),
        PolarsLike(),
    ],
)
def test_a_frame_of_runs_is_read_as_its_csv(frame, tmp_path):
    RUNS.to_csv(tmp_path / "runs.csv")
    assert runs(frame) == runs(tmp_path / "runs.csv")
    assert runs(frame) == [
        ("a", "eax", "solved", 1.5, 1, 7542),
        ("a", "lkh", "unsolved", 10, None, None),
        ("b, c", "eax", "solved", 0.25, 3, 426),
    ]


def test_a_pivoted_frame_has_no_run_where_it_is_nan():
    wide = RUNS.pivot(index="instance", columns="solver", values="seconds")
    assert [run[:2] for run in runs(wide)] == [("a", "eax"), ("a", "lkh"), ("b, c", "eax")]


def test_labels_and_optima_from_an_index_of_names():
    labels = pd.DataFrame({"label": ["EAX", None], "fold": [None, 2]}, index=[101, 102])
    assert facts(labels, parse_labels) == [("101", "select", "eax"), ("102", "fold", "2")]
    assert facts(pd.Series({"a": 7542, "b": None}, name="optimum"), parse_optima) == [("a", "optimum", "7542.0")]


def test_what_is_not_a_table_of_results_is_refused():
    with pytest.raises(TspselError, match="no column 'instance'"):
        runs(RUNS.drop(columns="instance"))
    with pytest.raises(TspselError, match="'solved' is neither true nor false"):
        runs(RUNS.assign(solved=[True, None, False]))
    with pytest.raises(TspselError, match="a data frame, not list"):
        runs([1, 2])


@pytest.mark.parametrize(("title", "status"), [("timeout", "unsolved"), ("crashed", "crashed")])
def test_a_flag_may_be_blank_where_it_does_not_apply(title, status):
    frame = RUNS.drop(columns="solved").assign(**{title: [None, True, np.nan]})
    assert [run[2] for run in runs(frame)] == ["solved", status, "solved"]


def test_na_is_a_missing_label_or_fold_but_may_be_a_group(cli):
    table = cli.write("labels.csv", "instance,label,fold,group\na,NA,1,NA\nb,eax,NA,\n")
    assert facts(table, parse_labels) == [("b", "select", "eax"), ("a", "fold", "1"), ("a", "group", "NA")]
