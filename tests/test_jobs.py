"""The four jobs of docs/python.md, each by the command and by its script."""

import csv
import json
import runpy
import shutil
from pathlib import Path

import openpyxl
import pytest

from nlprepro.tests import users_files
from nlprepro.tests.users_files import ROOT, objects, write_csv, write_sheet

pytestmark = pytest.mark.usefixtures("every_encoder_is_tiny")


@pytest.fixture
def script(monkeypatch):
    def run(name, *arguments):
        monkeypatch.setattr("sys.argv", [name, *map(str, arguments)])
        return runpy.run_path(str(ROOT / "examples/jobs" / name))

    return run


def test_a_korean_sheet_comes_back_labelled(repro, script):
    reviews = users_files.reviews("ko")
    rows = [(n, text, label if n % 4 else None) for n, (text, label) in enumerate(reviews)]
    write_sheet("리뷰.xlsx", [["고객 리뷰"], [], ["번호", "Text", "Label "], *rows])
    repro("textgcn", "--dataset", "리뷰.xlsx", "--out", "run", "--no-report")
    script("classify_sheet.py", "리뷰.xlsx", "answers.xlsx")
    for path, column in [("run/리뷰.filled.xlsx", 2), ("answers.xlsx", 3)]:
        found = list(openpyxl.load_workbook(path).active.values)[1:]
        assert [row[:2] for row in found] == [row[:2] for row in rows]
        right = [row[column] == label for row, (_, label) in zip(found, reviews, strict=True)]
        assert sum(right[::4]) > 0.7 * len(right[::4])


def test_two_encoders_give_a_figure(repro, script, tiny_bert, tiny_roberta):
    users_files.write_treebank("my.conllu")
    both = "--encoder", tiny_bert, "--encoder", tiny_roberta
    printed = repro("probing", "--dataset", "my.conllu", *both, "--out", "run", "--json").stdout
    found = script("compare_encoders.py", "my.conllu", "figure.pdf", tiny_bert, tiny_roberta)
    for name, by_task in found["metrics"].items():
        recorded = json.loads(printed)["encoders"][name]["metrics"]
        assert by_task["pos"]["f1_by_layer"] == recorded["pos"]["f1_by_layer"]
    assert len(found["metrics"]) == 2
    for path in ("run/figures/depth-profiles.pdf", "figure.pdf"):
        assert Path(path).read_bytes().startswith(b"%PDF")


def test_a_folder_of_text_gives_facts(repro, script):
    given = ROOT / "examples/snowball-ko"
    lines = (given / "corpus.txt").read_text("utf-8").splitlines(keepends=True)
    Path("news").mkdir()
    for name, part in {"a": lines[:5], "b": lines[5:]}.items():
        Path(f"news/{name}.txt").write_text("".join(part), "utf-8")
    examples, names = given / "examples.csv", given / "names.txt"
    options = "--examples", examples, "--corpus", "news", "--names", names, "--out", "run"
    repro("snowball", "--relation", "회장", *options, "--no-report")
    script("teach_relation.py", "회장", examples, "news", "facts.jsonl", names)
    with Path("run/facts.csv").open(encoding="utf-8-sig") as file:
        tables = list(csv.DictReader(file)), objects("facts.jsonl")
    by_command, by_script = ([(f["head"], f["tail"], f["text"]) for f in each] for each in tables)
    assert by_command == by_script != []


def test_a_folder_is_summarised_before_and_after_training(repro, script):
    users_files.write_articles("articles")
    shutil.copy(ROOT / "LICENSE", "articles/scan.pdf")
    write_csv("pairs.csv", [("text", "summary"), *users_files.pairs()])
    found = script("summarise_folder.py", "articles", "pairs.csv")
    found["model"].save("mine")
    for key, options in {"untrained": [], "trained": ["--model", "mine"]}.items():
        said = repro("summarize", "articles", *options, "--output", "out.jsonl").stderr
        assert "another kind: 'scan.pdf'" in said
        assert objects("out.jsonl") == [
            {"source": str(Path("articles", name)), "summary": summary}
            for name, summary in zip(["a.txt", "b.txt"], found[key], strict=True)
        ]
