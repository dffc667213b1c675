"""Word-word edges: positive pointwise mutual information over sliding windows.

No window is ever listed. The windows that hold a token are a range of consecutive numbers, so
the windows that hold two tokens are the overlap of two ranges. That takes `window_size` steps a
token where listing windows takes its square.
"""

import numpy as np
from numba import njit, prange
from scipy.sparse import csr_array

from ..errors import InputError
from .threads import kernel_threads
from .vocabulary import Sequences

MAX_EDGES = 400_000_000  # about 10 GB while the graph is assembled


def count_windows(documents: Sequences, window_size: int) -> np.ndarray:
    """Count each document's windows; one that is shorter than a window is one window."""
    return np.maximum(documents.lengths - window_size + 1, 1)


def positive_pmi(
    documents: Sequences, n_words: int, window_size: int, pair_count: str = "reference"
) -> csr_array:
    """PMI(i, j) = ln(#W(i, j) #W / (#W(i) #W(j))) where positive (Yao et al. 2019, Eq. 4-6).

    With `pair_count="paper"` a window counts once for a pair of words. With "reference", as in
    the authors' code, it counts once for each pair of their positions.
    """
    ids, lengths = documents.ids, documents.lengths
    windows = count_windows(documents, window_size)
    # Token p lies in the windows numbered first[p] <= s < stop[p].
    offset = np.arange(len(ids)) - np.repeat(documents.starts[:-1], lengths)
    earlier_windows = np.repeat(np.cumsum(windows) - windows, lengths)
    first = earlier_windows + np.maximum(offset - window_size + 1, 0)
    stop = earlier_windows + np.minimum(offset + 1, np.repeat(windows, lengths))

    # Leaving out the windows of the word's previous token makes each window count once.
    by_word = np.argsort(ids, kind="stable")
    repeated = ids[by_word[1:]] == ids[by_word[:-1]]
    token, previous = by_word[1:][repeated], by_word[:-1][repeated]
    first_once = first.copy()
    first_once[token] = np.maximum(first[token], stop[previous])
    word_windows = np.bincount(ids, stop - first_once, n_words).astype(np.int64)

    word_starts = np.searchsorted(ids[by_word], np.arange(n_words + 1))
    ranges = (first_once if pair_count == "paper" else first), stop
    counted = ids, by_word, word_starts, *ranges, window_size, word_windows, windows.sum()
    indptr, n_threads = np.zeros(n_words + 1, np.int64), kernel_threads()
    _pmi_rows(*counted, indptr, np.empty(0, np.int32), np.empty(0, np.float32), n_threads)
    indptr = indptr.cumsum()
    if indptr[-1] > MAX_EDGES:
        raise InputError(
            f"The graph would have {indptr[-1]:,} word-word edges; the limit is {MAX_EDGES:,}. "
            f"Raise --min-count, lower --window-size, or take a sample with --limit."
        )
    columns, values = np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32)
    if len(columns):
        _pmi_rows(*counted, indptr, columns, values, n_threads)
    # The matrix is symmetric, so transposing it only sorts each row, in linear time.
    return csr_array((values, columns, indptr.astype(np.int32)), (n_words, n_words)).T.tocsr()


@njit(cache=True, parallel=True)
def _pmi_rows(
    ids: np.ndarray,
    by_word: np.ndarray,
    word_starts: np.ndarray,
    first: np.ndarray,
    stop: np.ndarray,
    window_size: int,
    word_windows: np.ndarray,
    n_windows: int,
    indptr: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    n_threads: int,
) -> None:
    """Fill `columns` and `values`; if they are empty, write each row's length into `indptr`."""
    n_words = len(word_windows)
    for thread in prange(n_threads):
        together = np.empty(n_words, np.int64)
        for j in range(n_words):
            together[j] = 0
        met = np.empty(n_words + 1, np.int32)
        for i in range(thread, n_words, n_threads):
            n_met = 0
            for p in by_word[word_starts[i] : word_starts[i + 1]]:
                for q in range(max(p - window_size + 1, 0), min(p + window_size, len(ids))):
                    shared = max(min(stop[p], stop[q]) - max(first[p], first[q]), 0)
                    met[n_met] = ids[q]
                    n_met += (shared > 0) & (together[ids[q]] == 0)
                    together[ids[q]] += shared
            n_edges = 0
            for j in met[:n_met]:
                observed, expected = together[j] * n_windows, word_windows[i] * word_windows[j]
                together[j] = 0
                if observed > expected and j != i:
                    if len(columns):
                        columns[indptr[i] + n_edges] = j
                        values[indptr[i] + n_edges] = np.log(observed / expected)
                    n_edges += 1
            if not len(columns):
                indptr[i + 1] = n_edges
