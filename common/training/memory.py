"""Running out of memory, as an error that names its cure."""

from collections.abc import Generator
from contextlib import contextmanager

from ..errors import InputError

# Only CUDA has a class for it; the processor's allocator and MPS raise a plain RuntimeError.
_SIGNS = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc")


@contextmanager
def explaining_out_of_memory(options: str) -> Generator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not any(sign in str(error) for sign in _SIGNS):
            raise
        raise InputError(f"Out of memory. Lower {options}, or take a smaller --encoder.") from error
