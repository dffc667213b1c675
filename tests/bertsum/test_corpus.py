import json

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nlprepro.bertsum.corpus import load_corpus
from nlprepro.bertsum.datasets import BENCHMARKS, SCITLDR
from nlprepro.bertsum.evaluation import compare
from nlprepro.bertsum.judge import Judge
from nlprepro.common.data.download import is_present
from nlprepro.common.errors import InputError

SHAPES = {
    "cnndm": (
        "article",
        "highlights",
        "Rain fell on day {}. It was cold.",
        "Rain fell .\nCold day .",
    ),
    "xsum": (
        "document",
        "summary",
        "Rain fell on day {}.\nIt was cold.",
        "Rain fell on a cold day.",
    ),
}


def write_parquet(folder, name):
    text_column, summary_column, text, summary = SHAPES[name]
    folder.mkdir(parents=True)
    for number, split in enumerate(("train", "validation", "test")):
        row = {text_column: [text.format(number)], summary_column: [summary], "id": [str(number)]}
        pq.write_table(pa.table(row), folder / f"{split}.parquet")


def write_rows(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("place", ["hub", "REPRO_DATA"])
def test_hub_datasets_on_local_parquet(name, place, tmp_path, monkeypatch):
    write_parquet(tmp_path / place / name, name)
    monkeypatch.setenv("REPRO_DATA", str(tmp_path / "REPRO_DATA"))
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    load, revisions = datasets.load_dataset, []

    def load_local(address, configuration, revision):
        revisions.append(revision)
        return load(str(tmp_path / "hub" / name))

    monkeypatch.setattr(datasets, "load_dataset", load_local)
    corpus = load_corpus(name.upper())
    [example] = corpus.splits["test"]
    assert (corpus.name, corpus.kind, corpus.held_out) == (name, "named", False)
    assert example.document.sentences() == ["Rain fell on day 2.", "It was cold."]
    assert example.references == [SHAPES[name][3]]
    assert revisions == [BENCHMARKS[name].source[-40:]] * (place == "hub")


def test_scitldr_has_its_known_lead_score():
    if not is_present(SCITLDR):
        pytest.skip("needs `repro data fetch scitldr`")
    splits = load_corpus("scitldr").splits
    assert [len(rows) for rows in splits.values()] == [1992, 619, 618, 0]
    lead = compare(list(map(Judge, splits["test"])), {}, 1).means()["lead"]
    assert list(lead.values()) == pytest.approx([0.3129, 0.1142, 0.2408], abs=3e-4)


@pytest.mark.parametrize("name", ["sample", "sample-ko"])
def test_the_samples_split_into_six_sentences(name):
    splits = load_corpus(name).splits
    assert len(splits["train"]) == 4 * len(splits["test"])
    assert {len(each.document) for rows in splits.values() for each in rows} == {6}


def test_copies_stay_on_one_side_and_limit_samples(tmp_path):
    rows = [{"text": f"Text {n % 10}. More.", "summary": "Text"} for n in range(30)]
    path = write_rows(tmp_path / "pairs.jsonl", [*rows, {"text": "No summary."}])
    splits = load_corpus(path).splits
    train, test = ({each.document.text for each in splits[s]} for s in ("train", "test"))
    assert (len(train), len(test), train & test) == (9, 2, set())
    assert [len(rows) for rows in load_corpus(path, limit=4).splits.values()] == [4, 0, 4, 0]


def test_a_sentence_a_line_is_noticed(tmp_path):
    lines = [f"Line {n} is here." for n in range(19)] + ["No stop"]
    rows = [{"text": "\n".join([f"Day {n}. Rain.", *lines]), "summary": "a"} for n in range(5)]
    path = write_rows(tmp_path / "pairs.jsonl", rows)
    assert len(load_corpus(path).splits["test"][0].document) == 21
    assert len(load_corpus(path, lines=False).splits["test"][0].document) == 22


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"summary": " "}, "no row with both a text and a summary"),
        ({"text": "Same."}, "too few different texts"),
        ({"split": "tset"}, "row 1: unknown split 'tset'"),
        ({"summary": {"a": 1}}, r"row \d: the summary is of type dict"),
    ],
)
def test_bad_tables(tmp_path, change, message):
    rows = [{"text": f"Text {n}.", "summary": "Text"} | change for n in range(5)]
    with pytest.raises(InputError, match=message):
        load_corpus(write_rows(tmp_path / "pairs.jsonl", rows))


@pytest.mark.parametrize(
    ("summary", "expected"),
    [("It rained. We left.", "It rained.\nWe left."), ("One. Two.\nThree", "One. Two.\nThree")],
)
def test_summaries_in_prose_are_split_beside_texts_in_lines(tmp_path, summary, expected):
    rows = [{"text": f"Day {n}.\nRain.", "summary": summary} for n in range(5)]
    corpus = load_corpus(write_rows(tmp_path / "pairs.jsonl", rows), lines=True)
    assert corpus.splits["test"][0].references == [expected]
