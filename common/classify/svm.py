"""A one-against-rest linear SVM that trains all classes in one sweep over the data.

The problem and the method are liblinear's (squared hinge loss, dual coordinate descent; Hsieh
et al. 2008). Sharing the sweep among the classes is what makes cross-validation affordable.
"""

import numpy as np
from numba import njit
from scipy.sparse import csr_array

MAX_SWEEPS = 100

COST = 1.0  # scikit-learn's C


def naive_bayes_scale(vectors: csr_array, labels: np.ndarray, n_classes: int) -> np.ndarray:
    """Scale (columns, classes) by the log-count ratio of class to rest (Wang and Manning 2012).

    A floor keeps the columns that naive Bayes finds useless, and the mean row keeps length 1.
    """
    inside = _with_values(vectors, np.ones_like(vectors.data)).T @ _one_hot(labels, n_classes)
    outside = inside.sum(axis=1, keepdims=True) - inside + 1
    inside += 1
    inside *= outside.sum(axis=0) / inside.sum(axis=0)
    inside /= outside
    scale = np.abs(np.log(inside, out=inside), out=inside)
    scale += 0.5
    energy = np.bincount(vectors.indices, vectors.data**2, len(scale)).astype(np.float32)
    scale /= np.sqrt(np.einsum("f,fc,fc->c", energy, scale, scale) / len(labels) + 1e-12)
    return scale


def _with_values(vectors: csr_array, values: np.ndarray) -> csr_array:
    return csr_array((values, vectors.indices, vectors.indptr), vectors.shape)


def _one_hot(labels: np.ndarray, n_classes: int) -> np.ndarray:
    return (labels[:, None] == np.arange(n_classes)).astype(np.float32)


def fit_svm(
    vectors: csr_array,
    labels: np.ndarray,
    n_classes: int,
    *,
    scale: np.ndarray | None = None,
    tolerance: float = 0.1,
    seed: int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Give weights (columns, classes) and biases (classes,).

    With `scale` (columns, classes), each class trains on the columns multiplied by its own
    scale; the weights returned apply to the unscaled vectors.
    """
    signs = 2 * _one_hot(labels, n_classes) - 1
    squares = _with_values(vectors, vectors.data**2)
    shape = vectors.shape[1], n_classes  # pyright: ignore[reportOptionalSubscript]
    gain = np.empty((0, n_classes), np.float32) if scale is None else scale**2
    norms = squares @ gain if len(gain) else squares.sum(axis=1)[:, None] * np.abs(signs)
    weights, biases, duals = (
        np.zeros(shape, np.float32),
        np.zeros_like(signs[0]),
        np.zeros_like(signs),
    )
    problem = vectors.indptr, vectors.indices, vectors.data, signs, gain, norms, 0.5 / COST
    random = np.random.default_rng(seed)
    for _ in range(MAX_SWEEPS):
        if _sweep(random.permutation(len(labels)), *problem, duals, weights, biases) < tolerance:
            break
    return weights, biases


@njit(cache=True, fastmath=True, nogil=True)
def _sweep(
    rows: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    signs: np.ndarray,
    gain: np.ndarray,
    norms: np.ndarray,
    ridge: float,
    duals: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
) -> float:
    """Minimise over each row's dual variables in turn; give the largest projected gradient."""
    n_classes, largest = len(biases), 0.0
    scores = np.empty_like(biases)
    for row in rows:
        columns, entries = indices[indptr[row] : indptr[row + 1]], values[indptr[row] :]
        for c in range(n_classes):
            scores[c] = biases[c]
        for e, column in enumerate(columns):
            entry, column_weights = entries[e], weights[column]
            for c in range(n_classes):
                scores[c] += entry * column_weights[c]
        for c in range(n_classes):
            gradient = signs[row, c] * scores[c] - 1 + ridge * duals[row, c]
            if duals[row, c] == 0 and gradient >= 0:  # outside the margin, as most classes are
                continue
            largest = max(largest, abs(gradient))
            change = max(-gradient / (norms[row, c] + 1 + ridge), -duals[row, c])
            duals[row, c] += change
            step = np.float32(change * signs[row, c])
            biases[c] += step
            for e, column in enumerate(columns):
                weights[column, c] += step * entries[e] * (gain[column, c] if len(gain) else 1)
    return largest
