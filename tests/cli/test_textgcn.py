import csv
import json
import subprocess
import sys

import pytest

from nlprepro.common.training.checkpoints import Checkpoints
from nlprepro.textgcn.training import Trainer

QUICK = "--no-report", "--epochs", "8"


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def read_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_the_bare_command(repro, tmp_path):
    result = repro("textgcn")
    assert result.stdout.startswith("Data:  sample: 300 train, 100 test; 5 classes\n")
    assert "TextGCN + n-grams, recipe tuned" in result.stdout
    assert "demonstration" in result.stdout
    (run,) = (tmp_path / "runs").iterdir()
    record = json.loads((run / "result.json").read_text())
    rows = read_lines((run / "predictions.jsonl").read_text())
    right = [row["label"] == row["gold"] for row in rows if row["split"] == "test"]
    assert record["metrics"]["accuracy"] == sum(right) / 100
    assert {"read", "prepare", "fit", "evaluate", "total"} <= record["seconds"].keys()
    assert f"{record['metrics']['accuracy']:.2%}" in (run / "report.html").read_text()
    assert str(tmp_path) not in json.dumps(record)


def test_mr_reproduces_the_paper(repro, real_corpus):
    real_corpus("mr")
    record = json.loads(repro("textgcn", "--dataset", "MR", "--json", "--no-report").stdout)
    assert (record["recipe"], record["data"]) == ("paper", {"train": 7108, "test": 3554})
    assert record["metrics"]["accuracy"] == pytest.approx(0.7674, abs=0.01)
    assert record["baselines"]["tfidf_svm"]["accuracy"] == pytest.approx(0.7608, abs=1e-4)


def test_an_option_wins_over_the_recipe(repro):
    options = "--no-ngrams", "--hidden-size", "8", "--baselines", "all", "--json"
    record = json.loads(repro("textgcn", *QUICK, *options).stdout)
    assert (record["model"], record["epochs"], record["config"]["hidden_size"]) == ("TextGCN", 8, 8)
    assert record["config"]["cleaner"] == "unicode"
    assert record["baselines"].keys() == {"tfidf_svm", "tfidf_logistic", "sgc"}


def test_kept_out_texts_get_the_saved_models_answers(repro, tmp_path, sample):
    repro("textgcn", *QUICK, "--inductive", "--out", "run")
    row = sample.rows("test")[0]
    (tmp_path / "new.txt").write_text(sample.texts[row])
    (answer,) = read_lines(repro("predict", "run", "new.txt").stdout)
    stored = read_lines((tmp_path / "run/predictions.jsonl").read_text())[row]
    assert answer["probabilities"] == stored["probabilities"]


def test_a_users_partly_labelled_file(repro, tmp_path, sample):
    rows = [[text, label] for text, label in zip(sample.texts, sample.labels, strict=True)]
    rows += [["The coach praised the team after the match.", ""], ["only one of these", "rare"]]
    write_csv(tmp_path / "mine.csv", [["Body", "Topic"], *rows])
    columns = "--text-column", "Body", "--label-column", "Topic"
    result = repro("textgcn", "--dataset", "mine.csv", *columns, *QUICK, "--out", "run", "--json")
    record = json.loads(result.stdout)
    assert record["data"] == {"train": 321, "test": 80, "unlabelled": 1}
    assert any("trained on all labels" in note for note in record["notes"])
    found = read_lines((tmp_path / "run/predictions.jsonl").read_text())
    right = [row["label"] == row["gold"] for row in found if row["split"] == "test"]
    assert record["metrics"]["accuracy"] == sum(right) / 80 < 1
    (filled,) = (tmp_path / "run").glob("*.csv")
    assert "after the match.,sport" in filled.read_text()

    # The saved model has learnt the held-out labels too.
    again = read_lines(repro("predict", "run/model", "mine.csv", *columns[:2]).stdout)
    assert [answer["label"] for answer in again[:400]] == sample.labels


