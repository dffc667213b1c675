"""Memory during training: reusing it, and running out of it."""

import ctypes
import platform
from collections.abc import Generator
from contextlib import contextmanager

from ..errors import InputError

# Only CUDA has a class for it; the processor's allocator and MPS raise a plain RuntimeError.
_SIGNS = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc")

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # mallopt's names for them
_MEBIBYTE = 2**20


@contextmanager
def keeping_freed_memory() -> Generator[None]:
    """Stop glibc from handing a step's gradients back, only to fault them in at the next step."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_MMAP_THRESHOLD, 1024 * _MEBIBYTE)
    libc.mallopt(_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:  # to where glibc settles by itself in a program with large arrays
        libc.mallopt(_MMAP_THRESHOLD, 32 * _MEBIBYTE)
        libc.mallopt(_TRIM_THRESHOLD, 64 * _MEBIBYTE)
        libc.malloc_trim(0)


def is_out_of_memory(error: MemoryError | RuntimeError) -> bool:
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in _SIGNS)


@contextmanager
def explaining_out_of_memory(options: str) -> Generator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        raise InputError(f"Out of memory. Lower {options}, or take a smaller --encoder.") from error
