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
from ...common.training.ranks import barrier, from_first, rank
from ..instances import Instance, digest
from ..vectors import PART_SIZE, StoredVectors
from .base import InstanceEncoder

FORMAT = 1


def cache_folder(kind: str, *key: str) -> Path:
    name = hashlib.sha256(repr((FORMAT, key)).encode()).hexdigest()[:32]
    return cache_home() / "snowball" / kind / name


class CachedEncoder:
    """A frozen encoder. Its weights must not change after it is wrapped."""

    def __init__(self, encoder: InstanceEncoder) -> None:
        self._encoder = encoder
        self._folder = cache_folder("vectors", encoder.fingerprint())

    def encode(self, instances: Sequence[Instance], title: str) -> StoredVectors:
        """Give (instances, width) in float16. All ranks work on each part; the first writes."""
        parts = [instances[n : n + PART_SIZE] for n in range(0, len(instances), PART_SIZE)]
        paths = from_first([self._folder / f"{digest(part)[:32]}.npy" for part in parts])
        shapes = [(len(part), self._encoder.width) for part in parts]
        missing = from_first([n for n, path in enumerate(paths) if _shape(path) != shapes[n]])
        with progress(title, sum(len(parts[n]) for n in missing)) as bar, keeping_freed_memory():
            for number in missing:
                vectors = self._encoder.encode(parts[number], bar)
                if rank() == 0:
                    _write(paths[number], vectors)
        barrier()
        return StoredVectors(paths, (len(instances), self._encoder.width))


def _shape(path: Path) -> tuple[int, ...] | None:
    try:
        return np.load(path, mmap_mode="r").shape
    except OSError, ValueError, EOFError:  # absent, or cut short since
        return None


def _write(path: Path, vectors: np.ndarray) -> None:
    try:
        with replacing(path) as temporary:
            np.save(temporary, vectors)
    except OSError as error:
        raise InputError(
            f"Cannot write to {path.parent}: {error.strerror or error}. Set REPRO_CACHE to a "
            "writable folder with more room, or use less data, with --limit."
        ) from error
