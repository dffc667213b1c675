"""The greedy oracle: the sentences that make the best summary, given the reference.

It starts empty, and adds the sentence that most raises ROUGE-1 F1 + ROUGE-2 F1 over n-gram sets,
until none helps. A compiled kernel reads the words as integers and counts each gain directly.
"""

import string
from collections.abc import Sequence

import numpy as np
from numba import njit

from .words import is_latin, splitter_for

_KEPT = (string.ascii_lowercase + string.digits + " \n").encode()
_DELETED = bytes(sorted(set(range(256)) - set(_KEPT)))
_SPACE, _NEWLINE = 32, 10
_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def greedy_oracle(
    sentences: Sequence[str], reference: str, most: int = 3, *, stemmed: bool = False
) -> list[int]:
    """Choose up to `most` of the sentences, best first. None may hold a newline.

    English words are the authors': unstemmed, with all but letters and digits deleted. With
    `stemmed`, and in other scripts, they are ROUGE's own.
    """
    lines = [reference.replace("\n", " "), *sentences, ""]
    if stemmed or not is_latin(reference):
        split = splitter_for(reference)
        data = "\n".join(" ".join(split(line)) for line in lines).encode()
    else:
        data = "\n".join(lines).lower().encode(errors="ignore").translate(None, _DELETED)
    return _search(*_ngram_sets(np.frombuffer(data, np.uint8), len(lines) - 1), most).tolist()


@njit(cache=True)
def _ngram_sets(data: np.ndarray, n_lines: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the n-grams by their 64-bit hashes.

    Line i's distinct ones are `ids[starts[i]:starts[i + 1]]`, and `orders[id]` is 0 for a unigram.
    """
    most = 2 * (np.sum(data == _SPACE) + n_lines)
    bits = int(np.log2(most)) + 2
    keys, slot_ids = np.empty(1 << bits, np.uint64), np.full(1 << bits, -1, np.int32)
    orders, last_line = np.empty(most, np.int8), np.full(most, -1, np.int32)
    ids, starts = np.empty(most, np.int32), np.zeros(n_lines + 1, np.int64)
    n_ids = size = line = 0
    word = previous = _FNV_START
    for byte in data:
        if byte != _SPACE and byte != _NEWLINE:
            word = (word ^ np.uint64(byte)) * _FNV_PRIME
            continue
        if word != _FNV_START:
            for order in range(1 if previous == _FNV_START else 2):
                key = word if order == 0 else (previous * _MIXER + word) * _FNV_PRIME
                slot = np.int64((key * _MIXER) >> np.uint64(64 - bits))
                while slot_ids[slot] >= 0 and keys[slot] != key:
                    slot = (slot + 1) & ((1 << bits) - 1)
                if slot_ids[slot] < 0:
                    keys[slot], slot_ids[slot], orders[n_ids] = key, n_ids, order
                    n_ids += 1
                if last_line[slot_ids[slot]] != line:
                    last_line[slot_ids[slot]], ids[size] = line, slot_ids[slot]
                    size += 1
            previous, word = word, _FNV_START
        if byte == _NEWLINE and line < n_lines:
            line += 1
            starts[line], previous = size, _FNV_START
    return ids, starts, orders[:n_ids]


@njit(cache=True)
def _search(ids: np.ndarray, starts: np.ndarray, orders: np.ndarray, most: int) -> np.ndarray:
    """Line 0 is the reference, so its n-grams have the ids below `starts[1]`."""
    wanted = np.zeros(2)
    for gram in range(starts[1]):
        wanted[orders[gram]] += 1
    taken, picks = np.zeros(len(orders), np.bool_), np.empty(most, np.int64)
    counts, trial, best_counts = np.zeros((2, 2)), np.zeros((2, 2)), np.zeros((2, 2))
    best = 0.0
    for step in range(most):
        choice = -1
        for sentence in range(len(starts) - 2):
            trial[:] = counts  # (order, hits or size)
            for gram in ids[starts[sentence + 1] : starts[sentence + 2]]:
                if not taken[gram]:
                    trial[orders[gram], 0] += gram < starts[1]
                    trial[orders[gram], 1] += 1
            score = _f1(trial[0, 0], trial[0, 1], wanted[0])
            score += _f1(trial[1, 0], trial[1, 1], wanted[1])
            if score > best:
                best, choice = score, sentence
                best_counts[:] = trial
        if choice < 0:
            return picks[:step]
        picks[step], counts[:] = choice, best_counts
        for gram in ids[starts[choice + 1] : starts[choice + 2]]:
            taken[gram] = True
    return picks


@njit(cache=True)
def _f1(hits: float, n_found: float, n_wanted: float) -> float:
    if hits == 0:
        return 0.0
    precision, recall = hits / n_found, hits / n_wanted
    return 2.0 * (precision * recall / (precision + recall + 1e-8))
