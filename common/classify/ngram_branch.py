"""The n-gram branch: linear SVMs on words, word pairs and characters.

A graph of words sees neither their order nor their spelling. These models do, and each gives
scores of its own for the mixture to weigh.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from ..graph.ngrams import NgramSpace, character_symbols, word_symbols
from ..graph.vocabulary import Sequences
from .svm import fit_svm, naive_bayes_scale
from .task import Labelled

# View -> the longest n-gram.
VIEWS: Mapping[str, int] = {"words": 1, "word_pairs": 2, "characters": 5}
# SVM -> its view, and whether naive Bayes ratios scale its columns.
SVMS: Mapping[str, tuple[str, bool]] = {
    "words": ("words", False),
    "words_nb": ("words", True),
    "word_pairs_nb": ("word_pairs", True),
    "characters": ("characters", False),
    "characters_nb": ("characters", True),
}
# Member -> its weight in the mixture before validation has spoken. "rarity" is -ln of each
# class's share, which offsets the SVMs' leaning to large classes.
PRIOR_WEIGHTS: Mapping[str, float] = {**dict.fromkeys(SVMS, 0.8), "rarity": 0.25}

# Bounds on time and on the size of a saved model.
MAX_COLUMNS = 300_000
MAX_WEIGHTS = 6_000_000
MAX_CORPUS_CHARACTERS = 6_000_000

type Vectors = Mapping[str, csr_array]


@dataclass(frozen=True)
class NgramFeatures:
    """Turns texts into one matrix for each view."""

    spaces: Mapping[str, NgramSpace]
    max_characters: int

    @classmethod
    def fit(cls, texts: Sequence[str], n_classes: int) -> tuple[Self, Vectors]:
        """Learn the n-grams and their idf from all texts; no label is needed."""
        max_characters = _character_limit(texts)
        max_columns = min(MAX_COLUMNS, MAX_WEIGHTS // n_classes)
        spaces, vectors = {}, {}
        for view, symbols in _symbols(texts, max_characters).items():
            # Single words are never rationed: with many classes, the rare ones matter most.
            limit = MAX_COLUMNS if view == "words" else max_columns
            spaces[view], vectors[view] = NgramSpace.fit(symbols, VIEWS[view], limit)
        return cls(spaces, max_characters), vectors

    def vectors(self, texts: Sequence[str]) -> Vectors:
        symbols = _symbols(texts, self.max_characters)
        return {view: space.vectors(symbols[view]) for view, space in self.spaces.items()}


def _symbols(texts: Sequence[str], max_characters: int) -> dict[str, Sequences]:
    words, characters = word_symbols(texts), character_symbols(texts, max_characters)
    return {"words": words, "word_pairs": words, "characters": characters}


def _character_limit(texts: Sequence[str]) -> int:
    """How much of each text the character view can read within the budget for the corpus."""
    lengths = np.array([len(text) for text in texts])
    limit = 2048
    while limit > 256 and np.minimum(lengths, limit).sum() > MAX_CORPUS_CHARACTERS:
        limit = max(limit * 3 // 4, 256)
    return limit


@dataclass(frozen=True)
class Members:
    """The branch's models, in the order of `PRIOR_WEIGHTS`."""

    svms: Sequence[tuple[np.ndarray, np.ndarray]]  # weights (columns, classes), biases (classes,)
    rarity: np.ndarray

    @classmethod
    def fit(
        cls, vectors: Vectors, train: Labelled, n_classes: int, seed: int, n_threads: int
    ) -> Self:
        rows = {view: matrix[train.rows] for view, matrix in vectors.items()}

        def fit(svm: tuple[str, bool]) -> tuple[np.ndarray, np.ndarray]:
            view, is_scaled = svm
            scale = naive_bayes_scale(rows[view], train.labels, n_classes) if is_scaled else None
            return fit_svm(rows[view], train.labels, n_classes, scale=scale, seed=seed)

        with ThreadPoolExecutor(n_threads) as pool:  # the slowest come last, so start with them
            svms = list(pool.map(fit, reversed(list(SVMS.values()))))[::-1]
        sizes = np.bincount(train.labels, minlength=n_classes).clip(min=1)
        return cls(svms, -np.log(sizes / sizes.sum(), dtype=np.float32))

    def scores(self, vectors: Vectors, rows: np.ndarray) -> np.ndarray:
        """Give (members, rows, classes) scores."""
        pairs = zip(SVMS.values(), self.svms, strict=True)
        scores = [vectors[view][rows] @ weights + bias for (view, _), (weights, bias) in pairs]
        return np.stack([*scores, np.broadcast_to(self.rarity, scores[0].shape)])


@dataclass(frozen=True)
class NgramBranch:
    """The weighted members, added up into one linear model for each view."""

    features: NgramFeatures
    weights: Mapping[str, np.ndarray]
    bias: np.ndarray

    @classmethod
    def merge(cls, features: NgramFeatures, members: Members, mixture: np.ndarray) -> Self:
        *shares, rarity_share = mixture.tolist()
        merged: dict[str, Any] = dict.fromkeys(VIEWS, 0)
        bias = rarity_share * members.rarity
        for (view, _), svm, share in zip(SVMS.values(), members.svms, shares, strict=True):
            merged[view] += share * svm[0]
            bias += share * svm[1]
        return cls(features, merged, bias)

    def logits(self, vectors: Vectors) -> np.ndarray:
        return sum((vectors[view] @ weights for view, weights in self.weights.items()), self.bias)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        spaces, arrays = self.features.spaces, {"ngrams.bias": self.bias}
        for view, space in spaces.items():
            parts = {"buckets": space.buckets, "idf": space.idf, "weights": self.weights[view]}
            arrays |= {f"ngrams.{view}.{name}": array for name, array in parts.items()}
        orders = {view: space.order for view, space in spaces.items()}
        return {"orders": orders, "max_characters": self.features.max_characters}, arrays

    @classmethod
    def from_stored(cls, description: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        spaces = {
            view: NgramSpace(order, arrays[f"ngrams.{view}.buckets"], arrays[f"ngrams.{view}.idf"])
            for view, order in description["orders"].items()
        }
        weights = {view: arrays[f"ngrams.{view}.weights"] for view in spaces}
        features = NgramFeatures(spaces, description["max_characters"])
        return cls(features, weights, arrays["ngrams.bias"])
