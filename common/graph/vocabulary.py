"""Words into integers."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import count, repeat
from typing import Self

import numpy as np
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Sequences:
    """Many integer sequences end to end; number d is `ids[starts[d]:starts[d + 1]]`."""

    ids: np.ndarray
    starts: np.ndarray

    @classmethod
    def join(cls, sequences: Iterable[Iterable[int]]) -> Self:
        ids: list[int] = []
        starts = [0]
        for sequence in sequences:
            ids += sequence
            starts.append(len(ids))
        return cls(np.array(ids, np.int32), np.array(starts, np.int64))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def without_negatives(self) -> Sequences:
        kept = np.flatnonzero(self.ids >= 0)
        return Sequences(self.ids[kept], np.searchsorted(kept, self.starts))

    def counts(self, n_ids: int) -> csr_array:
        """Count each id in each sequence: (sequences, n_ids)."""
        entries = np.ones(len(self.ids), np.float32), self.ids.copy(), self.starts.astype(np.int32)
        counts = csr_array(entries, shape=(len(self), n_ids))
        counts.sum_duplicates()
        return counts


class Vocabulary:
    """A sorted list of words, each known by its position."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._ids = {word: position for position, word in enumerate(words)}

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def fit(
        cls,
        documents: Iterable[list[str]],
        min_count: int = 1,
        stop_words: Collection[str] = (),
        rare_share: float = 0.0,
    ) -> tuple[Self, Sequences]:
        """Keep the words that are frequent enough, and encode the documents, in one reading.

        `min_count` is raised as long as the words below it are at most `rare_share` of the text.
        """
        first_seen: defaultdict[str, int] = defaultdict(count().__next__)
        raw = Sequences.join(map(first_seen.__getitem__, words) for words in documents)
        counts = np.bincount(raw.ids)
        # One huge document must not make all the words of the others count as rare.
        size = np.minimum(raw.lengths, 100 * np.median(raw.lengths)).sum() if len(raw) else 0
        tokens_up_to_count = np.bincount(counts, weights=counts).cumsum()
        least = max(min_count, int((tokens_up_to_count <= rare_share * size).sum()))
        counted = zip(first_seen, counts.tolist(), strict=True)
        vocabulary = cls(sorted(w for w, n in counted if n >= least and w not in stop_words))
        renumbered = np.array([vocabulary._ids.get(word, -1) for word in first_seen], np.int32)
        return vocabulary, Sequences(renumbered[raw.ids], raw.starts).without_negatives()

    def top(self, scores: np.ndarray, n_words: int) -> list[list[str]]:
        """Give the best words of each column of (words, columns) scores."""
        best = np.argsort(-scores, axis=0, kind="stable")[:n_words].T
        return [[self.words[row] for row in rows] for rows in best]

    def encode(self, documents: Iterable[list[str]]) -> Sequences:
        """Encode documents, leaving out unknown words."""
        known = Sequences.join(map(self._ids.get, words, repeat(-1)) for words in documents)
        return known.without_negatives()
