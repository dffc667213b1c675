"""A frozen encoder's outputs, computed once and then read from disk as they are needed."""

import hashlib
import json
import math
import shutil
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np
import torch
import transformers

from ..data.download import cache_home
from ..errors import InputError
from ..files import replacing
from ..training.ranks import from_first, making, rank
from .encoder import Encoder, Output
from .tokens import Tokens

FORMAT = 1
SPARE_BYTES = 100 * 2**20

_CURE = "Set REPRO_CACHE to a writable folder with more room, or use less data, with --limit."


def cached_encodings(
    encoder: Encoder,
    tokens: Tokens,
    output: Output,
    *,
    dtype: Literal["float32", "float16"] = "float32",
    title: str = "Encoding",
) -> np.ndarray:
    """Give a read-only, memory-mapped array of the encoder's outputs, without dropout.

    It has a row for each text ("first", "mean") or for each of `tokens.ids` ("last", "all").
    """
    path, shape = _place(encoder, tokens, output, dtype)
    folder = path.parent
    if from_first(_read(path, shape) is not None):
        return np.load(path, mmap_mode="r")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with making(folder / "lock", lambda: _read(path, shape) is not None) as is_missing:
            if is_missing and rank():
                deque(encoder.stream(tokens, np.arange(len(tokens)), output), maxlen=0)
            elif is_missing:
                for remains in folder.glob("*.npy"):  # of a run that was killed
                    remains.unlink()
                _check_room(folder, math.prod(shape) * np.dtype(dtype).itemsize)
                with replacing(path) as temporary, temporary.open("wb") as file:
                    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
                    np.lib.format.write_array_header_1_0(file, header)
                    _fill(file, encoder, tokens, output, dtype, title)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. {_CURE}") from error
    return np.load(path, mmap_mode="r")


def check_room_for(
    encoder: Encoder, corpora: Sequence[Tokens], output: Output, *, dtype: str = "float32"
) -> None:
    """Refuse now if the encodings that are not cached yet will not all fit on the disk."""
    places = [_place(encoder, tokens, output, dtype) for tokens in corpora]
    if n_values := sum(math.prod(shape) for path, shape in places if _read(path, shape) is None):
        nearest = next(path for path in (cache_home(), *cache_home().parents) if path.exists())
        _check_room(nearest, n_values * np.dtype(dtype).itemsize)


def _place(
    encoder: Encoder, tokens: Tokens, output: Output, dtype: str
) -> tuple[Path, tuple[int, ...]]:
    n_rows = len(tokens.ids) if output in ("last", "all") else len(tokens)
    folder = cache_home() / "encodings" / _key(encoder, tokens, output, dtype)
    return folder / "encodings.npy", (n_rows, *encoder.shape_of(output))


def _fill(
    file: BinaryIO, encoder: Encoder, tokens: Tokens, output: Output, dtype: str, title: str
) -> None:
    """Write through the file: through a memory map, a full disk would kill the process."""
    starts = tokens.starts if output in ("last", "all") else np.arange(len(tokens) + 1)
    header_bytes = file.tell()
    for rows, values in encoder.stream(tokens, np.arange(len(tokens)), output, title):
        array = values.cpu().numpy().astype(dtype, copy=False)
        ends = (starts[rows + 1] - starts[rows]).cumsum()
        for row, text in zip(rows, np.split(array, ends[:-1]), strict=True):
            file.seek(header_bytes + int(starts[row]) * array[0].nbytes)
            file.write(text.tobytes())


def _read(path: Path, shape: tuple[int, ...]) -> np.ndarray | None:
    try:
        array = np.load(path, mmap_mode="r")
    except OSError, ValueError, EOFError:  # absent, or cut short since
        return None
    return array if array.shape == shape else None


def _check_room(folder: Path, n_bytes: int) -> None:
    free = shutil.disk_usage(folder).free
    if n_bytes + SPARE_BYTES > free:
        raise InputError(
            f"The encodings need {(n_bytes + SPARE_BYTES) / 1e9:.2f} GB with a reserve, and "
            f"{cache_home()} has {free / 1e9:.2f} GB free. {_CURE}"
        )


def _key(encoder: Encoder, tokens: Tokens, output: Output, dtype: str) -> str:
    """Digest the weights and not the name, which a fine-tuned or a random encoder shares."""
    config = encoder.model.config.to_dict()
    config.pop("_name_or_path", None)
    arithmetic = [encoder.device.type, encoder.bf16, torch.__version__, transformers.__version__]
    settings = [FORMAT, config, arithmetic, output, dtype, len(tokens)]
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode())
    for array in (tokens.starts, tokens.ids, tokens.segments):
        digest.update(b"" if array is None else array.tobytes())
    for tensor in (*encoder.parameters(), *encoder.buffers()):
        digest.update(tensor.detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()[:32]
