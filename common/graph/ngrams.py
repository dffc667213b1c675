"""TF-IDF vectors of word or character n-grams, hashed so that no n-gram is ever a string."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from zlib import crc32

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from ..errors import InputError
from .cleaning import fold, unicode_words
from .vocabulary import Sequences

# Saved models hold bucket numbers, so the hash and these bits are part of the model format.
BUCKET_BITS = 24
MAX_NGRAMS = 1_000_000_000  # 8 GB, and within the 32-bit indices


def word_symbols(texts: Sequence[str]) -> Sequences:
    return Sequences.join(
        [crc32(word.encode()) >> 1 for word in unicode_words(text)] for text in texts
    )


def character_symbols(texts: Sequence[str], max_characters: int) -> Sequences:
    """Give the code points of each text's beginning, between a start and an end mark."""
    heads = (" ".join(fold(text[: 4 * max_characters]).split())[:max_characters] for text in texts)
    marked = [f"\x02 {head} \x03" if head else "" for head in heads]
    ids = np.frombuffer("".join(marked).encode("utf-32-le", "surrogatepass"), "<i4").copy()
    return Sequences(ids, np.cumsum([0, *map(len, marked)]))


@dataclass(frozen=True)
class NgramSpace:
    """The n-grams, of 1 to `order` symbols, that a corpus showed. Each is a column."""

    order: int
    buckets: np.ndarray
    idf: np.ndarray

    @classmethod
    def fit(cls, symbols: Sequences, order: int, max_columns: int) -> tuple[Self, csr_array]:
        """Keep the n-grams of the most documents, and give the corpus's vectors."""
        columns = np.zeros(2**BUCKET_BITS, np.int32)
        most = min(len(columns), len(symbols.ids) * order)
        _, indices, _ = _count(*_checked(symbols, order), columns, most, True)
        buckets = np.flatnonzero(columns).astype(np.int32)
        frequency = np.bincount(indices)[columns[buckets] - 1]
        kept = np.argsort(-frequency, kind="stable")[:max_columns]
        idf = np.log((1 + len(symbols)) / (1 + frequency[kept])) + 1
        space = cls(order, buckets[kept], idf.astype(np.float32))
        return space, space.vectors(symbols)

    @cached_property
    def _columns(self) -> np.ndarray:
        columns = np.zeros(2**BUCKET_BITS, np.int32)
        columns[self.buckets] = np.arange(1, len(self.buckets) + 1)
        return columns

    def vectors(self, symbols: Sequences) -> csr_array:
        """(1 + ln count) * idf, with rows of length 1."""
        indptr, indices, counts = _count(
            *_checked(symbols, self.order), self._columns, len(self.buckets), False
        )
        _weigh(indptr, indices, counts, self.idf)
        return csr_array((counts, indices, indptr), shape=(len(symbols), len(self.buckets)))


def _checked(symbols: Sequences, order: int) -> tuple[np.ndarray, np.ndarray, int]:
    if (n_ngrams := len(symbols.ids) * order) > MAX_NGRAMS:
        raise InputError(
            f"The texts have {n_ngrams:,} n-grams; the limit is {MAX_NGRAMS:,}. "
            "Take a sample with --limit, or use --no-ngrams."
        )
    return symbols.ids, symbols.starts, order


@njit(cache=True)
def _count(
    ids: np.ndarray,
    starts: np.ndarray,
    order: int,
    columns: np.ndarray,
    max_columns: int,
    grow: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Count n-grams by row. `columns[bucket]` is 1 + the column; `grow` fills those that are 0."""
    indptr = np.zeros(len(starts), np.int32)
    indices, counts = np.empty(len(ids) * order, np.int32), np.empty(len(ids) * order, np.float32)
    entry_of_column = np.zeros(max_columns, np.int32)  # 1 + its latest entry
    n_entries = n_columns = 0
    for row in range(len(starts) - 1):
        # Three plain loops let the processor overlap the table's cache misses; one would not.
        found = indices[n_entries:]
        n_found = 0
        for start in range(starts[row], starts[row + 1]):
            key = np.uint64(0)
            for symbol in ids[start : min(start + order, starts[row + 1])]:
                key = (key ^ (key >> np.uint64(29))) + np.uint64(symbol + 1)
                key *= np.uint64(0x9E3779B97F4A7C15)
                found[n_found] = key >> np.uint64(64 - BUCKET_BITS)
                n_found += 1
        for k in range(n_found):
            if grow and columns[found[k]] == 0:
                n_columns += 1
                columns[found[k]] = n_columns
            found[k] = columns[found[k]] - 1
        for column in found[:n_found]:
            if column < 0:
                continue
            if entry_of_column[column] > indptr[row]:
                counts[entry_of_column[column] - 1] += 1
            else:
                indices[n_entries], counts[n_entries] = column, 1
                n_entries += 1
                entry_of_column[column] = n_entries
        indptr[row + 1] = n_entries
    return indptr, indices[:n_entries], counts[:n_entries]


@njit(cache=True)
def _weigh(indptr: np.ndarray, indices: np.ndarray, counts: np.ndarray, idf: np.ndarray) -> None:
    for row in range(len(indptr) - 1):
        squares = 0.0
        for e in range(indptr[row], indptr[row + 1]):
            counts[e] = (1 + np.log(counts[e]) if counts[e] > 1 else 1) * idf[indices[e]]
            squares += counts[e] ** 2
        for e in range(indptr[row], indptr[row + 1]):
            counts[e] /= np.sqrt(squares)
