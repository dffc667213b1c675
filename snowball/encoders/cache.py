"""Vectors of instances, computed once and kept on disk in parts, so that no stop loses much."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...common.data.download import cache_home
from ...common.errors import InputError
from ...common.files import replacing
from ...common.training.memory import keeping_freed_memory
from ...common.training.progress import progress
from ..instances import Instance, digest
from .base import InstanceEncoder

FORMAT = 1
PART_SIZE = 8192


def cache_folder(kind: str, *key: str) -> Path:
    name = hashlib.sha256(repr((FORMAT, key)).encode()).hexdigest()[:32]
    return cache_home() / "snowball" / kind / name


class CachedEncoder:
    """A frozen encoder. Its weights must not change after it is wrapped."""

    def __init__(self, encoder: InstanceEncoder) -> None:
        self._encoder = encoder
        self._folder = cache_folder("vectors", encoder.fingerprint())

    def encode(self, instances: Sequence[Instance], title: str) -> np.ndarray:
        """Give (instances, width) in float16."""
        vectors = np.empty((len(instances), self._encoder.width), np.float16)
        missing = []
        for start in range(0, len(instances), PART_SIZE):
            part = slice(start, start + PART_SIZE)
            path = self._folder / f"{digest(instances[part])[:32]}.npy"
            if not _read_into(vectors[part], path):
                missing.append((part, path))
        n_missing = sum(len(vectors[part]) for part, _ in missing)
        with progress(title, n_missing) as bar, keeping_freed_memory():
            for part, path in missing:
                vectors[part] = self._encoder.encode(instances[part], bar)
                _write(path, vectors[part])
        return vectors


def _read_into(target: np.ndarray, path: Path) -> bool:
    try:
        found = np.load(path)
    except OSError, ValueError, EOFError:  # absent, or cut short since
        return False
    if found.shape == target.shape:
        target[:] = found
    return found.shape == target.shape


def _write(path: Path, vectors: np.ndarray) -> None:
    try:
        with replacing(path) as temporary:
            np.save(temporary, vectors)
    except OSError as error:
        raise InputError(
            f"Cannot write to {path.parent}: {error.strerror}. Set REPRO_CACHE to a writable "
            "folder with more room, or use less data, with --limit."
        ) from error
