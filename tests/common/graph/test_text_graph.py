import math
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlprepro import InputError
from nlprepro.benchmarks.experiments.textgcn.accuracy import STATISTICS
from nlprepro.benchmarks.peers.dictionary_graph import normalised_adjacency
from nlprepro.common.graph import pmi
from nlprepro.common.graph.config import GraphConfig, papers_cleaning
from nlprepro.common.graph.text_graph import TextGraph

TEXTS = ["a a b", "b c", "c d", "d e"]


def build(texts, **given):
    return TextGraph.build(texts, GraphConfig(min_count=1, drop_stop_words=False, **given))


@pytest.mark.parametrize(("pair_count", "ratio"), [("reference", 4), ("paper", 2)])
def test_edges_by_hand(pair_count, ratio):
    adjacency = build(TEXTS, pair_count=pair_count).adjacency().toarray()
    a, b, c = 4, 5, 6
    assert adjacency[a, b] == pytest.approx(math.log(ratio))
    assert adjacency[b, c] == 0
    assert adjacency[0, a] == pytest.approx(2 * math.log(4))
    assert (adjacency[:4, :4] == np.eye(4)).all()
    assert (adjacency.diagonal() == 1).all()
    assert (adjacency == adjacency.T).all()


def plain_adjacency(documents, size, pair_count):
    words = sorted({word for document in documents for word in document})
    node = {word: len(documents) + k for k, word in enumerate(words)}
    windows = [d[s : s + size] for d in documents for s in range(max(len(d) - size + 1, 1))]
    single = Counter(word for window in windows for word in set(window))
    counted = windows if pair_count == "reference" else map(set, windows)
    pairs = Counter(pair for window in counted for pair in permutations(window, 2))
    adjacency = np.eye(len(documents) + len(words))
    for (i, j), count in pairs.items():
        if i != j:
            ratio = count * len(windows) / (single[i] * single[j])
            adjacency[node[i], node[j]] = max(math.log(ratio), 0)
    for row, document in enumerate(documents):
        for word, count in Counter(document).items():
            idf = math.log(len(documents) / sum(word in other for other in documents))
            adjacency[row, node[word]] = adjacency[node[word], row] = count * idf
    return adjacency


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.lists(st.sampled_from("abcdefg"), max_size=14), min_size=1, max_size=6).filter(any),
    st.integers(2, 6),
    st.sampled_from(["reference", "paper"]),
)
def test_graph_equals_listing_every_window(documents, size, pair_count):
    graph = build([" ".join(d) for d in documents], window_size=size, pair_count=pair_count)
    expected = plain_adjacency(documents, size, pair_count)
    np.testing.assert_allclose(graph.adjacency().toarray(), expected, rtol=1e-5)
    scale = np.diag(expected.sum(axis=1) ** -0.5)
    np.testing.assert_allclose(graph.normalised.toarray(), scale @ expected @ scale, rtol=1e-5)
    assert graph.statistics()["nonzeros"] == np.count_nonzero(expected)


def test_the_timed_peer_builds_the_same_graph(sample):
    theirs = normalised_adjacency(sample.texts, (), min_count=1)
    assert abs(build(sample.texts).normalised - theirs).max() < 1e-6


def test_an_attached_text_gets_the_row_that_it_has_in_the_graph():
    graph = build(TEXTS, sublinear_tf=True)
    edges, self_loops = graph.words.attach(["a unknown a b"])
    row = graph.normalised.toarray()[0]
    np.testing.assert_allclose(edges.toarray()[0], row[4:], rtol=1e-6)
    assert self_loops[0] == pytest.approx(row[0])


def test_no_word_left():
    with pytest.raises(InputError, match="No word is left"):
        build(["...", ""])


def test_too_large_a_graph_is_refused_before_it_is_stored(monkeypatch):
    monkeypatch.setattr(pmi, "MAX_EDGES", 3)
    with pytest.raises(InputError, match="--min-count"):
        build(TEXTS)


@pytest.mark.parametrize("name", STATISTICS)
def test_table_1(real_corpus, name):
    corpus = real_corpus(name)
    found = TextGraph.build(corpus.texts, GraphConfig(**papers_cleaning(name))).statistics()
    sizes = found["documents"], len(corpus.rows("train")), len(corpus.rows("test"))
    rest = found["words"], found["nodes"], len(set(corpus.labels)), round(found["mean_length"], 2)
    assert (*sizes, *rest) == STATISTICS[name]


@pytest.mark.parametrize(
    ("name", "counts", "papers_pairs"),
    [
        ("r8", (367_611, 323_670, 1_420_880, 3_504_462), 1_395_684),
        ("mr", (53_708, 196_826, 752_299, 1_927_676), 741_699),
    ],
)
def test_edge_counts(real_corpus, name, counts, papers_pairs):
    texts, cleaning = real_corpus(name).texts, papers_cleaning(name)
    graph = TextGraph.build(texts, GraphConfig(**cleaning))
    found = graph.statistics()
    keys = "windows", "document_word_pairs", "word_pairs"
    assert (*map(found.get, keys), graph.normalised.nnz) == counts
    other = TextGraph.build(texts, GraphConfig(pair_count="paper", **cleaning))
    assert other.statistics()["word_pairs"] == papers_pairs
