import csv
import json
import random
import shutil

import pytest
from transformers import AutoModelForTokenClassification

from nlprepro.common.config import flag
from nlprepro.common.data.download import is_present
from nlprepro.snowball.datasets import RE_DOCRED
from nlprepro.snowball.encoders.base import InstanceEncoder

HEADER = "text,head,tail\n"
EXAMPLE = "Anika Rao leads Quillsoft.,Quillsoft,Anika Rao\n"


@pytest.fixture
def snowball(repro, quick):
    def run(*arguments, status=0, report=False):
        options = [f"{flag(name)}={value}" for name, value in quick.items()]
        return repro(
            "snowball", *options, *["--no-report"] * (not report), *arguments, status=status
        )

    return run


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def test_the_bare_command(snowball, tmp_path):
    shown = snowball("--relation", "chairperson", report=True).stdout
    (run,) = (tmp_path / "runs").iterdir()
    record = json.loads((run / "result.json").read_text())
    first = record["rounds"][0]["added"][0]
    assert shown.startswith("Data:  sample: 5 examples of chairperson")
    assert f"  {first['score']:.2f}  {first['head']} → {first['tail']}" in shown
    assert (
        shown.index("Round 5, phase 2") < shown.index("Fine-tuning") < shown.index("demonstration")
    )
    assert {"finetune", "rsn", "distant", "prototype"} <= record["baselines"].keys()
    rows = [json.loads(line) for line in (run / "predictions.jsonl").read_text().splitlines()]
    true = [
        r["probability"] > 0.5 for r in rows if (r["split"], r["gold"]) == ("test", "chairperson")
    ]
    assert record["metrics"]["recall"] == sum(true) / len(true)
    assert "Purity of the additions" in (run / "report.html").read_text()
    assert str(tmp_path) not in json.dumps(record)


@pytest.mark.parametrize("recipe", ["short", "tuned"])
def test_the_corpus_labels_change_nothing(snowball, sample_folder, tmp_path, recipe):
    rows = read_csv(sample_folder / "corpus.csv")
    labels = random.Random(0).sample([row["relation"] for row in rows], len(rows))
    versions = {
        "true": rows,
        "shuffled": [row | {"relation": label} for row, label in zip(rows, labels, strict=True)],
        "removed": [{key: row[key] for key in ("text", "head", "tail")} for row in rows],
    }
    outputs = []
    for name, version in versions.items():
        write_csv(tmp_path / "corpus.csv", version)
        options = "--recipe", recipe, "--theta", 0.5, "--corpus", "corpus.csv", "--out", name
        record = json.loads(snowball(*options, "--json").stdout)
        files = "facts.csv", "predictions.jsonl", "model/arrays.safetensors"
        outputs.append([record[key] for key in ("metrics", "baselines", "rounds")])
        outputs[-1] += [(tmp_path / name / file).read_bytes() for file in files]
    assert outputs[0][2][0]["added"]
    assert outputs[0] == outputs[1] == outputs[2]


def test_test_labels_change_nothing_but_the_score(snowball, sample_folder, tmp_path):
    rows = read_csv(sample_folder / "test.csv")
    write_csv(tmp_path / "five.csv", [r for r in rows if r["relation"] == "chairperson"][:5])
    found = []
    for out, labelled in {"true": rows, "wrong": rows[::-1]}.items():
        pairs = zip(rows, labelled, strict=True)
        write_csv(tmp_path / "test.csv", [a | {"relation": b["relation"]} for a, b in pairs])
        options = "--examples", "five.csv", "--test", "test.csv", "--relation", "chairperson"
        corpus = "--corpus", sample_folder / "corpus.csv"
        scores = json.loads(snowball(*options, *corpus, "--out", out, "--json").stdout)["metrics"]
        files = (tmp_path / out / name for name in ("facts.csv", "model/arrays.safetensors"))
        found.append((scores, [file.read_bytes() for file in files]))
    assert found[0][0] != found[1][0]
    assert found[0][1] == found[1][1]


