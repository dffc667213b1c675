"""The record of one run, `result.json`, and the measurements that go into it."""

import json
import math
import os
import platform
import re
import sys
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from time import perf_counter
from typing import Any, Self, get_origin
lazy from importlib import metadata

lazy import psutil
lazy import torch

from ... import __version__
from ..errors import InputError
from ..files import replacing
from ..training.progress import printable_json
lazy from ..training.device import choose_device
lazy from ..training.precision import uses_bf16

FORMAT = 1
SAMPLE_NOTE = "The sample is small and model-written: a demonstration only."

# Module name -> distribution name, of the libraries whose version can change a number.
_LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "numba": "numba",
    "torch": "torch",
    "transformers": "transformers",
    "tokenizers": "tokenizers",
    "accelerate": "accelerate",
    "datasets": "datasets",
}


@dataclass(kw_only=True)
class Record:
    """What was run, on what, and how it scored. Scores are fractions of 1.

    `details` holds a system's further keys, which stand beside the others in the JSON.
    """

    format: int = FORMAT
    system: str
    model: str = ""
    dataset: str
    recipe: str
    seed: int
    config: dict[str, Any] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)
    baselines: dict[str, Any] = field(default_factory=dict)
    epochs: int = 0
    seconds: dict[str, float] = field(default_factory=dict)
    peak_memory_mb: float = 0
    environment: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """Return the record as plain JSON values. A number that is not finite becomes None."""
        if clashes := sorted(self.details.keys() & _KEY_TYPES.keys()):
            raise ValueError(f"details must not repeat the record's own keys, got {clashes}.")
        return _plain({key: getattr(self, key) for key in _KEY_TYPES} | self.details)

    def to_json(self) -> str:
        """Return the text of `result.json`."""
        text = json.dumps(self.to_dict(), indent=1, ensure_ascii=False, allow_nan=False)
        return printable_json(text)

    def write(self, path: Path) -> None:
        """Write the record, whole or not at all."""
        with replacing(path) as temporary:
            temporary.write_text(self.to_json() + "\n", encoding="utf-8", newline="\n")

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a record back, refusing one that is damaged or of a newer format."""
        try:
            content = json.loads(path.read_bytes(), parse_constant=_refuse_constant)
            check_format(content, path, newest=FORMAT)
            for key, expected in _KEY_TYPES.items():
                if key not in content and key not in ("model", "notes"):
                    raise ValueError(f"'{key}' is missing")
                if key in content and not isinstance(content[key], expected):
                    raise ValueError(f"'{key}' has the wrong type")
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{path} is damaged, or is not a result record ({error}). "
                "Restore it, or delete it and run again."
            ) from error
        own = {key: content.pop(key) for key in _KEY_TYPES if key in content}
        return cls(**own, details=content)


_KEY_TYPES: dict[str, Any] = {
    item.name: int | float if item.type is float else get_origin(item.type) or item.type
    for item in fields(Record)
    if item.name != "details"
}


def check_format(content: Any, path: Path, *, newest: int) -> None:
    """Raise InputError if parsed JSON has a newer format number, and ValueError if it has none."""
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise ValueError("it has no format number")
    if content["format"] > newest:
        raise InputError(
            f"{path} has format {content['format']}, and this version reads formats up to "
            f"{newest}. Upgrade nlprepro."
        )


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy and torch, arrays and scalars alike
        value = value.tolist()
    match value:
        case float() if not math.isfinite(value):
            return None
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case os.PathLike():
            return os.fspath(value)
        case _:
            return value


class Stopwatch:
    """Wall-clock time of each stage of a run, and of the whole since the watch was made."""

    def __init__(self) -> None:
        self._started = perf_counter()
        self._stages: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Generator[None]:
        """Add the time of the block to the stage `name`."""
        started = perf_counter()
        try:
            yield
        finally:
            self._stages[name] = self._stages.get(name, 0.0) + perf_counter() - started

    def include(self, seconds: Mapping[str, float]) -> None:
        """Add the stages that another watch measured."""
        for name, spent in seconds.items():
            if name != "total":
                self._stages[name] = self._stages.get(name, 0.0) + spent

    def seconds(self) -> dict[str, float]:
        """Return the stages in the order first met, then `total`."""
        times = self._stages | {"total": perf_counter() - self._started}
        return {name: round(seconds, 3) for name, seconds in times.items()}


def environment(device: str = "cpu") -> dict[str, Any]:
    """Describe the machine and the loaded libraries, without paths or host names."""
    chosen = choose_device(device)
    versions = {
        distribution: metadata.version(distribution)
        for module, distribution in _LIBRARIES.items()
        if module in sys.modules
    }
    return {
        "nlprepro": __version__,
        "python": platform.python_version(),
        **versions,
        "platform": f"{platform.system()} {platform.machine()}",
        "processor": _processor(),
        "device": str(chosen),
        "native_bf16": uses_bf16("auto", chosen),
        "threads": torch.get_num_threads(),
    } | ({"gpu": torch.cuda.get_device_name(chosen)} if chosen.type == "cuda" else {})


def _processor() -> str:
    if sys.platform == "linux":  # where platform.processor() is empty or just the architecture
        name = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
        return name[1].strip() if name else platform.machine()
    return platform.processor()


def peak_memory_mb() -> int:
    """Return the most resident memory that this process has held, in MiB."""
    if sys.platform == "win32":
        return round(psutil.Process().memory_info().peak_wset / 2**20)
    # Linux's getrusage() starts from the peak of the parent, which would spoil benchmarks.
    if sys.platform == "linux" and (
        peak := re.search(rb"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_bytes())
    ):
        return round(int(peak[1]) / 2**10)
    import resource

    units_per_mb = 2**20 if sys.platform == "darwin" else 2**10
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / units_per_mb)
