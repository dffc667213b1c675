"""Timing `repro` as a user meets it: a new process, from its start to its end."""

import os
import subprocess
import sys
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

from ...common.data.download import cache_home

_PROGRAM = """
import atexit
from nlprepro.cli.main import main
from nlprepro.common.runs.record import peak_memory_mb
atexit.register(lambda: print(peak_memory_mb()))
main()
"""


class Cost(NamedTuple):
    seconds: float
    peak_memory_mb: int


def cost_of(
    arguments: Sequence[object], folder: Path, variables: Mapping[str, str] | None = None
) -> Cost:
    """Run the command in `folder`, which also holds its cache."""
    variables = os.environ | {"REPRO_CACHE": str(folder / "cache"), **(variables or {})}
    command = [sys.executable, "-c", _PROGRAM, *map(str, arguments)]
    started = perf_counter()
    ended = subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.PIPE, check=True)
    return Cost(round(perf_counter() - started, 2), int(ended.stdout.split()[-1]))


@contextmanager
def empty_folder() -> Generator[Path]:
    cache_home().mkdir(parents=True, exist_ok=True)  # a temporary folder elsewhere may be in memory
    with TemporaryDirectory(dir=cache_home()) as folder:
        yield Path(folder).absolute()
