"""What the CNN and BERT have in common: an instance in, one vector out."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...common.training.memory import explaining_out_of_memory
from ...common.training.progress import Progress
from ..instances import Instance
from .windows import Windows

TOKENS_AT_ONCE = 4096


class InstanceEncoder(nn.Module, ABC):
    settings: dict[str, Any]
    """All that makes a vector, besides the weights."""

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def windows(self, instances: Sequence[Instance]) -> Windows: ...

    @abstractmethod
    def forward(self, windows: Windows, rows: np.ndarray) -> Tensor:
        """Encode these instances: (rows, width)."""

    @abstractmethod
    def training_on(self, windows: Windows) -> AbstractContextManager[None]:
        """Within the block, only the word vectors that these windows use are parameters."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def arithmetic(self) -> str:
        return self.device.type

    @torch.no_grad()
    def encode(self, instances: Sequence[Instance], bar: Progress | None = None) -> np.ndarray:
        """Give (instances, width) in float16, without dropout."""
        windows = self.eval().windows(instances)
        lengths = windows.tokens.lengths_of(windows.window_of)
        order = np.lexsort((windows.window_of, lengths))
        is_new = np.diff(windows.window_of[order], prepend=-1) != 0
        batch_of = (lengths[order] * is_new).cumsum() // TOKENS_AT_ONCE
        vectors = np.empty((len(instances), self.width), np.float16)
        for rows in filter(len, np.split(order, np.flatnonzero(np.diff(batch_of)) + 1)):
            with explaining_out_of_memory("--token-budget"):
                vectors[rows] = self(windows, rows).half().cpu().numpy()
            if bar:
                bar.advance(len(rows))
        return vectors

    def fingerprint(self) -> str:
        """Digest the weights and not the name, which a trained encoder shares with its source."""
        content = hashlib.sha256(json.dumps([self.settings, self.arithmetic()]).encode())
        for tensor in self.parameters():
            content.update(tensor.detach().cpu().contiguous().numpy().data)
        return content.hexdigest()
