"""Choosing where to compute."""

import re

import torch

from ..errors import InputError


def choose_device(name: str) -> torch.device:
    """Turn `--device` into a device that exists; "auto" takes a CUDA GPU if there is one."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9]\d?))?", name):
        raise InputError(f"Unknown device {name!r}. Use auto, cpu, mps, cuda or cuda:N.")
    device = torch.device(name)
    if device.type == "cuda":
        present = (device.index or 0) < torch.cuda.device_count()
    else:
        present = device.type == "cpu" or torch.backends.mps.is_available()
    if not present:
        raise InputError(f"This machine has no device {name!r}. Use --device cpu or auto.")
    return device
