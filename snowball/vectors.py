"""Arithmetic on many vectors. They are kept in float16, and widened a cacheful at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numba
import numpy as np
import torch

BLOCK_VALUES = 2**18
PART_SIZE = 8192

type Vectors = np.ndarray | StoredVectors


@dataclass(frozen=True)
class StoredVectors:
    """Vectors in .npy files of `PART_SIZE` rows. Only the rows that are asked for take memory."""

    paths: Sequence[Path]
    shape: tuple[int, int]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | np.ndarray | list[int]) -> np.ndarray:
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(len(self)))
        parts, places = np.divmod(np.asarray(rows, np.int64), PART_SIZE)
        found = np.empty((len(rows), self.shape[1]), np.float16)
        for part in np.unique(parts).tolist():
            found[parts == part] = np.load(self.paths[part], mmap_mode="r")[places[parts == part]]
        return found


def as_float32(vectors: np.ndarray) -> np.ndarray:
    """torch widens float16 several times faster than numpy does."""
    return torch.from_numpy(np.ascontiguousarray(vectors)).float().numpy()


def in_blocks(
    function: Callable[[np.ndarray], np.ndarray],
    vectors: Vectors,
    rows: np.ndarray | None = None,
) -> np.ndarray:
    """Apply a function of each row to all vectors, or to these rows."""
    n_rows = len(vectors if rows is None else rows)
    step = max(BLOCK_VALUES // vectors.shape[1], 1)

    def block(start: int) -> np.ndarray:
        part = slice(start, start + step)
        return function(as_float32(vectors[part if rows is None else rows[part]]))

    first = block(0)
    results = np.empty((n_rows, *first.shape[1:]), first.dtype)
    results[:step] = first
    for start in range(step, n_rows, step):
        results[start : start + step] = block(start)
    return results


def products(weights: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Give (weights, vectors) inner products, in one pass over the vectors."""
    weights = weights.astype(np.float32)
    if len(weights) == 1 and vectors.dtype == np.float16:
        return _half_products(weights[0] * np.float32(2.0**112), vectors.view(np.int16))[None]
    # All in torch: taking turns with numpy, the two pools of threads would fight for the cores.
    left, step = torch.from_numpy(weights), max(2 * BLOCK_VALUES // vectors.shape[1], 1)
    results = torch.empty(len(weights), len(vectors))
    for start in range(0, len(vectors), step):
        block = torch.from_numpy(vectors[start : start + step]).float()
        results[:, start : start + step] = left @ block.T
    return results.numpy()


@numba.njit(cache=True, fastmath=True)
def _half_products(weights: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """A float16's bits, moved to their places in a float32, give its value over 2^112.

    Widened in registers, each value crosses the memory bus once, at half its width.
    """
    results = np.empty(len(bits), np.float32)
    for row in range(len(bits)):
        total = np.float32(0)
        for j in range(len(weights)):
            moved = np.int32((np.int32(bits[row, j]) << 13) & ~0x70000000)
            total += weights[j] * moved.view(np.float32)
        results[row] = total
    return results


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def best_first(scores: np.ndarray, size: int) -> np.ndarray:
    """Give the places of the `size` highest scores, in order; of equal ones, the first."""
    if len(scores) > size > 0:
        places = np.flatnonzero(scores >= np.partition(scores, -size)[-size])
    else:
        places = np.arange(len(scores))
    return places[np.argsort(-scores[places], kind="stable")[:size]]
