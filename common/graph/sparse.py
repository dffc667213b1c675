"""A sparse matrix on any torch device, with the fast product that the graph layers need."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from numba import njit, prange
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional

from .threads import kernel_threads


@dataclass(frozen=True)
class SparseMatrix:
    """Compressed sparse rows."""

    indptr: Tensor
    indices: Tensor
    values: Tensor

    @classmethod
    def from_scipy(cls, matrix: csr_array, device: torch.device | str = "cpu") -> Self:
        return cls(
            torch.as_tensor(matrix.indptr, dtype=torch.int32, device=device),
            torch.as_tensor(matrix.indices, dtype=torch.int32, device=device),
            torch.as_tensor(matrix.data, device=device),
        )

    def __matmul__(self, dense: Tensor) -> Tensor:
        """Multiply, outside autograd.

        A row of the product is a weighted bag of `dense`'s rows. torch's kernel for that is two
        to four times as fast on a CPU as its sparse product, and exists on every device.
        """
        return functional.embedding_bag(
            self.indices,
            dense.detach().contiguous(),
            self.indptr,
            mode="sum",
            per_sample_weights=self.values,
            include_last_offset=True,
        )

    def keep_rows(self, keep: Tensor) -> Self:
        """Empty the rows where `keep` is false."""
        lengths = self.indptr.diff()
        indptr = _starts(lengths * keep)
        if not keep.is_cpu:
            return self._entries(keep.repeat_interleave(lengths), indptr)
        kept = self._blank(indptr)
        kernel_threads()
        _copy_rows(*self._arrays(), *kept._arrays())
        return kept

    def split_columns(self, keep: Tensor) -> tuple[Self, Self]:
        """Give two matrices that sum to this one: the columns where `keep` is true, the rest."""
        if not keep.is_cpu:
            chosen = keep[self.indices]
            indptr = _starts(chosen)[self.indptr]
            return self._entries(chosen, indptr), self._entries(~chosen, self.indptr - indptr)
        n_threads = kernel_threads()
        lengths = _count_kept(*self._arrays()[:2], keep.numpy(), n_threads)
        indptr = _starts(torch.from_numpy(lengths))
        kept, rest = self._blank(indptr), self._blank(self.indptr - indptr)
        _split(*self._arrays(), keep.numpy(), *kept._arrays(), *rest._arrays(), n_threads)
        return kept, rest

    def _entries(self, chosen: Tensor, indptr: Tensor) -> Self:
        return type(self)(indptr, self.indices[chosen], self.values[chosen])

    def _blank(self, indptr: Tensor) -> Self:
        size = int(indptr[-1])
        indices, values = self.indices.new_empty(size), self.values.new_empty(size)
        return replace(self, indptr=indptr, indices=indices, values=values)

    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.indptr.numpy(), self.indices.numpy(), self.values.numpy()


def _starts(lengths: Tensor) -> Tensor:
    return functional.pad(lengths.cumsum(0, dtype=torch.int32), (1, 0))


type Array = np.ndarray


@njit(cache=True, parallel=True)
def _copy_rows(
    indptr: Array, indices: Array, values: Array, new_indptr: Array, new_indices: Array, new: Array
) -> None:
    for row in prange(len(indptr) - 1):
        source, target = np.uint64(indptr[row]), np.uint64(new_indptr[row])
        for k in range(np.uint64(new_indptr[row + 1]) - target):
            new_indices[target + np.uint64(k)] = indices[source + np.uint64(k)]
            new[target + np.uint64(k)] = values[source + np.uint64(k)]


@njit(cache=True, parallel=True)
def _count_kept(indptr: Array, indices: Array, keep: Array, n_threads: int) -> Array:
    lengths = np.empty(len(indptr) - 1, np.int32)
    for thread in prange(n_threads):
        for row in range(thread, len(lengths), n_threads):
            n_kept = 0
            for column in indices[indptr[row] : indptr[row + 1]]:
                n_kept += keep[np.uint32(column)]
            lengths[row] = n_kept
    return lengths


@njit(cache=True, parallel=True)
def _split(
    indptr: Array,
    indices: Array,
    values: Array,
    keep: Array,
    kept_indptr: Array,
    kept_indices: Array,
    kept_values: Array,
    rest_indptr: Array,
    rest_indices: Array,
    rest_values: Array,
    n_threads: int,
) -> None:
    for thread in prange(n_threads):
        for row in range(thread, len(indptr) - 1, n_threads):
            e, kept, rest = indptr[row], kept_indptr[row], rest_indptr[row]
            # A random branch is slow: write to both sides, and advance only the right one.
            while kept < kept_indptr[row + 1] and rest < rest_indptr[row + 1]:
                at, at_kept, at_rest = np.uint32(e), np.uint32(kept), np.uint32(rest)
                column, value = indices[at], values[at]
                kept_indices[at_kept] = rest_indices[at_rest] = column
                kept_values[at_kept] = rest_values[at_rest] = value
                chosen = keep[np.uint32(column)]
                e, kept, rest = e + 1, kept + chosen, rest + (not chosen)
            for k in range(kept_indptr[row + 1] - kept):
                kept_indices[kept + k], kept_values[kept + k] = indices[e + k], values[e + k]
            for k in range(rest_indptr[row + 1] - rest):
                rest_indices[rest + k], rest_values[rest + k] = indices[e + k], values[e + k]
