from collections import Counter

import pytest

from nlprepro.common.data import DATASETS, is_present, load_corpus, stop_words
from nlprepro.common.data.catalogue import parse_3i4k, parse_textgcn


def need(name):
    if not is_present(DATASETS[name]):
        pytest.skip(f"{name} is not in REPRO_DATA; `repro data fetch {name}` downloads it")


def test_only_a_line_feed_ends_a_document(save):
    index = save("x.txt", "a\t20news-bydate-test\tsci\nb\ttraining\tC01\n")
    examples = parse_textgcn(index, save("corpus/x.txt", b"caf\xe9\x85 \x0c\rend\r\nsecond"))
    assert examples.texts == ["café\x85 \x0c\rend", "second"]
    assert examples.labels == ["sci", "C01"]
    assert examples.splits == ["test", "train"]
    assert examples.origins == [("x.txt", 1), ("x.txt", 2)]


def test_intentions_get_their_names(save):
    examples = parse_3i4k(save("a.txt", "2\t어디야\r\n0\t사과\r\n"), save("b.txt", "3\t앉아\r\n"))
    assert examples.texts == ["어디야", "사과", "앉아"]
    assert examples.labels == ["question", "fragment", "command"]
    assert examples.splits == ["train", "train", "test"]


@pytest.mark.parametrize(
    ("name", "train", "test", "classes"),
    [
        ("MR", 7108, 3554, 2),
        ("R8", 5485, 2189, 8),
        ("r52", 6532, 2568, 52),
        ("Ohsumed", 3357, 4043, 23),
        ("20NG", 11314, 7532, 20),
        ("3i4K", 55134, 6121, 7),
    ],
)
def test_the_published_sizes(name, train, test, classes):
    need(name.lower())
    corpus = load_corpus(name)
    assert (corpus.name, corpus.kind, corpus.held_out) == (name.lower(), "named", False)
    assert Counter(corpus.splits) == {"train": train, "test": test}
    assert len(set(corpus.labels)) == classes


def test_another_test_set_makes_a_named_dataset_the_users_own(save):
    need("mr")
    corpus = load_corpus("mr", test=save("mine.csv", "text,label\nsuperb,1\n"))
    assert corpus.kind == "user"
    assert Counter(corpus.splits) == {"train": 7108, "test": 1}


def test_the_stop_list_is_the_papers():
    need("stopwords")
    assert len(stop_words()) == 179
    assert {"the", "wouldn't"} <= stop_words()
