"""Fitting a classifier on a corpus and scoring it. Test labels are read only here, to score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.choosing import SPLITS, pick
from ..data.corpus import Corpus
from ..runs.record import Record, Stopwatch
from ..training.checkpoints import Checkpoints
from ..training.progress import note
from .baselines import score, tfidf_baselines
from .estimator import TextClassifier

_INDUCTIVE = (
    "The test texts were kept out of the graph, so the scores are not comparable with the "
    "paper's, and only the TF-IDF baselines apply."
)


@dataclass(frozen=True)
class Evaluation:
    record: Record
    probabilities: np.ndarray  # one row for each row of the corpus
    graph_rows: list[int]  # the corpus's rows in the order in which the model had them


def fit_corpus(
    model: TextClassifier[Any],
    corpus: Corpus,
    *,
    train: Sequence[str],
    unlabelled: Sequence[str],
    checkpoints: Checkpoints | None,
    watch: Stopwatch,
) -> tuple[np.ndarray, list[int]]:
    """Fit with the named splits in each role. Give every row's probabilities, and the order."""
    parts = corpus.rows(*train), corpus.rows("validation"), corpus.rows(*unlabelled)
    texts = [pick(corpus.texts, rows) for rows in parts]
    model.fit(
        texts[0],
        corpus.labels_of(parts[0]),
        validation=(texts[1], corpus.labels_of(parts[1])),
        unlabelled=texts[2],
        checkpoints=checkpoints,
    )
    watch.include(model.summary_["seconds"])
    with watch.stage("evaluate"):
        inside = [row for rows in parts for row in rows]
        outside = sorted(set(range(len(corpus.texts))) - set(inside))
        probabilities = np.empty((len(corpus.texts), len(model.classes_)))
        probabilities[inside] = model.label_distributions_
        probabilities[outside] = model.predict_proba(pick(corpus.texts, outside))
    return probabilities, inside


def evaluate(
    model: TextClassifier[Any],
    corpus: Corpus,
    *,
    baselines: str = "svm",
    inductive: bool = False,
    checkpoints: Checkpoints | None = None,
    watch: Stopwatch | None = None,
) -> Evaluation:
    """Train and score. With `inductive`, the test texts are kept out of the graph."""
    watch = watch or Stopwatch()
    unlabelled = ["unlabelled"] if inductive else ["test", "unlabelled"]
    probabilities, graph_rows = fit_corpus(
        model, corpus, train=["train"], unlabelled=unlabelled, checkpoints=checkpoints, watch=watch
    )
    config, details = model.config_, dict(model.summary_)
    del details["seconds"]
    notes = details.pop("notes") + [_INDUCTIVE] * inductive
    for text in notes:
        note(text)
    with watch.stage("evaluate"):
        test, known = corpus.rows("test"), corpus.rows("train", "validation")
        gold = corpus.labels_of(test)
        metrics = score(gold, model.classes_[probabilities[test].argmax(axis=1)])
    with watch.stage("baselines"):
        texts, labels = pick(corpus.texts, known), corpus.labels_of(known)
        others = tfidf_baselines(texts, labels, pick(corpus.texts, test), baselines, config.seed)
        if not inductive:
            position = np.argsort(graph_rows)[test]
            others |= {
                key: each[position] for key, each in model.extra_baselines(baselines).items()
            }
    record = model.record(
        corpus.name,
        watch,
        model=model.name,
        data={split: n for split in SPLITS if (n := corpus.splits.count(split))},
        metrics=metrics,
        baselines={name: score(gold, predicted) for name, predicted in others.items()},
        epochs=details.pop("epochs"),
        notes=[*corpus.notes, *notes],
        details={"test_texts_in_graph": not inductive, **details},
    )
    return Evaluation(record, probabilities, graph_rows)
