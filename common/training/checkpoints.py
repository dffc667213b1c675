"""Training state on disk, so that `--resume` can go on where a run stopped."""

from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Any

lazy import torch

from ..files import replacing
from .ranks import barrier, rank

CHEAP_SECONDS = 0.5  # a save that takes n times as long is made n times less often


class Checkpoints:
    """One file for each training loop of a run. With no folder, nothing is kept.

    A resumed run repeats its cheap, seeded steps, and meets the same loops in the same order.
    """

    def __init__(self, folder: Path | None = None, every_seconds: float = 20.0) -> None:
        self._folder = folder
        self._every_seconds = every_seconds
        self._saved_at = monotonic()
        self._saving_seconds = 0.0
        self._loop = 0

    def next_loop(self) -> dict[str, Any] | None:
        """Begin a loop, and give its saved state if it has one."""
        self._loop += 1
        saved = None
        if self._folder is not None and self._file(self._folder).exists():
            saved = torch.load(self._file(self._folder), map_location="cpu", weights_only=True)
        barrier()  # or a slow rank might find what the first has saved since
        return saved

    def offer(self, state: Callable[[], dict[str, Any]]) -> None:
        """Save the current loop's state, if the last save is long enough ago."""
        wait = self._every_seconds * max(1.0, self._saving_seconds / CHEAP_SECONDS)
        if self._folder is not None and not rank() and monotonic() - self._saved_at >= wait:
            self.save(state())

    def save(self, state: dict[str, Any]) -> None:
        """Save the current loop's state now."""
        if self._folder is None or rank():
            return
        started = monotonic()
        with replacing(self._file(self._folder)) as temporary, temporary.open("wb") as file:
            torch.save(state, file)
        self._saved_at = monotonic()
        self._saving_seconds = self._saved_at - started

    def _file(self, folder: Path) -> Path:
        return folder / f"loop-{self._loop}.pt"
