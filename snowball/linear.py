"""The yes/no classifier that both methods end with."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from .vectors import in_blocks, products


@dataclass(frozen=True)
class Linear:
    """g(x) = sigmoid(w . x + b)."""

    weights: np.ndarray
    bias: float

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        return products(self.weights[None], vectors)[0] + np.float32(self.bias)

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        return expit(self.logits(vectors).astype(np.float64))


@dataclass(frozen=True)
class Prototype(Linear):
    """g(x) = sigmoid(w . x + b - max(0, r . x for each rival r)).

    The linear part alone is thus an upper bound, which is enough to find candidates.
    """

    rivals: np.ndarray  # (rivals, width)

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        def margins(block: np.ndarray) -> np.ndarray:
            nearest = (block @ self.rivals.T).max(axis=1, initial=0)
            return block @ self.weights + np.float32(self.bias) - nearest

        return in_blocks(margins, vectors)
