"""What a record was made from: the source, the commit, and any stand-in for its data."""

import hashlib
import json
import subprocess
from functools import cache
from pathlib import Path
from shutil import which

from ..common.errors import InputError
from ..common.runs.workspace import checksum, checksums

_ROOT = Path(__file__).parent.parent


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def source_digest(experiment: str) -> str:
    """Digest the code and samples that can change a result. It pins the named datasets too."""
    paper = experiment.partition("/")[0]
    folders = "common", paper, f"benchmarks/experiments/{paper}", "benchmarks/peers"
    shared = "benchmarks/experiments/*.py", "benchmarks/experiments/scale/*.py"
    patterns = [*shared, *(f"{folder}/**/*" for folder in folders)]
    return digest([_files_digest(pattern) for pattern in patterns])


@cache
def _files_digest(pattern: str) -> str:
    files = (p for p in _ROOT.glob(pattern) if p.is_file() and "__pycache__" not in p.parts)
    return digest({path.relative_to(_ROOT).as_posix(): checksum(path) for path in files})


@cache
def stand_in_label(place: str) -> str:
    """Name a stand-in without its path, and so that a change to its content shows."""
    path = Path(place)
    if place == "sample":
        return place
    if not path.exists():
        raise InputError(f"The stand-in {place} does not exist. Give a file, a folder or sample.")
    content = digest(checksums(path) if path.is_dir() else checksum(path))
    return f"{path.resolve().name} {content[:8]}"


def commit() -> str | None:
    if not (_ROOT / ".git").exists() or not which("git"):
        return None
    command = ["git", "-C", _ROOT, "rev-parse", "--short", "HEAD"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
