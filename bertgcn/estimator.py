"""`BertGCN`, the scikit-learn classifier."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..common.classify.estimator import TextClassifier, as_texts
from ..common.classify.mixture import mix
from ..common.classify.ngram_branch import NgramBranch
from ..common.classify.task import Task
from ..common.encoder.encoder import Encoder
from ..common.encoder.language import unread_share
from ..common.graph.words import GraphWords
from ..common.runs.estimator import Stored
from ..common.runs.record import Stopwatch
from ..common.runs.store import SavedModel
from ..common.training.checkpoints import Checkpoints
from ..common.training.device import choose_device
from ..common.training.seeding import seeded
from .config import BertGCNConfig
from .fitting import fit
from .frozen import FrozenBertGCN
from .network import GraphNetwork
from .stages import EncoderBranch

_NAMES = {"gcn": "BertGCN", "gat": "BertGAT", "learned": "BertGCN, learned edges"}


class BertGCN(TextClassifier[BertGCNConfig]):
    """A pretrained encoder and a word-document graph, trained together (Lin et al. 2021).

    Besides the base class's attributes, `fit` sets `graph_`, which a saved model does not hold.
    """

    SYSTEM = "bertgcn"
    CONFIG = BertGCNConfig

    @property
    def name(self) -> str:
        config = self.resolved_config()
        return _NAMES[config.gnn] + " + n-grams" * config.ngrams

    def knows_words(self, texts: Iterable[str]) -> np.ndarray:
        """An encoder knows words that the graph does not, if it is given them and can read them."""
        self.check_fitted()
        texts = as_texts(texts)
        known = self._frozen.words.encode(texts).lengths > 0
        if self.config_.raw_text:
            tokenizer = self._frozen.branch.encoder.tokenizer
            for row in np.flatnonzero(~known):
                has_letters = any(map(str.isalpha, texts[row]))
                known[row] = has_letters and unread_share(tokenizer, [texts[row]])[0] < 1
        return known

    def top_words(self, n_words: int = 10) -> dict[Any, list[str]]:
        """Give the words that send each class the most in the last layer, if it has a say."""
        self.check_fitted()
        mixture, _, graph = self._weights
        if not (len(self._frozen.word_messages) and mixture * self.config_.lambda_ + graph):
            return {label: [] for label in self.classes_.tolist()}
        sent = self._frozen.word_messages[-1].cpu().numpy()
        best = self._frozen.words.vocabulary.top(sent - sent.mean(axis=1, keepdims=True), n_words)
        return dict(zip(self.classes_.tolist(), best, strict=True))

    def document_vectors(self) -> np.ndarray:
        return self._vectors

    def extra_baselines(self, wanted: str) -> Mapping[str, np.ndarray]:
        return {name: self.classes_[each.argmax(axis=1)] for name, each in self._baselines.items()}

    def _fit(
        self, task: Task, config: BertGCNConfig, checkpoints: Checkpoints, watch: Stopwatch
    ) -> tuple[np.ndarray, dict[str, Any]]:
        fitted = fit(task, config, checkpoints, watch)
        self.graph_, self._vectors = fitted.graph, fitted.vectors
        self._frozen, self._weights, self._ngrams = fitted.frozen, fitted.weights, fitted.ngrams
        self._baselines = fitted.baselines
        name = fitted.frozen.branch.encoder.name
        return fitted.logits, fitted.summary | {"encoder": Path(name).name}

    def _logits(self, texts: Sequence[str]) -> np.ndarray:
        logits = mix(self._weights, self._frozen.scores(texts))
        if self._ngrams:
            logits[~self.knows_words(texts)] = 0  # an encoder is sure even of an empty text
            logits += self._ngrams.logits(self._ngrams.features.vectors(texts))
        return logits

    def _to_stored(self) -> Stored:
        words, arrays = self._frozen.words.to_stored()
        ngrams, ngram_arrays = self._ngrams.to_stored() if self._ngrams else (None, {})
        arrays |= {f"model.{key}": array for key, array in self._frozen.arrays().items()}
        description = {"words": words, "weights": self._weights.tolist(), "ngrams": ngrams}
        return super()._to_stored()[0] | description, arrays | ngram_arrays

    def _write_extras(self, folder: Path) -> None:
        self._frozen.branch.encoder.save(folder / "encoder")

    def _from_stored(self, saved: SavedModel) -> None:
        super()._from_stored(saved)
        description, arrays, config = saved.description, saved.arrays, self.config_
        words = GraphWords.from_stored(description["words"], arrays)
        encoder = Encoder.configured(saved.folder / "encoder", config)
        n_classes = len(self.classes_)
        with seeded(0):  # leaves the caller's random state alone
            branch = EncoderBranch(encoder, n_classes, config.pooling)
            network = GraphNetwork(encoder.width, n_classes, len(words.vocabulary), config)
        state = {
            key.removeprefix("model."): torch.from_numpy(array)
            for key, array in arrays.items()
            if key.startswith("model.")
        }
        messages = [state[f"word_messages.{k}"] for k in range(config.layers - 1)]
        self._frozen = FrozenBertGCN(branch, network, words, messages, config)
        self._frozen.load_state_dict(self._frozen.state_dict() | state)
        self._frozen.to(choose_device(config.device))
        self._weights, ngrams = np.array(description["weights"]), description["ngrams"]
        self._ngrams = NgramBranch.from_stored(ngrams, arrays) if ngrams else None