def test_predict(repro, tmp_path):
    repro("textgcn", *QUICK, "--out", "run")
    write_csv(tmp_path / "new.csv", [["id", "text"], [1, "The coach lost the match"], [2, ""]])
    first, empty = read_lines(repro("predict", "run", "new.csv", "--explain", "2").stdout)
    assert first["label"] == "sport"
    assert {each["word"] for each in first["words"]} == {"coach", "match"}
    assert sum(first["probabilities"].values()) == pytest.approx(1)
    assert empty["no_known_words"]
    assert "no_known_words" not in first

    repro("predict", "run", "new.csv", "--output", "out.csv")
    lines = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()
    assert lines[0].startswith("id,text,predicted_label,probability,")
    assert lines[1].startswith("1,The coach lost the match,sport,")
    assert (
        "is an input" in repro("predict", "run", "new.csv", "--output", "new.csv", status=2).stderr
    )


def test_ctrl_c_keeps_the_last_run_and_resume_finishes_the_new_one(repro, tmp_path, monkeypatch):
    command = "textgcn", *QUICK, "--out", "run"
    repro(*command)
    expected = (tmp_path / "run/predictions.jsonl").read_bytes()
    repro(*command, "--seed", "1")
    before = (tmp_path / "run/result.json").read_bytes()

    epoch, calls = Trainer.epoch, []

    def interrupted(self):
        calls.append(self.epochs)
        if len(calls) == 13:
            raise KeyboardInterrupt
        epoch(self)

    monkeypatch.setattr(Trainer, "epoch", interrupted)
    monkeypatch.setattr(Checkpoints.__init__, "__defaults__", (None, 0))
    repro(*command, status=130)
    assert (tmp_path / "run/result.json").read_bytes() == before
    assert "have changed" in repro(*command, "--resume", "--dropout", "0.1", status=2).stderr
    repro(*command, "--resume")
    assert calls[12:14] == [4, 4]
    assert (tmp_path / "run/predictions.jsonl").read_bytes() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--dataset nowhere", "Unknown dataset"),
        ("--dataset empty.csv", "is empty"),
        ("--dataset one.csv", "only one class"),
        ("--dataset one.csv --label-column topic", "no column 'topic'"),
        ("--dataset cp949.csv", "--encoding"),
        ("--out .", "not a run's folder"),
        ("--dataset sample-ko --recipe paper", "would delete most"),
        ("--learning-rate 1e30", "not finite"),
        ("--window-size 1", "at least 2"),
        ("--device tpu", "Unknown device"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(repro, tmp_path, arguments, message):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "one.csv").write_text("text,label\na,x\nb,x\n")
    (tmp_path / "cp949.csv").write_text("text,label\n배송,x\n", encoding="cp949")
    result = repro("textgcn", *arguments.split(), status=2)
    assert result.stderr.count("Error: ") == 1
    assert message in result.stderr
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("arguments", ["--help", "textgcn --help", "textgcn --epochs many"])
def test_help_and_usage_errors_import_nothing_heavy(arguments):
    code = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
        "from nlprepro.cli.main import main; main()"
    )
    command = [sys.executable, "-c", code, *arguments.split()]
    printed = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "Usage: repro" in printed.stdout + printed.stderr
    assert not {"torch", "numpy", "sklearn", "matplotlib"} & set(printed.stdout.split())


def test_limit_may_leave_a_class_to_the_held_out_rows_alone(repro, tmp_path, sample):
    write_csv(
        tmp_path / "s.csv", [["text", "label"], *zip(sample.texts, sample.labels, strict=True)]
    )
    repro("textgcn", "--dataset", "s.csv", "--limit", "4", *QUICK, "--out", "run")
    rows = read_lines((tmp_path / "run/predictions.jsonl").read_text())
    unseen = {row["gold"] for row in rows} - {
        row["gold"] for row in rows if row["split"] == "train"
    }
    assert unseen
    assert {row["probabilities"][c] for row in rows if row["split"] == "test" for c in unseen} == {
        0
    }
