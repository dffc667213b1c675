"""The word side of a finished graph, and the edge weights that tie a text to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from .cleaning import CLEANERS
from .vocabulary import Sequences, Vocabulary


def tfidf(counts: csr_array, idf: np.ndarray, sublinear: bool) -> csr_array:
    """Weigh (documents, words) counts: count * ln(N / df), or with 1 + ln(count) if sublinear."""
    weights = counts.copy()
    weights.data = (1 + np.log(counts.data) if sublinear else counts.data) * idf[counts.indices]
    weights.eliminate_zeros()
    return weights


def normalise(weights: csr_array, row_degrees: np.ndarray, column_degrees: np.ndarray) -> csr_array:
    """D^(-1/2) A D^(-1/2), for A or a block of it."""
    data = weights.data * np.repeat(row_degrees**-0.5, np.diff(weights.indptr))
    data *= (column_degrees**-0.5)[weights.indices]
    return csr_array((data, weights.indices, weights.indptr), shape=weights.shape)


def row_sums(weights: csr_array) -> np.ndarray:
    return np.asarray(weights.sum(axis=1), np.float32)


@dataclass(frozen=True)
class GraphWords:
    """All that is needed to attach a new text to a finished graph, which stays as it is."""

    cleaner: str
    sublinear: bool
    vocabulary: Vocabulary
    idf: np.ndarray
    degrees: np.ndarray

    def encode(self, texts: Sequence[str]) -> Sequences:
        return self.vocabulary.encode(map(CLEANERS[self.cleaner], texts))

    def attach(self, texts: Sequence[str]) -> tuple[csr_array, np.ndarray]:
        """Give the texts' rows of Â: edges to words (texts, words), and self loops (texts,)."""
        counts = self.encode(texts).counts(len(self.vocabulary))
        return self.normalised(tfidf(counts, self.idf, self.sublinear))

    def normalised(self, edges: csr_array) -> tuple[csr_array, np.ndarray]:
        degrees = 1 + row_sums(edges)
        return normalise(edges, degrees, self.degrees), 1 / degrees

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        words = self.vocabulary.words
        description = {"cleaner": self.cleaner, "sublinear": self.sublinear, "words": words}
        return description, {"words.idf": self.idf, "words.degrees": self.degrees}

    @classmethod
    def from_stored(cls, description: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        vocabulary = Vocabulary(description["words"])
        idf, degrees = arrays["words.idf"], arrays["words.degrees"]
        return cls(description["cleaner"], description["sublinear"], vocabulary, idf, degrees)
