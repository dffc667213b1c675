"""The relational Siamese network: how likely two instances are to state the same relation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from .vectors import Vectors, as_float32, in_blocks

RELATIONS_IN_A_BATCH = 8


@dataclass(frozen=True)
class Siamese:
    """s(x, y) = sigmoid(w_s . (f_s(x) - f_s(y))^2 + b_s), on vectors that f_s has made."""

    weights: np.ndarray
    bias: float

    @classmethod
    def untrained(cls, vectors: np.ndarray) -> Self:
        """Weigh all coordinates alike, so that an average pair of `vectors` is a little unlike."""
        mean_distance = 2 * as_float32(vectors).var(axis=0).sum()
        weights = np.full(vectors.shape[1], -4 / max(mean_distance, 1e-6), np.float32)
        return cls(weights, 3.5)

    def similarity(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Give s for all pairs. The square is expanded, so no (first, second, width) is formed."""
        a, b = as_float32(first), as_float32(second)
        logits = a @ (-2 * self.weights * b).T
        logits += (np.square(a) @ self.weights)[:, None]
        logits += np.square(b) @ self.weights + np.float32(self.bias)
        return expit(logits, out=logits)

    def score(
        self, vectors: Vectors, accepted: np.ndarray, rows: np.ndarray | None = None
    ) -> np.ndarray:
        """score(x) = the mean of s(x, y) over y in S, for all of `vectors` or for these rows."""
        accepted = as_float32(accepted)
        return in_blocks(lambda block: self.similarity(block, accepted).mean(axis=1), vectors, rows)


def draw_batch(groups: Sequence[np.ndarray], size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw 8 relations and `size` / 8 rows of each: (relations, rows). With few, an even number."""
    n_relations = min(RELATIONS_IN_A_BATCH, len(groups) // 2 * 2)
    each = size // RELATIONS_IN_A_BATCH
    chosen = [groups[index] for index in rng.choice(len(groups), n_relations, replace=False)]
    return np.stack([rng.choice(rows, each, replace=len(rows) < each) for rows in chosen])


def pairs_of(batch: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pair each relation's halves (label 1), and the first relations with the last (label 0)."""
    alike, unlike = np.split(batch, 2, axis=1), np.split(batch, 2, axis=0)
    first, second = (np.concat([alike[i].ravel(), unlike[i].ravel()]) for i in (0, 1))
    return first, second, np.repeat(np.array([1, 0], np.float32), batch.size // 2)
