import csv
import json
import unicodedata
from pathlib import Path

import pytest
from click.testing import CliRunner

from nlprepro.bertsum import BertSum
from nlprepro.cli.main import repro as command

ARTICLE = (
    "Town news\r\n\r\nThe council met on Monday and voted to close the old bridge\r\n"
    "for a year. Buses will use the new road.\r\n\r\n- Shops fear a loss of trade.\r\n"
    "- The <b>work</b> costs \x1b[31m a lot [SEP] of money.\r\n"
)


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def write_csv(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


@pytest.fixture(scope="module")
def rows(sample_texts):
    texts = [text.split(". ")[0].rstrip(".") + "." for text in sample_texts["en"]]
    return [(" ".join(texts[n : n + 4]), texts[n + 1]) for n in range(0, 100, 4)]


@pytest.fixture(scope="module")
def run(tmp_path_factory, rows, tiny_bert):
    folder = tmp_path_factory.mktemp("bertsum")
    write_csv(folder / "pairs.csv", [("Text", "summary"), *rows, (rows[0][0], ""), ("", "Lost")])
    arguments = ["bertsum", "--dataset", folder / "pairs.csv", "--encoder", tiny_bert, "--rerank"]
    result = CliRunner().invoke(command, list(map(str, [*arguments, "--out", folder / "run"])))
    assert result.exit_code == 0, result.output
    return folder / "run", result


@pytest.fixture(params=["ranker", "model"])
def summarize(request, repro, tiny_bert):
    if request.param == "ranker":
        chosen = "--encoder", tiny_bert
    else:
        chosen = "--model", request.getfixturevalue("run")[0]
    return lambda *arguments, **options: repro("summarize", *arguments, *chosen, **options)


def test_a_run_prints_and_records_its_scores(run):
    folder, result = run
    record = json.loads((folder / "result.json").read_text())
    assert result.stdout.startswith("Data:  pairs.csv: 22 train, 5 test")
    assert "Dropped from the training rows: 1 with no summary, 1 with no text." in result.stderr
    assert (record["recipe"], record["chosen"]["sentences"]) == ("tuned", 1)
    assert record["metrics"].keys() == {"rouge1", "rouge2", "rougeLsum"}
    assert record["baselines"]["oracle"]["rouge1"] == 1 > record["baselines"]["lead"]["rouge1"]
    low, high = record["intervals"]["lead"]["rouge1"]
    assert f"({100 * low:.1f}–{100 * high:.1f})" in result.stdout
    assert "Position of the picks" in (folder / "report.html").read_text()
    predictions = objects((folder / "predictions.jsonl").read_text())
    assert [each["split"] for each in predictions] == ["test"] * 5 + ["unlabelled"]


def test_predict_and_summarize_repeat_the_runs_predictions(repro, run):
    folder, table = run[0], run[0].parent / "pairs.csv"
    found = objects(repro("predict", folder, table).stdout)
    assert found == objects(repro("summarize", table, "--model", folder, "--json").stdout)
    assert found[-1] == {"summary": "", "sentences": []}
    for each in objects((folder / "predictions.jsonl").read_text()):
        assert each["sentences"] == found[each["row"] - 2]["sentences"]


def test_test_references_change_nothing_but_the_score(repro, rows, tiny_bert):
    write_csv("train.csv", [("article", "highlights"), *rows[:12]])
    records, picks = [], []
    for out, shift in (("a", 0), ("b", 1)):
        test = [(rows[n][0], rows[n + shift][1]) for n in range(12, 18)]
        write_csv("test.csv", [("article", "highlights"), *test])
        settings = "--encoder", tiny_bert, "--recipe", "short", "--epochs", 1, "--rerank"
        result = repro(
            "bertsum", "--dataset", ".", *settings, "--out", out, "--json", "--no-report"
        )
        records.append(json.loads(result.stdout))
        picks.append([o["sentences"] for o in objects(Path(out, "predictions.jsonl").read_text())])
    assert picks[0] == picks[1]
    assert records[0]["metrics"] != records[1]["metrics"]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_offsets_count_in_the_file_as_it_is(summarize, sample_texts, form):
    text = unicodedata.normalize(form, ARTICLE + "\n😀 " + " ".join(sample_texts["ko"][:3]))
    Path("a.txt").write_text(text, "utf-8-sig", newline="")
    [found] = objects(summarize("a.txt", "--json", "--sentences", 5).stdout)
    starts = [each["start"] for each in found["sentences"]]
    assert starts == sorted(set(starts))
    assert len(starts) == 5
    assert found["summary"] == "\n".join(text[s["start"] : s["end"]] for s in found["sentences"])
    assert "Town news" not in found["summary"]


def test_users_text_stays_text(summarize):
    Path("a.md").write_text(ARTICLE, newline="")
    printed = summarize("a.md", "--sentences", 4, "--html", "page.html").stdout
    assert printed.splitlines()[-1] == r"The <b>work</b> costs \x1b[31m a lot [SEP] of money."
    page = Path("page.html").read_text()
    assert page.count("<mark ") == 4
    assert "<b>" not in page
    assert "Town news\n\n<mark" in page


def test_several_files_and_an_output_table(summarize, rows):
    Path("a.txt").write_text("Only one sentence")
    write_csv("b.csv", [("id", "text"), (7, rows[0][0]), (8, "")])
    assert summarize("a.txt", "b.csv").stdout.startswith(
        "== a.txt\nOnly one sentence\n\n== b.csv, r"
    )
    found = objects(summarize("a.txt", "b.csv", "--json").stdout)
    assert [each["source"] for each in found] == ["a.txt", "b.csv, row 2", "b.csv, row 3"]
    summarize("b.csv", "--words", 500, "--output", "out.jsonl")
    written = objects(Path("out.jsonl").read_text())
    assert [(o["id"], o["summary"].replace("\n", " ")) for o in written] == [
        ("7", rows[0][0]),
        ("8", ""),
    ]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.txt", b"", (), "a.txt is empty"),
        ("a.txt", b" \n\n", (), "a.txt is empty"),
        ("a.csv", b"id,text\n1,\n", (), "a.csv is empty"),
        ("a.csv", b"id,body\n1,Hello\n", (), "--text-column"),
        ("a.txt", "안녕".encode("cp949"), (), "--encoding"),
        ("a.pdf", b"%PDF-1.7", (), "not plain text"),
        ("a.txt", "Hello".encode("utf-16-le"), (), "not plain text"),
        ("a.csv", b"text\nHello\n", ("--output", "a.csv"), "is an input"),
        ("a.txt", b"Hello", ("--html", "a.txt"), "End it in .html"),
        ("a.txt", b"Hello", ("--sentences", 1, "--words", 9), "not both"),
        ("a.txt", b"Hello", ("--sentences", 0), "--sentences"),
        ("a.txt", b"Hello", ("--model", "nowhere"), "No saved model"),
    ],
)
def test_bad_input_gets_one_message(repro, name, content, options, message):
    Path(name).write_bytes(content)
    result = repro("summarize", name, *options, status=2)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("Error:")) == ("", 1)
    assert Path(name).read_bytes() == content


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("text,summary\nSome text.,\n,A summary\n", "no row with both a text and a summary"),
        ("text,summary\nOne. Two.,x\nThree. Four.,y\nFive.,Five\n", "no usable pair to train on"),
    ],
)
def test_a_table_with_no_usable_pair_gets_one_message(repro, content, message):
    Path("pairs.csv").write_text(content)
    result = repro("bertsum", "--dataset", "pairs.csv", status=2)
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert not Path("runs").exists()


def test_a_saved_run_loads_in_python(run):
    from nlprepro import load

    assert isinstance(load(run[0]), BertSum)
