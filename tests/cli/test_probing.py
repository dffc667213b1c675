import json
from importlib.resources import files
from pathlib import Path

import pytest
from sklearn.metrics import f1_score

from nlprepro.common.encoder.encoder import Encoder
from nlprepro.probing.training import Trainer
from nlprepro.tests.probing.conftest import sample_bert  # noqa: F401

SAMPLE = files("nlprepro.probing") / "sample"
SMALL = ("--projection-size", 8, "--hidden-size", 8, "--mix-seeds", 2, "--epochs", 2)


@pytest.fixture
def probing(repro, sample_bert, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setenv("REPRO_CACHE", str(tmp_path / "cache"))

    def run(*arguments, encoder=sample_bert, **options):
        return repro("probing", "--encoder", encoder, *SMALL, *arguments, **options)

    return run


def forbid(monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, lambda *_: pytest.fail(f"{name} was called"))


def korean_treebank(texts):
    def rows(words):
        for i, word in enumerate(words, start=1):
            tag, head = ("VERB", "0\troot") if i == len(words) else ("NOUN", f"{len(words)}\tdep")
            yield f"{i}\t{word}\t_\t{tag}\t_\t_\t{head}\t_\t_\n"

    path = Path("한국어.conllu")
    path.write_text("\n".join("".join(rows(text.split())) for text in texts[:20]), "utf-8")
    return path


def test_the_sample_gives_a_report_with_figures_verdicts_and_a_warning(probing):
    result = probing("--limit", 12, "--out", "run", "--trace", "He <b>sold</b> $x$ \x1b[2J")
    assert result.stdout.startswith("Data:  sample")
    assert "too small for conclusions" in result.stdout
    assert "repro probing --dataset open" in result.stdout
    assert "undefined" in result.stdout
    assert "\x1b" not in result.output
    drawn = {path.stem for path in Path("run/figures").iterdir()}
    assert drawn >= {"summary", "profiles", "curves", "trace-1", "ambiguous-1"}
    record, page = (Path("run", name).read_text("utf-8") for name in ("result.json", "report.html"))
    record = json.loads(record)
    assert page.count("<svg") == len(drawn)
    assert "<b>" not in page
    assert record["schedule"] in page
    assert len(record["observations"]) == 5
    assert all(f">{each['verdict']}</td>" in page for each in record["observations"])
    assert list(record["metrics"]) == [
        "pos",
        "constituents",
        "dependencies",
        "entities",
        "srl",
        "coref",
    ]


def test_the_record_alone_is_printed_and_its_f1_follows_from_the_predictions(probing):
    options = "--task", "coref", "--epochs", 15, "--learning-rate", 0.03, "--no-report"
    record = json.loads(probing(*options, "--json", "--out", "run").stdout)
    assert record == json.loads(Path("run/result.json").read_text("utf-8"))
    assert record["metrics"]["coref"].keys() >= {
        *("f1_by_layer", "mixing_weights", "center_of_gravity"),
        *("expected_layer", "kl_mixing", "kl_delta"),
    }
    assert (record["recipe"], record["epochs"]) == ("tuned", 15)
    assert list(record["baselines"]["coref"]) == ["majority"]
    rows = list(map(json.loads, Path("run/predictions.jsonl").read_text().splitlines()))
    assert (rows[2]["file"], rows[2]["row"], rows[2]["split"]) == ("dev.jsonl", 3, "dev")
    gold, said = (
        ["1" in t[key] for row in rows for t in row["targets"]] for key in ("gold", "labels")
    )
    assert record["metrics"]["coref"]["f1_by_layer"][-1] == pytest.approx(f1_score(gold, said))
    assert not Path("run/report.html").exists()


def test_a_saved_run_traces_and_predicts_without_training_and_stays_whole(
    probing, repro, monkeypatch
):
    trace = "--trace", "The market rose."
    options = "--task", "pos", "--task", "entities", "--no-report", "--json"
    record = json.loads(probing(*options, *trace, "--out", "run").stdout)
    before = {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()}
    forbid(monkeypatch, Trainer, "take_step")
    again = repro("probing", "--model", "run", *trace, "--json", "--out", "traced")
    assert json.loads(again.stdout)["traces"] == record["traces"]
    assert Path("traced/figures/trace-1.svg").is_file()
    for how in (["--out", "run"], ["--model", "run/model", "--out", "run"]):
        assert "market: " in repro("probing", *how, *trace, "--no-report").stdout
    assert before == {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()}
    assert "Add --trace" in repro("probing", "--model", "run", status=2).stderr
    assert (
        "Leave out --seed"
        in repro("probing", "--model", "run", *trace, "--seed", 0, status=2).stderr
    )

    first = json.loads(
        repro("predict", "run", SAMPLE / "entities/dev.jsonl").stdout.splitlines()[0]
    )
    assert [(t["task"], t["span1"]) for t in first["targets"]] == [
        ("pos", [6, 7]),
        ("entities", [6, 7]),
    ]
    Path("new.txt").write_text("The market rose.\n\n")
    repro("predict", "run", "new.txt", "--output", "new.jsonl")
    rows = list(map(json.loads, Path("new.jsonl").read_text().splitlines()))
    assert [len(row["predicted_targets"]) > 4 for row in rows] == [True, False]
    assert rows[0]["predicted_words"] == "The market rose ."


def test_several_encoders_and_all_baselines_share_one_report(probing, tiny_roberta):
    extras = "--lexical", "--random-encoder", "--control", "--description-length", "--single-layers"
    options = "--task", "entities", "--limit", 8, "--json", "--out", "run"
    record = json.loads(probing("--encoder", tiny_roberta, *extras, *options).stdout)
    first, second = record["encoders"].values()
    assert first["metrics"] == record["metrics"] != second["metrics"]
    assert all(Path("run", name).exists() for name in ("model-2", "figures/depth-profiles.svg"))
    page = Path("run/report.html").read_text("utf-8")
    for row in ("F1, lexical", "F1, random encoder", "Selectivity", "Compression"):
        assert page.count(f">{row}</td>") == 2


def test_a_korean_treebank_needs_an_encoder_that_reads_it(probing, sample_texts, tiny_bert):
    options = "--dataset", korean_treebank(sample_texts["ko"]), "--no-report"
    assert (
        "pos           배송이: "
        in probing(*options, "--trace", "배송이 늦어요.", encoder=tiny_bert).stdout
    )
    assert "cannot read" in probing(*options, status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--dataset", "bad.jsonl"], "bad.jsonl, line 2: span1 [1, 3] is outside its sentence"),
        (["--dataset", "bad.conllu"], "bad.conllu, line 2: a CoNLL-U line has 10 columns"),
        (["--trace", "[[open"], "do not pair up"),
        (["--encoder", "."], "holds no encoder"),
        (["--task", "ner"], "no task 'ner'"),
        (["--task", "srl", "--max-length", 3], "Raise --max-length"),
        (["--keep-embeddings"], "Add --random-encoder"),
        (["--steps", 0], "--steps"),
    ],
)
def test_bad_input_gets_one_message_before_anything_is_encoded(
    probing, monkeypatch, arguments, message
):
    rows = ({"text": "a b", "targets": [{"span1": [1, end], "label": "X"}]} for end in (2, 3))
    Path("bad.jsonl").write_text("\n".join(map(json.dumps, rows)))
    Path("bad.conllu").write_text("# text = a\n1\ta\tNOUN\n")
    forbid(monkeypatch, Encoder, "stream")
    errors = probing(*arguments, status=2).stderr
    assert errors.count("Error:") == 1
    assert message in errors
    assert not Path("runs").exists()


