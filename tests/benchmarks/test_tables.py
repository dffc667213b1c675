import csv

import pytest

from nlprepro.benchmarks.catalogue import TABLES
from nlprepro.benchmarks.cells import accuracy, spread
from nlprepro.benchmarks.experiment import SHIPPED, Claim, Records
from nlprepro.benchmarks.formats import to_latex, to_markdown, write_csv
from nlprepro.benchmarks.verdicts import judge, verdict
from nlprepro.common.runs.record import Record
from nlprepro.common.runs.report import Table


def test_cells():
    assert [spread(v) for v in ([], [1.234], [1, 2, 3])] == [
        "not run",
        "1.23 (1)",
        "2.00 ± 1.00 (3)",
    ]


def test_cells_stay_text_in_every_format(tmp_path):
    table = Table(["a", "b"], [["=x|<y>_50%", None]], "Note.", numeric=[1])
    assert to_markdown(table) == "| a | b |\n| --- | ---: |\n| =x\\|&lt;y>_50% | – |\n\nNote."
    assert to_latex(table).splitlines()[::4] == [
        r"\begin{tabular}{lr}",
        r"=x\textbar{}\textless{}y\textgreater{}\_50\% & – \\",
    ]
    write_csv(tmp_path / "t.csv", table)
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["a", "b"], ["'=x|<y>_50%", ""]]


@pytest.mark.parametrize(
    ("ours", "expected"),
    [
        ([79.5], "reproduced"),
        ([79.4], "below"),
        ([80.6], "above"),
        ([78.5, 79.5], "reproduced"),  # a standard error of 0.5 widens the margin to 1.5
        ([77.9, 78.9], "below"),
    ],
)
def test_the_rule(ours, expected):
    assert judge(80, ours) == expected


def test_some_figures_get_no_verdict():
    record = Record(system="", dataset="", recipe="", seed=0, metrics={"accuracy": 0.8})

    def said(found, **marks):
        return verdict(Claim("", 80, None, accuracy, **marks), found)

    assert said([record]) == "reproduced"
    assert said([]) == "not run"
    assert said([record], confirmed=False) == "none: unconfirmed"
    assert said([record], caveat="another corpus") == "not comparable: another corpus"
    record.details["stand_ins"] = {"mr": "sample"}
    assert said([record]) == "not comparable: sample stands in for mr"


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name)
def test_a_table_without_records_says_not_run(table, tmp_path):
    blocks = [block for block in table.draw(Records(tmp_path)) if isinstance(block, str | Table)]
    assert "not run" in "".join(map(to_markdown, blocks)).lower()
    assert all(claim.experiment in table.experiments for claim in table.claims)


def test_the_committed_tables_are_those_of_the_committed_records(repro, tmp_path):
    repro("bench", "--shipped", "--out", "drawn")
    drawn, committed = (
        {path.name: path.read_text("utf-8") for path in (folder / "tables").glob("*.md")}
        for folder in (tmp_path / "drawn", SHIPPED)
    )
    assert drawn == committed


def test_a_csv_has_means_deviations_and_runs_as_numbers(tmp_path):
    rows = [["a", "2.00 ± 1.00 (3)"], ["b", "-0.25 (1)"], ["c", "not run"], ["cited", "86.3"]]
    write_csv(tmp_path / "t.csv", Table(["Model", "MR"], rows, ""))
    assert (tmp_path / "t.csv").read_text(encoding="utf-8-sig").splitlines() == [
        'Model,MR,"MR, deviation","MR, runs"',
        "a,2,1,3",
        "b,-0.25,,1",
        "c,not run,,",
        "cited,86.3,,",
    ]
