"""Whitening: damping the directions in which sentences vary most, whatever their relation."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh

from .vectors import Vectors, as_float32, in_blocks, unit

WIDTH = 384
SHRINKAGE = 0.3  # of the mean variance, added to each
SMALL_SAMPLE_SHRINKAGE = 4.0  # of the total variance, over the number of vectors


@dataclass(frozen=True)
class Whitening:
    mean: np.ndarray
    matrix: np.ndarray  # (encoder's width, WIDTH at most)

    @classmethod
    def fit(
        cls,
        vectors: np.ndarray,
        relations: np.ndarray | None = None,
        scale: np.ndarray | float = 1.0,
    ) -> Self:
        """Keep the main components. With `relations`, whiten only what varies within each."""
        vectors = as_float32(vectors)
        n_vectors, width = vectors.shape
        # With very few vectors, their mean is mostly the target relation's own.
        mean = vectors.sum(axis=0) / (n_vectors + 1)
        centred = (vectors - mean) * scale
        total = (centred.T @ centred / n_vectors).astype(np.float64)
        kept = width if n_vectors < 2 * WIDTH else min(WIDTH, width)
        variances, axes = (each[..., -kept:] for each in eigh(total, driver="evd"))
        ridge = np.trace(total) * (SHRINKAGE / width + SMALL_SAMPLE_SHRINKAGE / n_vectors) + 1e-12
        if relations is not None:
            reduced = centred @ axes.astype(np.float32)
            for relation in np.unique(relations):
                reduced[relations == relation] -= reduced[relations == relation].mean(axis=0)
            variances, turn = eigh((reduced.T @ reduced / n_vectors).astype(np.float64))
            axes = axes @ turn
        matrix = np.reshape(scale, (-1, 1)) * axes / np.sqrt(variances.clip(0) + ridge)
        return cls(mean, matrix.astype(np.float32))

    def __call__(self, vectors: Vectors) -> np.ndarray:
        """Give unit vectors in float16, whose inner products are cosines."""
        return in_blocks(lambda x: unit((x - self.mean) @ self.matrix).astype(np.float16), vectors)
