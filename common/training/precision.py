"""Choosing between bfloat16 and float32 arithmetic. Weights are always float32."""

import torch

from ..errors import InputError
from .config import PRECISIONS


def uses_bf16(precision: str, device: torch.device) -> bool:
    """Resolve `--precision`; "auto" takes bf16 only where it is native, as emulation is slow."""
    if precision not in PRECISIONS:
        raise InputError(f"Unknown precision {precision!r}. Choose from {', '.join(PRECISIONS)}.")
    if precision != "auto":
        return precision == "bf16"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
