"""Several processes on one run, as `torchrun` and `accelerate launch` start them.

Every rank runs the same program on the same data. Only the encoder's work is shared out, and its
outputs are gathered, so a loss may couple a batch's texts in any way and still equal that of one
process. Outside `together()`, each function here acts as it would for a single rank.
"""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from typing import Any

lazy import torch
lazy from accelerate import PartialState
lazy from filelock import FileLock
lazy from torch import Tensor, distributed

_state: ContextVar[Any] = ContextVar("state", default=None)


@contextmanager
def together() -> Generator[None]:
    """Join the other processes, if a launcher started any. All must then make the same calls."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield
        return
    if not torch.cuda.is_available():
        os.environ["ACCELERATE_USE_CPU"] = "true"  # or each would run a copy of its own
    state = PartialState(cpu=not torch.cuda.is_available())
    with _state.set(state):
        yield
        barrier()


def rank() -> int:
    return state.process_index if (state := _state.get()) else 0


def n_ranks() -> int:
    return state.num_processes if (state := _state.get()) else 1


def barrier() -> None:
    if n_ranks() > 1:
        distributed.barrier()


def from_first[T](value: T) -> T:
    """Give every rank the first one's value."""
    values = [value]
    if n_ranks() > 1:
        distributed.broadcast_object_list(values)
    return values[0]


@contextmanager
def making(lock: Path, is_made: Callable[[], bool]) -> Generator[bool]:
    """Guard a cached file, and yield whether to make it. All ranks work; the first one writes."""
    with nullcontext() if rank() else FileLock(lock):
        yield not from_first(is_made())
    barrier()


def gathered(own: Tensor, sizes: Sequence[int]) -> list[Tensor]:
    """Give each rank's rows, of which there are `sizes`. Gradients flow to this rank's alone."""
    if n_ranks() == 1:
        return [own]
    padded = own.new_zeros(max(sizes), *own.shape[1:], device=_state.get().device)
    padded[: len(own)] = own.detach()
    received = [torch.empty_like(padded) for _ in sizes]
    distributed.all_gather(received, padded)
    parts = [part[:size].to(own.device) for part, size in zip(received, sizes, strict=True)]
    if torch.is_grad_enabled():
        parts[rank()] = own = own.requires_grad_().view_as(own)
        own.register_hook(lambda gradient: gradient * len(sizes))  # they are averaged later
    return parts


def average_gradients(parameters: Iterable[Tensor]) -> None:
    """A parameter that no rank has a gradient for keeps none, so the optimiser skips it."""
    if n_ranks() == 1:
        return
    parameters, device = list(parameters), _state.get().device
    counts = torch.tensor([int(each.grad is not None) for each in parameters], device=device)
    distributed.all_reduce(counts)
    used = [each for each, count in zip(parameters, counts.tolist(), strict=True) if count]
    own = [torch.zeros_like(each) if each.grad is None else each.grad for each in used]
    flat = torch.cat([gradient.flatten() for gradient in own]).to(device) / n_ranks()
    distributed.all_reduce(flat)
    for each, part in zip(used, flat.split([each.numel() for each in used]), strict=True):
        each.grad = part.view_as(each).to(each.device)
