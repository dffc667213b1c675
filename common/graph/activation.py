"""dropout(ReLU(states)) @ weight: what lies between two graph convolutions.

On a CPU, torch spends longer on the dropout mask and the temporaries than on the graph. For a
narrow weight, such as one to the classes, the kernels here keep each row in the cache instead.
"""

from typing import Any

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor

from .threads import kernel_threads

MAX_FUSED_WIDTH = 64  # beyond this, the matrix product dominates and BLAS is faster
PARTS = 16  # fixed, so that the gradient is summed in one order whatever the thread count

type Array = np.ndarray


def relu_dropout_linear(
    states: Tensor, weight: Tensor, rate: float, generator: torch.Generator
) -> Tensor:
    """Map (nodes, width) states through a (width, outputs) weight."""
    weight = weight / (1 - rate)
    if states.is_cpu and weight.shape[1] <= MAX_FUSED_WIDTH:
        key = int(torch.randint(2**32, (), generator=generator)) if rate else 0
        mask = np.uint32(rate * 2**32), np.uint32(key)
        return _Fused.apply(states.contiguous(), weight.T.contiguous(), mask)  # pyright: ignore
    if rate:
        noise = torch.rand(states.shape, generator=generator, device=states.device)
        states = states * (noise >= rate)
    return states.relu() @ weight


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, mask: tuple[np.uint32, ...]) -> Tensor:
        ctx.save_for_backward(states, weight)
        ctx.mask = mask
        result = states.new_empty(len(states), len(weight))
        kernel_threads()
        _forward(*_arrays(states, weight, result), *mask)
        return result

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        states, weight = ctx.saved_tensors
        of_states, of_weight = torch.empty_like(states), weight.new_zeros(PARTS, *weight.shape)
        arrays = _arrays(states, weight, gradients[0].contiguous(), of_states, of_weight)
        _backward(*arrays, *ctx.mask)
        return of_states, of_weight.sum(dim=0), None


def _arrays(*tensors: Tensor) -> list[Any]:
    return [tensor.detach().numpy() for tensor in tensors]


@njit(cache=True)
def _activate(states: Array, row: int, threshold: np.uint32, key: np.uint32, hidden: Array) -> None:
    """The mask is MurmurHash3's finaliser of the position, so it can be drawn a second time."""
    source, first = states[row], row * len(hidden)
    for k in range(len(hidden)):
        bits = np.uint32(np.uint32((first + k) * 0x9E3779B1) ^ key)
        bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
        bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
        hidden[k] = np.float32(0) if (bits < threshold) | (source[k] < 0) else source[k]


@njit(cache=True, parallel=True, fastmath={"reassoc", "contract"})
def _forward(
    states: Array, weight: Array, result: Array, threshold: np.uint32, key: np.uint32
) -> None:
    for part in prange(PARTS):
        hidden = np.empty_like(weight[0])
        for row in range(part * len(states) // PARTS, (part + 1) * len(states) // PARTS):
            _activate(states, row, threshold, key, hidden)
            for output in range(len(weight)):
                total = np.float32(0)
                for k in range(len(hidden)):
                    total += hidden[k] * weight[output, k]
                result[row, output] = total


@njit(cache=True, parallel=True, fastmath={"reassoc", "contract"})
def _backward(
    states: Array,
    weight: Array,
    of_result: Array,
    of_states: Array,
    of_weight: Array,
    threshold: np.uint32,
    key: np.uint32,
) -> None:
    for part in prange(PARTS):
        hidden, of_hidden = np.empty_like(weight[0]), np.empty_like(weight[0])
        for row in range(part * len(states) // PARTS, (part + 1) * len(states) // PARTS):
            _activate(states, row, threshold, key, hidden)
            for k in range(len(hidden)):
                of_hidden[k] = 0
            for output in range(len(weight)):
                gradient = of_result[row, output]
                for k in range(len(hidden)):
                    of_hidden[k] += gradient * weight[output, k]
                for k in range(len(hidden)):
                    of_weight[part, output, k] += gradient * hidden[k]
            for k in range(len(hidden)):
                of_states[row, k] = of_hidden[k] if hidden[k] > 0 else np.float32(0)
