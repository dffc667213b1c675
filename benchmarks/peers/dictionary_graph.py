"""The graph built as TextGCN's public ports build it: windows listed, pairs counted in dicts."""

import math
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from scipy import sparse

from ...common.graph.cleaning import paper_words


def normalised_adjacency(
    texts: Sequence[str], stop_words: Collection[str], min_count: int, window_size: int = 20
) -> sparse.csr_array:
    documents = [paper_words(text) for text in texts]
    frequency = Counter(word for words in documents for word in words)
    kept = sorted(w for w, n in frequency.items() if n >= min_count and w not in stop_words)
    node = {word: len(texts) + position for position, word in enumerate(kept)}
    documents = [[node[word] for word in words if word in node] for words in documents]

    windows = [
        words[start : start + window_size]
        for words in documents
        for start in range(max(len(words) - window_size + 1, 1))
    ]
    in_windows = Counter(word for window in windows for word in set(window))
    together: Counter[tuple[int, int]] = Counter()
    for window in windows:
        for position, one in enumerate(window):
            for other in window[:position]:
                if one != other:
                    together[(one, other) if one < other else (other, one)] += 1

    edges = []
    for (one, other), count in together.items():
        pmi = math.log(count * len(windows) / (in_windows[one] * in_windows[other]))
        if pmi > 0:
            edges.append((one, other, pmi))
    in_documents = Counter(word for words in documents for word in set(words))
    for document, words in enumerate(documents):
        for word, count in Counter(words).items():
            edges.append((document, word, count * math.log(len(texts) / in_documents[word])))

    rows, columns, weights = zip(*edges, strict=True)
    size = len(texts) + len(kept)
    half = sparse.coo_array((weights, (rows, columns)), shape=(size, size))
    adjacency = half + half.T + sparse.eye_array(size)
    scale = sparse.diags_array(adjacency.sum(axis=1) ** -0.5)
    return sparse.csr_array(scale @ adjacency @ scale, dtype=np.float32)
