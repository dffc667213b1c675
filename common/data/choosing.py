"""Choosing a run's data: which dataset a name means, and which of its rows to take."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PurePath
from typing import Literal

from ..errors import InputError
from .read import is_hub_name

type Kind = Literal["sample", "named", "user"]

SPLITS = ("train", "validation", "test", "unlabelled")
TEST_SHARE = 0.2


def identify(source: str, samples: Collection[str], named: Collection[str]) -> tuple[str, Kind]:
    """Give the name under which `--dataset` is recorded, and its kind."""
    if source.lower() in samples:
        return source.lower(), "sample"
    if source.lower() in named:
        return source.lower(), "named"
    if is_hub_name(source):
        return PurePath(source.removeprefix("hf:")).name, "user"
    path = Path(source)
    if source and path.exists():
        return (path.resolve() if path.name in ("", "..") else path).name, "user"
    raise InputError(
        f"Unknown dataset {source!r}: there is no such file or folder. Give a path, "
        f"hf:owner/name, or one of {', '.join([*samples, *named])}."
    )


def check_limit(limit: int | None, least: int = 1) -> None:
    if limit is not None and limit < least:
        raise InputError(f"--limit must be at least {least}; got {limit}.")


def pick[T](items: Sequence[T], rows: Iterable[int]) -> list[T]:
    return [items[row] for row in rows]
