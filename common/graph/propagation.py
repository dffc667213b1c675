"""Differentiable message passing. Tests hold each function equal to its plain formula."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numba import njit, prange
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional

from .sparse import SparseMatrix
from .threads import kernel_threads


@dataclass(frozen=True)
class Propagator:
    """A constant sparse matrix with its transpose, which the backward pass needs."""

    matrix: SparseMatrix
    transpose: SparseMatrix

    @classmethod
    def of(cls, matrix: csr_array, device: torch.device | str = "cpu") -> Self:
        both = matrix, matrix.T.tocsr()
        return cls(*(SparseMatrix.from_scipy(each, device) for each in both))

    @classmethod
    def of_symmetric(cls, matrix: csr_array, device: torch.device | str = "cpu") -> Self:
        shared = SparseMatrix.from_scipy(matrix, device)
        return cls(shared, shared)

    def __matmul__(self, messages: Tensor) -> Tensor:
        return _Product.apply(messages, self.matrix, self.transpose)  # pyright: ignore

    def with_and_without_dropout(self, messages: Tensor, keep: Tensor) -> tuple[Tensor, Tensor]:
        """Give `self @ (keep * messages)`, and `self @ messages` without its gradient.

        The second is the first plus the dropped nodes' part, so both cost one product together.
        Only kept nodes have a gradient, so the backward pass costs less than one.
        """
        kept, dropped = self.matrix.split_columns(keep)
        partial = Propagator(kept, self.transpose.keep_rows(keep)) @ messages
        return partial, (dropped @ messages).add_(partial.detach())


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, dense: Tensor, matrix: SparseMatrix, transpose: SparseMatrix) -> Tensor:
        ctx.transpose = transpose
        return matrix @ dense

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transpose @ gradients[0], None, None


def relu_dropout(states: Tensor, rate: float, generator: torch.Generator) -> Tensor:
    """Apply ReLU, then zero each entry with probability `rate`. The rest are not rescaled."""
    if not states.is_cpu:
        noise = torch.rand(states.shape, generator=generator, device=states.device)
        return functional.relu(states * (noise >= rate))
    key = int(torch.randint(2**32, (), generator=generator))
    return _ReluDropout.apply(states, rate, key)  # pyright: ignore


class _ReluDropout(torch.autograd.Function):
    """One pass each way. On a CPU, torch's own dropout costs more than a graph layer."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, rate: float, key: int) -> Tensor:
        source = states.detach().contiguous()
        result = torch.empty_like(source)
        threshold = np.uint32(rate * 2**32)
        kernel_threads()
        _relu_dropout(source.view(-1).numpy(), threshold, np.uint32(key), result.view(-1).numpy())
        ctx.save_for_backward(result)
        return result

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        (result,) = ctx.saved_tensors
        return torch.ops.aten.threshold_backward(gradients[0], result, 0), None, None


@njit(cache=True, parallel=True)
def _relu_dropout(
    states: np.ndarray, threshold: np.uint32, key: np.uint32, result: np.ndarray
) -> None:
    for position in prange(len(states)):
        # MurmurHash3's finaliser on the position: no state, so any thread count gives one mask.
        bits = np.uint32(np.uint32(position * 0x9E3779B1) ^ key)
        bits = np.uint32((bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
        bits = np.uint32((bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
        dropped = (bits < threshold) | (states[position] < 0)
        result[position] = 0 if dropped else states[position]
