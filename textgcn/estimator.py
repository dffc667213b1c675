"""`TextGCN`, the scikit-learn classifier."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..common.classify.estimator import TextClassifier, as_texts
from ..common.classify.task import Task
from ..common.runs.estimator import Stored
from ..common.runs.record import Stopwatch
from ..common.runs.store import SavedModel
from ..common.training.checkpoints import Checkpoints
from .config import TextGCNConfig
from .frozen import FrozenGCN
lazy from ..common.classify.ngram_branch import NgramBranch
lazy from .fitting import fit
lazy from .sgc import sgc_logits


class TextGCN(TextClassifier[TextGCNConfig]):
    """Classifies texts as the nodes of one word-document graph (Yao, Mao and Luo 2019).

    Besides the base class's attributes, `fit` sets `graph_`, and `embeddings_`: for each layer,
    the vectors of all nodes before the activation. A saved model holds neither, and predicts
    without importing torch.
    """

    SYSTEM = "textgcn"
    CONFIG = TextGCNConfig

    @property
    def name(self) -> str:
        return "TextGCN + n-grams" if self.resolved_config().ngrams else "TextGCN"

    def knows_words(self, texts: Iterable[str]) -> np.ndarray:
        self.check_fitted()
        texts = as_texts(texts)
        known = self._gcn.words.encode(texts).lengths > 0
        if self._ngrams and not known.all():  # it also knows the words too rare for the graph
            others = [texts[row] for row in np.flatnonzero(~known)]
            known[~known] = np.diff(self._ngrams.features.vectors(others)["words"].indptr) > 0
        return known

    def top_words(self, n_words: int = 10) -> dict[Any, list[str]]:
        """Give the words with the largest last-layer value in each class's column (Table 3)."""
        self.check_fitted()
        best = self._gcn.words.vocabulary.top(self._gcn.word_scores, n_words)
        return dict(zip(self.classes_.tolist(), best, strict=True))

    def document_vectors(self) -> np.ndarray:
        return self.embeddings_[0][: self.graph_.n_documents]

    def extra_baselines(self, wanted: str) -> Mapping[str, np.ndarray]:
        if wanted != "all":
            return {}
        task, config = self._task, self.config_
        fold = task.random_fold(config.validation_share, config.validation_seed)
        logits = sgc_logits(self.graph_.normalised, len(task.texts), task.n_classes, fold)
        return {"sgc": self.classes_[logits.argmax(axis=1)]}

    def _fit(
        self, task: Task, config: TextGCNConfig, checkpoints: Checkpoints, watch: Stopwatch
    ) -> tuple[np.ndarray, dict[str, Any]]:
        fitted = fit(task, config, checkpoints, watch)
        self._task, self.graph_, self.embeddings_ = task, fitted.graph, fitted.embeddings
        self._gcn, self._gcn_weight, self._ngrams = fitted.gcn, fitted.gcn_weight, fitted.ngrams
        return fitted.logits, fitted.summary

    def _logits(self, texts: Sequence[str]) -> np.ndarray:
        logits = self._gcn_weight * self._gcn.logits(texts)
        if self._ngrams:
            logits += self._ngrams.logits(self._ngrams.features.vectors(texts))
        return logits

    def _to_stored(self) -> Stored:
        gcn, arrays = self._gcn.to_stored()
        ngrams, ngram_arrays = self._ngrams.to_stored() if self._ngrams else (None, {})
        description = {"gcn": gcn, "gcn_weight": self._gcn_weight, "ngrams": ngrams}
        return super()._to_stored()[0] | description, arrays | ngram_arrays

    def _from_stored(self, saved: SavedModel) -> None:
        super()._from_stored(saved)
        description, arrays = saved.description, saved.arrays
        self._gcn = FrozenGCN.from_stored(description["gcn"], arrays)
        self._gcn_weight = description["gcn_weight"]
        ngrams = description["ngrams"]
        self._ngrams = NgramBranch.from_stored(ngrams, arrays) if ngrams else None
