"""Adam as the authors' TensorFlow code has it, on torch's fused kernel.

`torch.optim.Adam` is avoided because it imports the compiler, which takes as long as training.
"""

import math

import torch
from torch import Tensor
from torch.optim.adam import adam

BETAS = 0.9, 0.999
EPSILON = 1e-8


class Adam:
    """Weight decay applies to the first weight alone."""

    def __init__(self, weights: list[Tensor], learning_rate: float, weight_decay: float) -> None:
        self._weights, self._learning_rate, self._weight_decay = (
            weights,
            learning_rate,
            weight_decay,
        )
        self.state = [[torch.zeros_like(w), torch.zeros_like(w), w.new_zeros(())] for w in weights]

    @torch.no_grad()
    def step(self) -> None:
        """Update the weights, and clear their gradients."""
        for weight, (mean, square, steps) in zip(self._weights, self.state, strict=True):
            assert weight.grad is not None
            adam(
                [weight],
                [weight.grad],
                [mean],
                [square],
                [],
                [steps],
                fused=True,
                amsgrad=False,
                maximize=False,
                beta1=BETAS[0],
                beta2=BETAS[1],
                lr=self._learning_rate,
                weight_decay=self._weight_decay if weight is self._weights[0] else 0.0,
                # TensorFlow adds epsilon before the bias correction, and torch after it.
                eps=EPSILON / math.sqrt(1 - BETAS[1] ** (steps.item() + 1)),
            )
            weight.grad = None

    def load(self, state: list[list[Tensor]]) -> None:
        pairs = zip(self._weights, state, strict=True)
        self.state = [[tensor.to(weight.device) for tensor in saved] for weight, saved in pairs]
