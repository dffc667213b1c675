from dataclasses import replace

import pytest

from nlprepro.benchmarks.catalogue import TABLES
from nlprepro.benchmarks.experiment import SHIPPED, Experiment, Records, ResultTable
from nlprepro.benchmarks.experiments.textgcn import runs
from nlprepro.benchmarks.render import accuracies, spread, to_markdown
from nlprepro.benchmarks.run import missing_jobs, run_jobs
from nlprepro.common.runs.report import Table

SETTINGS = {"epochs": 3, "drop_stop_words": False}
EXPERIMENT = Experiment("demo/sample", runs.paper, "sample", SETTINGS, seeds=2, paper_seeds=3)


def missing(folder, experiment=EXPERIMENT, tier="cpu"):
    table = ResultTable("demo", "Demo", [experiment], list)
    return [seeds for _, seeds in missing_jobs([table], Records(folder), tier)]


def test_only_what_is_missing_runs_and_a_failure_stops_nothing(tmp_path):
    assert missing(tmp_path) == [[0, 1]]
    broken = replace(EXPERIMENT, name="demo/broken", dataset="nowhere")
    assert run_jobs([(broken, [0]), (EXPERIMENT, [0, 1])], tmp_path) == ["demo/broken"]
    found = Records(tmp_path).of(EXPERIMENT)
    assert [(record.seed, record.epochs) for record in found] == [(0, 3), (1, 3)]
    assert accuracies(found) == [100 * record.metrics["accuracy"] for record in found]

    assert missing(tmp_path) == []
    assert missing(tmp_path, tier="paper") == [[2]]
    assert missing(tmp_path, replace(EXPERIMENT, settings={"epochs": 4})) == [[0, 1]]
    Records(tmp_path).path(EXPERIMENT, 1).write_text("{")
    assert missing(tmp_path) == [[1]]


def test_cells():
    assert [spread(v) for v in ([], [1.234], [1, 2, 3])] == [
        "not run",
        "1.23 (1)",
        "2.00 ± 1.00 (3)",
    ]
    table = Table(["a", "b"], [["x|y", None]], "Note.", numeric=[1])
    assert to_markdown(table) == "| a | b |\n| --- | ---: |\n| x\\|y | – |\n\nNote."


def test_an_unknown_table_lists_the_known_ones(repro):
    assert "textgcn-accuracy" in repro("bench", "nothing", status=2).stderr


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name)
def test_a_table_without_records_says_not_run(table, tmp_path):
    blocks = [block for block in table.draw(Records(tmp_path)) if isinstance(block, str | Table)]
    assert "not run" in "".join(map(to_markdown, blocks))


def test_the_committed_tables_are_those_of_the_committed_records(repro, tmp_path):
    repro("bench", "--shipped", "--out", "drawn")
    drawn, committed = (
        {path.name: path.read_text("utf-8") for path in (folder / "tables").glob("*.md")}
        for folder in (tmp_path / "drawn", SHIPPED)
    )
    assert drawn == committed


def test_every_textgcn_experiment_has_its_records():
    tables = [table for table in TABLES if table.name.startswith("textgcn")]
    assert missing_jobs(tables, Records(SHIPPED), "cpu") == []
