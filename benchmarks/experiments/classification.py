"""Runs that the classifiers' experiments share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...common.data.choosing import pick
from ...common.data.corpus import Corpus
from ...common.runs.record import Record
from ...common.training.checkpoints import Checkpoints
lazy from ...common.classify.estimator import TextClassifier
lazy from ...common.classify.evaluation import evaluate

TITLES: Mapping[str, str] = {
    "20ng": "20NG",
    "r8": "R8",
    "r52": "R52",
    "ohsumed": "Ohsumed",
    "mr": "MR",
    "3i4k": "3i4K",
}


def run_on(
    model: TextClassifier[Any],
    corpus: Corpus,
    baselines: str,
    inductive: bool = False,
    checkpoints: Checkpoints | None = None,
) -> Record:
    record = evaluate(
        model, corpus, baselines=baselines, inductive=inductive, checkpoints=checkpoints
    ).record
    record.details.pop("history", None)  # no table shows it, and it is most of a record
    return record


def with_fewer_labels(corpus: Corpus, n_train: int, seed: int) -> Corpus:
    """Keep a random `n_train` of the training texts, and remove the rest altogether."""
    kept = np.random.default_rng(seed).permutation(corpus.rows("train"))[:n_train]
    return _select(corpus, sorted([*kept.tolist(), *corpus.rows("test")]))


def _select(corpus: Corpus, rows: Sequence[int]) -> Corpus:
    columns = ("texts", "labels", "splits", "origins")
    return replace(
        corpus, **{name: pick(getattr(corpus, name), rows) for name in columns}, notes=[]
    )
