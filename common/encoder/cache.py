"""A frozen encoder's outputs, computed once and then read from disk as they are needed."""

import hashlib
import json
import math
import shutil
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np
import torch
import transformers
from filelock import FileLock

from ..data.download import cache_home
from ..errors import InputError
from ..files import replacing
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
    per_token = output in ("last", "all")
    shape = (len(tokens.ids) if per_token else len(tokens), *encoder.shape_of(output))
    folder = cache_home() / "encodings" / _key(encoder, tokens, output, dtype)
    path = folder / "encodings.npy"
    if (found := _read(path, shape)) is not None:
        return found
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if _read(path, shape) is None:  # or another process wrote it meanwhile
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
            f"The encodings need {(n_bytes + SPARE_BYTES) / 1e9:.2f} GB, and {cache_home()} has "
            f"{free / 1e9:.2f} GB free. {_CURE}"
        )


def _key(encoder: Encoder, tokens: Tokens, output: Output, dtype: str) -> str:
    """Digest the weights and not the name, which a fine-tuned or a random encoder shares."""
    config = encoder.model.config.to_dict()
    config.pop("_name_or_path", None)
    arithmetic = [encoder.device.type, encoder.bf16, torch.__version__, transformers.__version__]
    settings = [FORMAT, config, arithmetic, output, dtype, len(tokens)]
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode())
    for array in (tokens.starts, tokens.ids):
        digest.update(array.tobytes())
    for tensor in (*encoder.parameters(), *encoder.buffers()):
        digest.update(tensor.detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()[:32]
