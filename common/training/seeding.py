"""Seeded randomness that leaves the caller's own alone."""

from collections.abc import Generator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch


@contextmanager
def seeded(*key: int, device: torch.device | None = None) -> Generator[None]:
    """Seed torch from `key` on the processor and on `device`, and put its state back afterwards."""
    seed = int(np.random.SeedSequence(key).generate_state(1)[0])
    gpus = [device] if device and device.type != "cpu" else []
    kind = gpus[0].type if gpus else "cpu"
    with (
        torch.random.fork_rng(gpus, device_type=kind),
        _sums_in_order() if kind == "cuda" else nullcontext(),
    ):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:  # torch.manual_seed would also reach the GPUs that were not forked
            state = torch.Generator(gpu).manual_seed(seed).get_state()
            torch.get_device_module(gpu).set_rng_state(state, gpu)
        yield


@contextmanager
def _sums_in_order() -> Generator[None]:
    """CUDA's usual kernels add in whatever order their threads finish, so runs would drift."""
    memory: Any = torch.utils.deterministic
    mode, fills = torch.get_deterministic_debug_mode(), memory.fill_uninitialized_memory
    torch.set_deterministic_debug_mode("error")
    memory.fill_uninitialized_memory = False  # slow, and nothing reads such memory
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(mode)
        memory.fill_uninitialized_memory = fills