def test_episodes_with_the_cnn_and_breds(repro, word_vectors):
    options = "--encoder", "cnn", "--vectors", word_vectors, "--epochs", 2, "--shots", 10
    shown = repro("snowball", "--recipe", "short", *options, "--episodes", 4, "--no-report").stdout
    assert "10 examples of 4 relations" in shown
    assert shown.count("BREDS") == shown.count("F1 of means") == 2
    assert "New relations alone" in shown


def test_a_korean_job_and_its_rejections(snowball, repro, korean, tmp_path):
    job = "--examples", korean / "examples.csv", "--corpus", korean / "corpus.txt"
    job += "--names", korean / "names.txt", "--relation", "회장", "--threshold", -0.2
    record = json.loads(snowball(*job, "--out", "run", "--json").stdout)
    assert (record["config"]["pretraining"], record["metrics"]) == ("frozen", {})
    facts = read_csv(tmp_path / "run/facts.csv")
    assert all(fact["head"] in fact["text"] and float(fact["probability"]) >= 0.5 for fact in facts)
    answers = repro("predict", "run", "run/facts.csv").stdout.splitlines()
    probabilities = [json.loads(line)["probability"] for line in answers]
    assert probabilities == pytest.approx([float(fact["probability"]) for fact in facts], abs=0.01)

    assert "rejects nothing" in snowball(*job, "--rejected", "run/facts.csv", status=2).stderr
    added = read_csv(tmp_path / "run/additions.csv")
    write_csv(tmp_path / "checked.csv", [added[0] | {"reject": "x"}, *added[1:]])
    assert "1 negative," in snowball(*job, "--rejected", "checked.csv", "--out", "run").stdout
    kept = read_csv(tmp_path / "run/additions.csv") + read_csv(tmp_path / "run/facts.csv")
    statements = [[row[key] for key in ("text", "head", "tail")] for row in (added[0], *kept)]
    assert statements[0] not in statements[1:]

    first, *others = read_csv(tmp_path / "run/facts.csv")
    write_csv(tmp_path / "run/facts.csv", [first | {"reject": "x"}, *others])
    assert "2 negatives" in snowball(*job, "--rejected", "run/facts.csv", "--out", "run").stdout
    assert len(read_csv(tmp_path / "run/rejected.csv")) == 2


def test_names_come_from_a_named_entity_model(snowball, encoder, tmp_path):
    labels = {0: "O", 1: "B-PER"}
    tagger = AutoModelForTokenClassification.from_pretrained(encoder, id2label=labels)
    tagger.classifier.bias.data[1] = 100  # every word is a name
    shutil.copytree(encoder, tmp_path / "tagger")
    tagger.save_pretrained(tmp_path / "tagger")
    (tmp_path / "examples.csv").write_text(HEADER + EXAMPLE)
    (tmp_path / "raw.txt").write_text("Theo chairs Quillsoft")
    job = "--examples", "examples.csv", "--corpus", "raw.txt", "--ner"
    for _ in ("found", "cached"):
        assert "6 corpus rows" in snowball(*job, "tagger").stdout
    assert "Cannot load the named-entity model" in snowball(*job, encoder, status=2).stderr


def test_an_english_encoder_is_refused_for_korean(repro, korean, tiny_english_bert):
    job = "--examples", korean / "examples.csv", "--corpus", korean / "examples.csv"
    assert "cannot read" in repro("snowball", *job, "--encoder", tiny_english_bert, status=2).stderr


def test_a_round_with_no_candidate_goes_on(snowball, repro, tmp_path):
    (tmp_path / "examples.csv").write_text(HEADER + EXAMPLE)
    (tmp_path / "test.csv").write_text("text,head,tail,relation\nTheo leads a bank,bank,Theo,yes")
    job = "--examples", "examples.csv", "--corpus", "examples.csv", "--test", "test.csv"
    shown = snowball(*job, "--out", "run", report=True).stdout
    assert shown.count("no candidate") == 10
    (tmp_path / "new.csv").write_text(HEADER + ",a,b\n" + EXAMPLE)
    blank, example = map(json.loads, repro("predict", "run", "new.csv").stdout.splitlines())
    assert (blank, example["probability"] > 0.5) == ({"probability": 0}, True)


