import base64
import shlex
import subprocess
import sys
from html.parser import HTMLParser
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from conftest import random_problem
from scipy import stats

from tspsel import TspselError
from tspsel.evaluation.contributions import marginal_contributions, shapley_values
from tspsel.evaluation.means import Mean
from tspsel.evaluation.ranks import Ranking, holm
from tspsel.features.glossary import explain
from tspsel.features.salesperson import features_of
from tspsel.formats.tsplib import format_tsplib
from tspsel.models import Model
from tspsel.problems import Tsp
from tspsel.report.folder import replace_files
from tspsel.report.provenance import Provenance
from tspsel.report.table import Column, Table

NAME = "<img src=x onerror=alert(1)> $\\bad$ & `co`"
COSTS = np.random.default_rng(0).integers(1, 6, (20, 4)) + np.array([0.0, 1, 1, 2])


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href") and value[0] != "#"]

    def handle_data(self, data):
        if data.strip():
            self.text += f"{data}|"


def test_a_whole_report_is_one_file_in_which_names_stay_text(study, cli):
    for number in range(12):
        cli.write(f"files/{number} {NAME}.tsp", format_tsplib(random_problem(20 + number, number)))
    study.import_(cli.folder / "files", set=NAME)
    assert cli("report", "--out", "first.html", "--no-files", "--jobs", 1).out == "Wrote first.html.\n"
    assert "|Map of instances|Glossary of features|Sample instances|Reproducing" in Page(cli.folder / "first.html").text
    assert not (cli.folder / "first-files").exists()
    rows = [f"{number} {NAME}.tsp,{'1,5' if number < 6 else '7,2'}" for number in range(12)]
    table = cli.write("runs.csv", "\n".join(["instance,a,b", *rows]))
    study.import_(set=NAME, runs=table, columns="$\\bad$=a,<b>=b")
    result = study.report(cli.folder / "x.html", set=NAME, jobs=1)
    page, folder = Page(cli.folder / "x.html"), cli.folder / "x-files"
    assert (len(result.sections), result.folder) == (12, str(folder))
    assert not page.tags & {"script", "link", "b"}
    assert all(
        base64.b64decode(source.removeprefix("data:image/png;base64,"))[1:4] == b"PNG" for source in page.sources
    )
    assert len(page.sources) == len(list(folder.glob("*.pdf"))) == 7 + 8
    assert sorted(result.files) == sorted(path.name for path in folder.glob("[!.]*"))
    assert page.text.count(NAME) == 2 + 8 + 3
    assert "|$\\bad$|50.0 [25.0, 75.0]|4.00 [2.50, 5.50]|100 [100, 100]|<b>|" in page.text
    assert "finds no significant difference" in page.text
    assert shlex.join(["tspsel", "report", "--out", str(cli.folder / "x.html"), "--set", NAME]) + "|" in page.text
    figure = (folder / "critical-difference.pdf").read_bytes()
    assert b"/FontFile2" in figure
    assert b"/Type3" not in figure
    selectors = pd.read_csv(folder / "selectors.csv", index_col="selector")
    assert selectors.loc["oracle", ["par10", "gap_closed_percent"]].tolist() == [1.5, 100]
    features = pd.read_csv(folder / "features.csv")
    assert features[["instance", "set", "size", "winner"]].iloc[0].tolist() == [f"0 {NAME}.tsp", NAME, 20, "$\\bad$"]
    assert set(pd.read_csv(folder / "glossary.csv")["feature"]) < set(features.columns)
    with pytest.raises(TspselError, match=r"\.html"):
        study.report(study.folder / "workspace.sqlite")


def test_labels_in_several_sets_give_learning_curves_and_a_map_by_set(study, tmp_path):
    for power, name in enumerate(["_even", "skewed"], 1):
        matrices = {f"{name}{seed}": Tsp(random_problem(12, seed).matrix() ** power, "EXPLICIT") for seed in range(22)}
        labels = pd.DataFrame({"instance": list(matrices), "label": f"solver{power}", "fold": [1, 2] * 11})
        study.import_(matrices, set=name, labels=labels)
    result = study.report(tmp_path / "x.html", model="rf:trees=3", figures="svg", jobs=1)
    assert "<!-- _even -->" in (tmp_path / "x-files/map-by-set.svg").read_text()
    curves, whole = (pd.read_csv(tmp_path / f"x-files/{name}.csv") for name in ("learning-curves", "selectors"))
    assert curves["training_instances"].tolist() == [11, 11, 22, 22]
    assert curves["accuracy_percent"].tolist()[2:] == whole["accuracy_percent"].tolist()
    assert "learning-curves.svg" in result.files