def test_unreadable_words_and_truncated_spans_are_counted(probing):
    targets = [{"span1": [i, i + 1], "label": "XY"[i % 2]} for i in range(5)]
    Path("t.jsonl").write_text(json.dumps({"text": "the \u200b market in the", "targets": targets}))
    result = probing("--dataset", "t.jsonl", "--dev", "t.jsonl", "--max-length", 4, "--json")
    sizes = json.loads(result.stdout)["data"]["t"]
    lost = "words_without_pieces", "targets_without_pieces", "targets_truncated"
    assert [sizes[key] for key in lost] == [2, 2, 4]
    assert "words with no pieces: 2" in result.stderr
    assert "too long for the encoder: 4" in result.stderr


def test_a_resumed_run_keeps_its_finished_tasks(probing, monkeypatch):
    options = "--task", "pos", "--task", "srl", "--limit", 8, "--no-report", "--json"
    whole, take_step, spans = json.loads(probing(*options).stdout), Trainer.take_step, []

    def interrupted_once(self, batch):
        spans.append(len(batch.slots))
        if spans.count(2) == 1:
            raise KeyboardInterrupt
        return take_step(self, batch)

    monkeypatch.setattr(Trainer, "take_step", interrupted_once)
    assert "--resume" in probing(*options, "--out", "run", status=130).stderr
    changed = probing(*options, "--out", "run", "--resume", "--dropout", 0.1, status=2)
    assert "have changed" in changed.stderr
    resumed = json.loads(probing(*options, "--out", "run", "--resume").stdout)
    assert resumed["metrics"] == whole["metrics"]
    assert spans == [1] * 4 + [2] * 5