def test_users_text_stays_text(snowball, tmp_path):
    (tmp_path / "examples.csv").write_text(HEADER + EXAMPLE)
    (tmp_path / "corpus.csv").write_text(HEADER + "=the <b>chair\x1b " + EXAMPLE)
    job = "--examples", "examples.csv", "--corpus", "corpus.csv", "--threshold", -2
    assert "\x1b" not in snowball(*job, "--out", "run", report=True).stdout
    assert read_csv(tmp_path / "run/facts.csv")[0]["text"].startswith("'=the")
    assert "&lt;b&gt;chair" in (tmp_path / "run/report.html").read_text()


def test_fewrels_chairperson_is_borrowed(snowball, sample_folder, tmp_path):
    if not is_present(RE_DOCRED):
        pytest.skip("needs `repro data fetch re-docred`")
    shutil.copytree(sample_folder, tmp_path / "fewrel-copy")
    rows = [row for row in read_csv(sample_folder / "test.csv") if row["relation"] == "spouse"]
    write_csv(tmp_path / "fewrel-copy/test.csv", [row | {"relation": "P26"} for row in rows])
    result = snowball("--dataset", "fewrel-copy", "--relation", "chairperson", "--out", "run")
    assert "FewRel withholds chairperson" in result.stderr
    rows = map(json.loads, (tmp_path / "run/predictions.jsonl").read_text().splitlines())
    sources = {(row["split"], row["file"]) for row in rows if row["gold"] == "P488"}
    assert sources == {
        ("examples", "test.csv"),
        ("test", "dev_revised.json"),
        ("test", "test_revised.json"),
    }


def test_an_interrupted_run_keeps_the_last_one(snowball, tmp_path, monkeypatch):
    snowball("--out", "run")
    before = (tmp_path / "run/result.json").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(
            InstanceEncoder, "fingerprint", lambda _: (_ for _ in ()).throw(KeyboardInterrupt)
        )
        snowball("--out", "run", status=130)
    assert (tmp_path / "run/result.json").read_bytes() == before
    assert "have changed" in snowball("--out", "run", "--resume", "--shots", 6, status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--relation chairman", "no relation 'chairman'. Give --examples to teach it, or choose"),
        ("--relation chairman", "birthplace, chairperson, chief executive"),
        ("--examples empty.csv", "empty.csv is empty"),
        ("--examples wrong.csv", "wrong.csv, row 3: the tail 'Bob' is not in the sentence"),
        ("--examples good.csv --corpus wrong.csv", "wrong.csv, row 3"),
        ("--examples good.csv --negatives good.csv", "good.csv, row 2: this negative is also"),
        ("--examples good.csv --corpus raw.txt --names names.txt", "pair of names, from row 1"),
        ("--examples good.csv --corpus good.csv --recipe short", "at least 2 old relations"),
        ("--examples texts.csv", "no column 'head' and no column 'tail'"),
        ("--dataset good.csv", "good.csv, row 2: there is no relation"),
        ("--dataset nowhere", "Unknown dataset 'nowhere'"),
        ("--shots 100", "too few sentences of chairperson for 100 examples"),
        ("--encoder cnn", "needs word vectors"),
        ("--test good.csv", "needs --examples"),
        ("--examples good.csv --corpus good.csv --test good.csv", "is also a query"),
    ],
)
def test_bad_input_gets_one_message(snowball, tmp_path, arguments, message):
    files = {
        "empty.csv": HEADER,
        "good.csv": HEADER + EXAMPLE,
        "wrong.csv": HEADER + EXAMPLE + "Ann leads Acme.,Acme,Bob\n",
        "texts.csv": "text\nAnn leads Acme.\n",
        "raw.txt": "Ann is here.\nBob is not.\n",
        "names.txt": "Ann\nBob\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    *notes, line = snowball(*arguments.split(), status=2).stderr.splitlines()
    assert line.startswith("Error: ")
    assert message in line
    assert not any("Error" in note for note in notes)
    assert not (tmp_path / "runs").exists()
