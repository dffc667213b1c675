"""The scikit-learn face of a text classifier. Each paper fills in the fitting and the logits."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from ..config import Config
from ..errors import InputError
from ..runs.estimator import Estimator, Stored
from ..runs.record import Stopwatch
from ..runs.store import SavedModel
from ..training.checkpoints import Checkpoints
from .explain import influential_words
from .task import UNLABELLED, Task

CHUNK_CHARACTERS = 1_000_000  # bounds the memory that predicting needs


class TextClassifier[C: Config](ClassifierMixin, Estimator[C], BaseEstimator):
    """A saved classifier holds none of the texts that it was trained on."""

    classes_: np.ndarray
    transduction_: np.ndarray
    """The label predicted for each text of the graph: training, validation, then unlabelled."""
    label_distributions_: np.ndarray
    """The probabilities behind `transduction_`."""
    summary_: dict[str, Any]
    """What the fit has to report: `epochs`, `data`, `seconds`, `notes`, and details of its own."""

    def fit(
        self,
        texts: Iterable[str],
        labels: Iterable[Any],
        *,
        unlabelled: Iterable[str] | None = None,
        validation: tuple[Iterable[str], Iterable[Any]] | None = None,
        checkpoints: Checkpoints | None = None,
    ) -> Self:
        """Train. Texts in `unlabelled`, or with a blank label, join the graph without a label."""
        config, watch = self.resolved_config(), Stopwatch()
        task, classes = _make_task((texts, labels), validation or ((), ()), unlabelled)
        logits, summary = self._fit(task, config, checkpoints or Checkpoints(), watch)
        self.config_, self.classes_ = config, classes
        self.summary_ = summary | {"seconds": watch.seconds()}
        self.label_distributions_ = softmax(logits.astype(np.float64), axis=1)
        self.transduction_ = classes[logits.argmax(axis=1)]
        return self

    def predict_log_odds(self, texts: Iterable[str]) -> np.ndarray:
        """Give (texts, classes) logits. A text's answer never depends on the other texts."""
        self.check_fitted()
        parts = [self._logits(chunk) for chunk in _chunks(as_texts(texts))]
        return np.concatenate([np.empty((0, len(self.classes_))), *parts])

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        return softmax(self.predict_log_odds(texts), axis=1)

    def predict(self, texts: Iterable[str]) -> np.ndarray:
        best = self.predict_log_odds(texts).argmax(axis=1)
        return self.classes_[best]

    def explain(self, texts: Iterable[str], n_words: int = 5) -> list[list[tuple[str, float]]]:
        """Name the words that drove each answer, with the log-odds lost by deleting each."""
        texts = as_texts(texts)
        pairs = zip(texts, self.knows_words(texts), strict=True)
        readable = [text if is_known else "" for text, is_known in pairs]
        return influential_words(self.predict_log_odds, readable, n_words)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    @property
    @abstractmethod
    def name(self) -> str:
        """The model's name in output, such as "TextGCN + n-grams"."""

    @abstractmethod
    def knows_words(self, texts: Iterable[str]) -> np.ndarray:
        """Say of each text whether the model knows any of its words."""

    @abstractmethod
    def top_words(self, n_words: int = 10) -> dict[Any, list[str]]:
        """Give the words that point most strongly to each class."""

    @abstractmethod
    def document_vectors(self) -> np.ndarray:
        """Give a vector for each text of the graph."""

    def extra_baselines(self, wanted: str) -> Mapping[str, np.ndarray]:
        """Give the labels that the paper's own baselines predict for the texts of the graph."""
        return {}

    @abstractmethod
    def _fit(
        self, task: Task, config: C, checkpoints: Checkpoints, watch: Stopwatch
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Train, and give the logits of every text of the task, and the summary."""

    @abstractmethod
    def _logits(self, texts: Sequence[str]) -> np.ndarray: ...

    def _to_stored(self) -> Stored:
        return {"classes": self.classes_.tolist()}, {}

    def _from_stored(self, saved: SavedModel) -> None:
        self.classes_ = np.array(saved.description["classes"])


def as_texts(texts: Iterable[str]) -> list[str]:
    """Accept a list, an array or a column of texts; a missing value is an empty text."""
    if isinstance(texts, str | bytes):
        raise InputError("Expected a list of texts, got one string. Put it in a list.")
    values = _as_list(texts, "texts")
    for position, value in enumerate(values):
        if not isinstance(value, str):
            if not _is_missing(value):
                raise InputError(f"Text {position} is of type {type(value).__name__}, not str.")
            values[position] = ""
    return values


def _as_list(values: Any, name: str) -> list[Any]:
    if getattr(values, "shape", ())[1:] == (1,):
        values = np.asarray(values)[:, 0]
    if getattr(values, "ndim", 1) != 1:  # iterating over a data frame would give its header
        raise InputError(f"Expected one column of {name}, got a table of shape {values.shape}.")
    return values.tolist() if hasattr(values, "tolist") else list(values)


def _is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    is_nan = isinstance(value, float | np.floating) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ == "NAType"  # pandas' blank


def _make_task(
    train: tuple[Iterable[str], Iterable[Any]],
    validation: tuple[Iterable[str], Iterable[Any]],
    unlabelled: Iterable[str] | None,
) -> tuple[Task, np.ndarray]:
    """Number the classes, and put all texts in one list."""
    texts, labels, ends = [], [], []
    for part_texts, part_labels in (train, validation):
        part_texts, part_labels = as_texts(part_texts), _as_list(part_labels, "labels")
        if len(part_texts) != len(part_labels):
            raise InputError(f"Got {len(part_texts):,} texts and {len(part_labels):,} labels.")
        texts += part_texts
        labels += part_labels
        ends.append(len(texts))
    texts += as_texts(() if unlabelled is None else unlabelled)

    rows = np.array([row for row, label in enumerate(labels) if not _is_missing(label)], np.int64)
    if len({isinstance(labels[row], str) for row in rows}) > 1:
        raise InputError("Some labels are text and some are not. Make them all one type.")
    if any(isinstance(labels[row], float) and not labels[row].is_integer() for row in rows):
        raise InputError("The labels are continuous. Round them, or make them text, for classes.")
    classes, numbers = np.unique([labels[row] for row in rows], return_inverse=True)
    if len(np.unique(numbers[rows < ends[0]])) < 2:
        raise InputError("There are fewer than two classes to train on. Add texts of another.")
    all_numbers = np.full(len(texts), UNLABELLED)
    all_numbers[rows] = numbers
    return Task(texts, all_numbers, len(classes), rows[rows >= ends[0]]), classes


def _chunks(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    start = size = 0
    for end, text in enumerate(texts, start=1):
        size += len(text) + 20
        if size >= CHUNK_CHARACTERS or end == len(texts):
            yield texts[start:end]
            start, size = end, 0
