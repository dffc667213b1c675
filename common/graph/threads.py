"""One thread count for torch and the compiled kernels."""

import numba
import torch


def kernel_threads() -> int:
    """Give numba as many threads as torch has, and return that number."""
    wanted = torch.get_num_threads()
    numba.set_num_threads(min(wanted, numba.config.NUMBA_NUM_THREADS))  # pyright: ignore
    torch.set_num_threads(wanted)  # starting numba's OpenMP threads resets torch's count
    return wanted
