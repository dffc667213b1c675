"""The runs behind TextGCN's tables. Each makes one record."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
lazy from sklearn.manifold import TSNE

from ....common.data.choosing import pick
from ....common.data.corpus import load_corpus
from ....common.graph.config import GraphConfig, papers_cleaning
from ....common.runs.record import Record
from ..classification import run_on, with_fewer_labels
lazy from ....common.classify.evaluation import evaluate
lazy from ....common.graph.text_graph import clean
lazy from ....textgcn import TextGCN

MAPPED_WORDS = 10_000


def paper(
    dataset: str, seed: int, *, baselines: bool = False, inductive: bool = False, **settings: Any
) -> Record:
    model = TextGCN("paper", seed=seed, **papers_cleaning(dataset) | settings)
    wanted = "all" if baselines and seed == 0 else "none"  # TF-IDF's do not vary with the seed
    record = run_on(model, load_corpus(dataset), wanted, inductive)
    record.data["classes"] = len(model.classes_)
    return record


def tuned(dataset: str, seed: int, *, inductive: bool = False, n_train: int = 0) -> Record:
    corpus = load_corpus(dataset)
    if n_train:
        corpus = with_fewer_labels(corpus, n_train, seed)
    wanted = "svm" if n_train or seed == 0 else "none"
    return run_on(TextGCN("tuned", seed=seed), corpus, wanted, inductive)


def label_proportion(dataset: str, seed: int, *, percent: int) -> Record:
    """As the authors do: clean the whole corpus, then take most training texts out of the graph."""
    corpus = load_corpus(dataset)
    vocabulary, documents = clean(corpus.texts, GraphConfig(**papers_cleaning(dataset)))
    words = pick(vocabulary.words, documents.ids.tolist())
    cleaned = [" ".join(words[start:stop]) for start, stop in pairwise(documents.starts)]
    n_train = len(corpus.rows("train")) * percent // 100
    corpus = with_fewer_labels(replace(corpus, texts=cleaned), n_train, seed)
    model = TextGCN("paper", seed=seed, cleaner="spaces", min_count=1, drop_stop_words=False)
    return run_on(model, corpus, "svm")


def embeddings(dataset: str, seed: int) -> Record:
    """Keep the top words and the t-SNE maps of one model, so that drawing needs no training."""
    corpus, model = load_corpus(dataset), TextGCN("paper", seed=seed, **papers_cleaning(dataset))
    scored = evaluate(model, corpus, baselines="none")
    test = corpus.rows("test")
    nodes = np.argsort(scored.graph_rows)[test]
    gold = np.searchsorted(model.classes_, corpus.labels_of(test))
    first, second = model.embeddings_
    words = np.random.default_rng(seed).permutation(second[len(corpus.texts) :])[:MAPPED_WORDS]
    scored.record.details |= {
        "top_words": model.top_words(),
        "maps": {
            "first_layer": _map(first[nodes], gold, seed),
            "second_layer": _map(second[nodes], gold, seed),
            "words": _map(words, words.argmax(axis=1), seed),
        },
    }
    return scored.record


def _map(vectors: np.ndarray, classes: np.ndarray, seed: int) -> str:
    """Give "x y class" triples on a grid of 1,000, as one string to keep the record small."""
    points = TSNE(random_state=seed).fit_transform(vectors)
    grid = ((points - points.min(axis=0)) / np.ptp(points, axis=0) * 999).round().astype(int)
    return " ".join(map(str, np.column_stack([grid, classes]).ravel()))
