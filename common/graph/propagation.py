"""Differentiable message passing. Tests hold each function equal to its plain formula."""

from dataclasses import dataclass
from typing import Any, Self

import torch
from scipy.sparse import csr_array
from torch import Tensor

from .sparse import SparseMatrix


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

    @property
    def transposed(self) -> Propagator:
        return Propagator(self.transpose, self.matrix)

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