def test_a_new_report_replaces_its_own_files_and_no_others(tmp_path, write):
    folder = tmp_path / "x-files"
    replace_files(folder, [write(name, "old") for name in ("kept.csv", "stale.pdf", "edited.tex")])
    write("x-files/edited.tex", "mine")
    write("x-files/notes.csv", "mine")
    for name in ("edited.tex", "notes.csv"):
        with pytest.raises(TspselError, match=f"would overwrite {name}"):
            replace_files(folder, [write("kept.csv", "new"), write(name, "new")])
    assert (folder / "kept.csv").read_text() == "old"
    replace_files(folder, [tmp_path / "kept.csv"])
    contents = {path.name: path.read_text() for path in folder.glob("[!.]*")}
    assert contents == {"kept.csv": "new", "edited.tex": "mine", "notes.csv": "mine"}


def test_a_table_keeps_names_as_text_and_numbers_whole(tmp_path):
    names, means = ["=_%&#${}~^\\<>|", "[a]--b"], [Mean(1 / 3, -0.25, 1234.5), None]
    table = Table([Column("name", "name", names), Column("cost", "cost, %", means)])
    table.write_csv(tmp_path / "t.csv")
    table.write_latex(tmp_path / "t.tex")
    assert (tmp_path / "t.csv").read_text().splitlines()[:2] == [
        "name,cost,cost_low,cost_high",
        f"'{names[0]},{1 / 3},-0.25,1234.5",
    ]
    assert (tmp_path / "t.tex").read_text().splitlines()[2:6] == [
        r"name & cost, \% \\",
        r"\midrule",
        r"=\_\%\&\#\$\{\}\textasciitilde{}\textasciicircum{}\textbackslash{}\textless{}\textgreater{}\textbar{}"
        r" & 0.333 [$-$0.250, 1,234.500] \\",
        r"{}[a]-{}-b &  \\",
    ]


def test_a_history_that_began_late_is_not_passed_off_as_whole(study):
    study.import_({"a": random_problem(5)})
    assert not Provenance.of(study.folder, {}).lacks_beginning
    (study.folder / "history.jsonl").write_text('["tspsel", "label", "--solvers", "eax"]\n')
    assert Provenance.of(study.folder, {}).lacks_beginning


def test_contributions_agree_with_brute_force():
    shapley, orders = np.zeros_like(COSTS), list(map(list, permutations(range(4))))
    for order in orders:
        oracles = np.minimum.accumulate(np.column_stack([COSTS.max(axis=1), COSTS[:, order]]), axis=1)
        shapley[:, order] -= np.diff(oracles) / len(orders)
    assert shapley_values(COSTS) == pytest.approx(shapley)
    without = [np.delete(COSTS, column, axis=1).min(axis=1) - COSTS.min(axis=1) for column in range(4)]
    assert marginal_contributions(COSTS) == pytest.approx(np.transpose(without))


def test_friedman_agrees_with_scipy_and_counts_a_group_once():
    expected = pytest.approx(stats.friedmanchisquare(*COSTS.T).pvalue)
    assert Ranking.of(COSTS, np.arange(20)).friedman_p == expected
    assert Ranking.of(COSTS.repeat(3, axis=0), np.arange(20).repeat(3)).friedman_p == expected
    assert Ranking.of(np.ones((5, 2)), np.arange(5)).friedman_p == 1


@pytest.mark.parametrize(("solvers", "published"), [(2, 1.960), (4, 2.569), (10, 3.164)])
def test_the_critical_difference_follows_the_table_of_demsar(solvers, published):
    expected = published * np.sqrt(solvers * (solvers + 1) / (6 * 14))
    assert Ranking(np.ones((14, solvers))).critical_difference == pytest.approx(expected, rel=1e-3)


def test_bars_join_only_the_solvers_that_cannot_be_told_apart():
    assert Ranking(np.tile([3.0, 1, 2, 4], (10, 1))).cliques() == [(1, 2), (2, 3), (3, 4)]
    assert Ranking(np.tile([3.0, 1, 2, 4], (100, 1))).cliques() == []
    assert Ranking(np.tile([3.0, 1, 2, 4], (2, 1))).cliques() == [(1, 4)]


def test_holm_corrects_step_by_step():
    assert holm([0.04, 0.005, 0.03, 0.01, 0.9]) == pytest.approx([0.09, 0.025, 0.09, 0.04, 0.9])


@pytest.mark.parametrize(("model", "kind"), [("glance", "tsp"), ("hybrid", "tsp"), ("hybrid", "jssp"), ("rf", "tsp")])
def test_every_feature_has_an_explanation(model, kind):
    names = features_of(random_problem(20)) if model == "rf" else Model.load(model).feature_names(kind)
    assert [name for name in names if not (explain(name, model, kind) and explain(name))] == []


def test_explanations_tell_namesakes_apart_and_need_no_numpy():
    assert explain("near3_q2") == (
        "The 2nd percentile of a city's distance to its 3rd nearest neighbour, in mean tour edges."
    )
    assert "durations" not in explain("spread", "glance")
    assert all(word in explain("spread") for word in ("durations", "distances"))
    assert explain("my_own_mean") is explain("near1_nothing") is None
    code = "import sys, tspsel.features.glossary; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
