"""`hf:` sources, on a dataset in a local folder."""

import datasets
import pytest

from nlprepro.common.data import load_corpus, read_table
from nlprepro.common.errors import InputError


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    features = datasets.Features(
        text=datasets.Value("string"), label=datasets.ClassLabel(names=["neg", "pos"])
    )
    for split, texts, labels in (("train", "abc", [1, 0, -1]), ("test", "de", [0, 1])):
        part = datasets.Dataset.from_dict({"text": list(texts), "label": labels}, features)
        part.to_parquet(tmp_path / "reviews" / f"{split}.parquet")
    return tmp_path / "reviews"


@pytest.mark.parametrize("prefix", ["hf:", ""])
def test_class_numbers_become_names(folder, prefix):
    corpus = load_corpus(f"{prefix}{folder}")
    assert (corpus.name, corpus.kind) == ("reviews", "user")
    assert corpus.texts == ["a", "b", "c", "d", "e"]
    assert corpus.labels == ["pos", "neg", None, "neg", "pos"]
    assert corpus.splits == ["train", "train", "unlabelled", "test", "test"]


def test_as_one_table_it_gains_a_split_column(folder):
    table = read_table(f"hf:{folder}", ["text", "split"])
    assert table.column("split") == ["train"] * 3 + ["test"] * 2


def test_failures_are_explained(folder):
    with pytest.raises(InputError, match="no column 'body'; it has 'text', 'label'"):
        load_corpus(f"hf:{folder}", text_column="body")
    (folder / "train.parquet").write_text("damaged")
    with pytest.raises(InputError, match="Could not load hf:"):
        load_corpus(f"hf:{folder}")
