"""BREDS (Batista et al. 2015): bootstrapping with patterns that are sums of word vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..common.data.choosing import pick
from ..common.graph.vocabulary import Sequences
from .encoders.cnn import read_word_vectors, words_of
from .instances import Instance, PairIndex
from .vectors import unit

WEIGHTS = (0.2, 0.6, 0.2)  # of the cosines before, between and after the names
WINDOW = 2  # words before and after
ROUNDS = 4
LEAST_CONFIDENCE = 0.6
LEAST_SUPPORT = 2
NEGATIVE_WEIGHT, UNKNOWN_WEIGHT = 2.0, 0.1
COMMON_WORDS = 30  # left out as stop words; files of word vectors list the commonest first


@dataclass(frozen=True)
class Pattern:
    members: np.ndarray  # (members, width)
    confidence: float


class Breds:
    def __init__(self, word_vectors: str, corpus: Sequence[Instance], pairs: PairIndex) -> None:
        words, self._table = read_word_vectors(Path(word_vectors))
        n_common = COMMON_WORDS * (len(words) > 100 * COMMON_WORDS)
        self._ids = {word: row for row, word in enumerate(words) if row >= n_common}
        self._corpus, self._pairs = corpus, pairs
        self._vectors = self.represent(corpus)
        self._heads = np.array([hash(instance.pair[0]) for instance in corpus], np.int64)

    def represent(self, instances: Sequence[Instance]) -> np.ndarray:
        """Give vectors whose inner product is the weighted sum of the three cosines."""
        contexts = Sequences.join(ids for each in instances for ids in self._contexts(each))
        sums = unit(contexts.counts(len(self._table)) @ self._table)
        weighted = (
            sums.reshape(len(instances), 3, -1) * np.sqrt(np.array(WEIGHTS, np.float32))[:, None]
        )
        flat = weighted.reshape(len(instances), -1)
        # Names in the other order lie in other coordinates, so they never match.
        head_first = np.array([[each.head_span < each.tail_span] for each in instances])
        return np.hstack([flat * head_first, flat * ~head_first])

    def patterns(
        self, examples: Sequence[Instance], allowed: np.ndarray, least: float
    ) -> list[Pattern]:
        """Bootstrap from the examples' pairs. `least` is the similarity that counts as a match."""
        own, seeds, patterns = self.represent(examples), list(examples), []
        for _ in range(ROUNDS):
            known = np.zeros(len(self._corpus), bool)
            known[self._pairs.rows(seeds)] = True
            contradicts = ~known & np.isin(self._heads, [hash(seed.pair[0]) for seed in seeds])
            clusters = cluster(np.vstack([own, self._vectors[known & allowed]]), least)
            patterns, doubt = [], np.ones(len(self._corpus))
            for members in clusters:
                similarity = match(self._vectors, members, least) * allowed
                right = (known & (similarity > 0)).sum() + (match(own, members, least) > 0).sum()
                wrong = (contradicts & (similarity > 0)).sum()
                unknown = (~known & ~contradicts & (similarity > 0)).sum()
                patterns.append(
                    Pattern(members, pattern_confidence(*map(int, (right, wrong, unknown))))
                )
                doubt *= 1 - patterns[-1].confidence * similarity
            new = np.flatnonzero(~known & (1 - doubt >= LEAST_CONFIDENCE))
            if not len(new):
                break
            seeds += pick(self._corpus, new)
        return patterns

    def _contexts(self, instance: Instance) -> Iterator[list[int]]:
        (a, b), (c, d) = sorted([instance.head_span, instance.tail_span])
        before, between, after = map(
            words_of, (instance.text[:a], instance.text[b:c], instance.text[d:])
        )
        for words in (before[-WINDOW:], between, after[:WINDOW]):
            ids = [self._ids[word] for word in words if word in self._ids]
            yield ids


def cluster(vectors: np.ndarray, least: float) -> list[np.ndarray]:
    """In one pass, put each instance in the cluster that it matches best, or in a new one."""
    clusters: list[list[int]] = []
    for row in range(len(vectors)):
        matches = [match(vectors[row : row + 1], vectors[rows], least)[0] for rows in clusters]
        if any(matches):
            clusters[int(np.argmax(matches))].append(row)
        else:
            clusters.append([row])
    return [vectors[rows] for rows in clusters if len(rows) >= LEAST_SUPPORT]


def match(vectors: np.ndarray, members: np.ndarray, least: float) -> np.ndarray:
    """Give the best similarity to a member if at least half of them are similar, and else 0."""
    similarities = members @ vectors.T
    return similarities.max(axis=0) * (2 * (similarities >= least).sum(axis=0) >= len(members))


def pattern_confidence(right: int, wrong: int, unknown: int) -> float:
    return float(right / max(right + NEGATIVE_WEIGHT * wrong + UNKNOWN_WEIGHT * unknown, 1e-9))


def confidence(vectors: np.ndarray, patterns: Sequence[Pattern], least: float) -> np.ndarray:
    """conf(x) = 1 - the product over the patterns of (1 - conf(pattern) * sim(x, pattern))."""
    doubt = np.ones(len(vectors))
    for pattern in patterns:
        doubt *= 1 - pattern.confidence * match(vectors, pattern.members, least)
    return 1 - doubt
