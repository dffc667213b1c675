"""Dropout for processors, where torch spends longer on drawing a mask than on using it."""

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 2**16


def dropout(values: Tensor, rate: float) -> Tensor:
    """Drop at the nearest multiple of 1/65,536 to `rate`, from 16 random bits for each value."""
    if values.device.type != "cpu" or not 0 < rate < 0.99:
        return nn.functional.dropout(values, rate)
    # Seeded from torch's generator, so that seeding or rewinding that one is enough.
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(values.numel() // 4 + 1)
    n_dropped = round(rate * _LEVELS)
    kept = bits.view(np.uint16)[: values.numel()] >= n_dropped
    mask = torch.from_numpy(kept.view(np.uint8)).view(values.shape).to(values.dtype)
    return (values * mask).mul_(_LEVELS / (_LEVELS - n_dropped))


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p) if self.training else input


def use_cheap_dropout(model: nn.Module) -> None:
    for name, module in list(model.named_modules()):
        if type(module) is nn.Dropout:
            model.set_submodule(name, Dropout(module.p).train(module.training))
