"""What a sentence's place, length and words say about it, in any language and with no encoder.

Not in the papers. The `tuned` recipe fits a linear model of these cues first, which a few dozen
pairs are enough for, and fine-tuning then has only to improve on it.
"""

import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy as np
import torch
from scipy.sparse import csr_array, hstack, vstack
from scipy.special import expit
from torch import nn
lazy from scipy.optimize import minimize

from ..common.graph.cleaning import unicode_words

N_MEASURES = 16
N_BUCKETS = 2**16  # that words are hashed into
WORD_SCALE = 0.1  # beside standardised measures, which makes a word's weight 100 times as costly

_QUOTATION = re.compile(r"[\"“”«»「」]|(?:^| )['‘](?!s\b|re\b|ve\b|ll\b|m\b|d\b)")


class Cues(NamedTuple):
    measures: np.ndarray  # (sentences, N_MEASURES)
    words: csr_array  # (sentences, N_BUCKETS)

    def of(self, indices: np.ndarray) -> Cues:
        return Cues(self.measures[indices], self.words[indices])


def cues_of(sentences: Sequence[str]) -> Cues:
    """Describe each sentence of a document, in time linear in the text."""
    n, places = len(sentences), np.arange(len(sentences))
    words = list(map(unicode_words, sentences))
    length = np.log1p(list(map(len, words)))
    central, *shares = overlaps(words)
    measures = [
        *(np.log1p(places), 1 / (1 + places), places == 0, places == n - 1, places / n),
        *(length, length**2, length - length.mean()),
        [bool(_QUOTATION.search(sentence)) for sentence in sentences],
        [sentence.endswith(("?", "？")) for sentence in sentences],
        *(central, standardised(central), *shares),
    ]
    buckets = list(map(_buckets, words))
    starts = np.cumsum([0, *map(len, buckets)])
    entries = np.ones(starts[-1]), list(chain(*buckets)), starts
    return Cues(np.array(measures, np.float64).T, csr_array(entries, shape=(n, N_BUCKETS)))


def standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + 0.01)


def overlaps(words: Sequence[Sequence[str]]) -> list[np.ndarray]:
    """Weigh each word by its rarity among the document's sentences, and give for each sentence:

    its cosine with the rest of the document, and the shares of its weight in words that occur
    elsewhere, that it brings in for later sentences, that are new, and that the first one has.
    """
    numbers: dict[str, int] = {}
    own = [[numbers.setdefault(w, len(numbers)) for w in dict.fromkeys(each)] for each in words]
    ids = np.array([number for each in own for number in each], np.int64)
    rows = np.repeat(np.arange(len(own)), list(map(len, own)))
    counts, first_rows = np.bincount(ids), rows[np.unique(ids, return_index=True)[1]]
    rarity = np.log1p(len(own) / counts)
    weights, elsewhere, is_new = rarity[ids], counts[ids] - 1, first_rows[ids] == rows

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(rows, values, len(own))

    norms = np.sqrt(total(weights**2)) * np.linalg.norm(rarity * np.log(counts))
    central = total(weights**2 * np.log1p(elsewhere)) / (norms + 1e-9)
    marks = elsewhere > 0, is_new * np.log1p(elsewhere), is_new, (first_rows[ids] == 0) & (rows > 0)
    return [central, *(total(weights * mark) / (total(weights) + 1e-9) for mark in marks)]


class CueModel(nn.Module):
    """A linear model of the cues. Measures are kept within the range that it was fitted on."""

    def __init__(self) -> None:
        super().__init__()
        self.bounds = nn.Buffer(torch.zeros(2, N_MEASURES))
        self.weights = nn.Buffer(torch.zeros(1 + N_MEASURES + N_BUCKETS))  # the first is the bias

    def logits(self, cues: Cues) -> np.ndarray:
        bias, weights, word_weights = np.split(self.weights.numpy(force=True), [1, 1 + N_MEASURES])
        bounded = cues.measures.clip(*self.bounds.numpy(force=True))
        return bias + bounded @ weights + cues.words @ word_weights

    def fit(self, cues: Sequence[Cues], targets: Sequence[np.ndarray], *, is_binary: bool) -> None:
        """Minimise the extractor's own loss over all documents, plus the squared weights."""
        measures, wanted = np.concat([each.measures for each in cues]), np.concat(targets)
        sizes = np.array(list(map(len, targets)))
        mean, scale = measures.mean(axis=0), measures.std(axis=0) + 1e-3
        dense = np.column_stack([np.ones(len(wanted)), (measures - mean) / scale])
        words = vstack([each.words for each in cues]) * WORD_SCALE
        given = csr_array(hstack([csr_array(dense), words]))

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            logits = given @ weights
            if is_binary:
                totals, found = np.logaddexp(0, logits), expit(logits)
            else:
                totals = np.logaddexp.reduceat(logits, sizes.cumsum() - sizes)
                found = np.exp(logits - np.repeat(totals, sizes))
            value = totals.sum() - logits @ wanted + weights @ weights
            return value, given.T @ (found - wanted) + 2 * weights

        start = np.zeros(len(self.weights))
        best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
        bias, weights, word_weights = np.split(best, [1, 1 + N_MEASURES])
        unscaled = bias - (weights / scale) @ mean, weights / scale, word_weights * WORD_SCALE
        self.weights.copy_(torch.from_numpy(np.concat(unscaled)))
        self.bounds.copy_(torch.from_numpy(np.stack([measures.min(axis=0), measures.max(axis=0)])))


def _buckets(words: Sequence[str]) -> list[int]:
    """Hash a sentence's words, and its opening word and pair of words."""
    names = {*words, "^" + " ".join(words[:1]), "^^" + " ".join(words[:2])}
    return sorted({crc32(name.encode()) % N_BUCKETS for name in names})
