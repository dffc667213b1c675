"""Writing a file so that a crash leaves either the old content or the new, never a part."""

import json
import os
import shutil
from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager, suppress
from pathlib import Path
from time import time
from typing import Any

ABANDONED_SECONDS = 24 * 60 * 60


@contextmanager
def replacing(path: str | Path) -> Generator[Path]:
    """Yield a temporary path to write to; it takes the place of `path` if the block succeeds.

    The temporary path has the same extension, for writers that choose a format by it.
    """
    target = Path(path).resolve()  # write through a symbolic link, as open() would
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(target.parent)
    temporary = target.with_name(f".partial-{os.urandom(6).hex()}{Path(path).suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _remove_abandoned(folder: Path) -> None:
    """Remove what killed processes left. A live writer may be on another machine, so go by age."""
    for path in folder.glob(f".partial-{'[0-9a-f]' * 12}*"):
        with suppress(OSError):
            if time() - path.stat().st_mtime > ABANDONED_SECONDS:
                path.unlink()


def write_json_lines(
    path: Path,
    objects: Iterable[object],
    *,
    default: Callable[[Any], object] | None = None,
    as_array: bool = False,
) -> None:
    """Write an object a line. Half an emoji goes back as the escape that it came as."""
    lines = map(json.JSONEncoder(ensure_ascii=False, default=default).encode, objects)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        if as_array:
            lines = ["[", ",\n".join(lines), "]"]
        file.writelines(line + "\n" for line in lines)
