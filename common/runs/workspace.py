"""Replace a set of files in a folder all together or not at all, sparing the user's own.

No portable call swaps several files at once. So new files are staged in a hidden sub-folder, and
the renames that put them in place are listed in a journal first. Deleting the journal is the
commit: whoever finds one, after an error or a kill, undoes its renames.
"""

import hashlib
import json
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path
from typing import Self

lazy import filelock

from ..errors import InputError
from ..files import replacing
from ..training.progress import note

HIDDEN = ".repro-work"

# File managers leave these in any folder that they have shown.
_CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


class Workspace:
    """Holds the lock on `folder`, which it creates if need be, and a place to stage files."""

    def __init__(self, folder: Path, *, wait_seconds: float = 0) -> None:
        self.folder = folder
        self.hidden = folder / HIDDEN
        self.staging = self.hidden / "staging"
        self._previous = self.hidden / "previous"
        self._journal = self.hidden / "journal.json"
        self._lock = filelock.FileLock(self.hidden / "lock", timeout=wait_seconds)
        self._created: list[Path] = []

    def __enter__(self) -> Self:
        try:
            self._created = missing_folders(self.folder)
            self.hidden.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            raise InputError(
                f"Another process is writing to {self.folder}. "
                "Wait until it ends, or choose another folder."
            ) from None
        except OSError as error:
            remove_if_empty([self.hidden, *self._created])
            raise unwritable(self.folder, error) from error
        try:
            self._reset()
            self.staging.mkdir()
        except OSError as error:
            self._lock.release()
            raise unwritable(self.folder, error) from error
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self._reset()
        finally:
            with suppress(OSError):  # Windows refuses, and there the release removes it
                Path(self._lock.lock_file).unlink()
            self._lock.release()
        remove_if_empty([self.hidden, *self._created])

    def publish(self, owned: Mapping[str, str], *, inputs: Sequence[Path] = ()) -> None:
        """Put the staged files in place of `owned`, the checksums of what was last published."""
        new = file_names(self.staging)
        discarded, kept = self._make_way(owned, set(new), inputs)
        moves = [
            *((path, self._previous / path.relative_to(self.folder)) for path in discarded),
            *kept.items(),
            *((self.staging / name, self.folder / name) for name in new),
        ]
        listed = [[path.relative_to(self.folder).as_posix() for path in move] for move in moves]
        with replacing(self._journal) as temporary:
            temporary.write_text(json.dumps(listed))
        for source, target in moves:
            _move(source, target)
        self._journal.unlink()
        for path in discarded:
            remove_if_empty(self._folders_above(path))
        for path, renamed in kept.items():
            note(f"{path} is yours (added, changed or an input), so it is kept as {renamed.name}.")

    def _make_way(
        self, owned: Mapping[str, str], new: Collection[str], inputs: Sequence[Path]
    ) -> tuple[list[Path], dict[Path, Path]]:
        """Return the files to discard, and new names for the user's files that are in the way."""
        discarded: list[Path] = []
        kept: dict[Path, Path] = {}
        for name in sorted({*filter(is_inside, owned), *new}):
            path = self.folder / name
            above = self._folders_above(path)
            # A link or a file in the place of one of our folders is the user's.
            if impostors := [place for place in above if place.is_symlink() or place.is_file()]:
                if name in new and impostors[-1] not in discarded:
                    kept[impostors[-1]] = _free_name(impostors[-1])
            elif not path.exists(follow_symlinks=False):
                continue
            elif any(_same(place, source) for place in (path, *above) for source in inputs):
                if name in new:
                    kept[path] = _free_name(path)
            elif path.is_file(follow_symlinks=False) and checksum(path) == owned.get(name):
                discarded.append(path)
            else:
                kept[path] = _free_name(path)
        return discarded, kept

    def _reset(self) -> None:
        """Undo a publication that did not finish, then clear away what it staged."""
        if self._journal.exists():
            for source, target in reversed(self._listed_moves()):
                if target.exists(follow_symlinks=False) and not source.exists(
                    follow_symlinks=False
                ):
                    _move(target, source)
                remove_if_empty(self._folders_above(target))
            self._journal.unlink()
        for leftover in (self.staging, self._previous):
            if leftover.exists():
                shutil.rmtree(leftover)

    def _listed_moves(self) -> list[tuple[Path, Path]]:
        try:
            listed = json.loads(self._journal.read_bytes())
            moves = [(self.folder / source, self.folder / target) for source, target in listed]
            root = self.folder.resolve()
            if not all(is_inside(name) for move in listed for name in move) or not all(
                source.parent.resolve().is_relative_to(root) for source, _ in moves
            ):
                raise ValueError("it points outside its folder")
        except (ValueError, TypeError) as error:
            raise InputError(
                f"{self._journal} is damaged ({error}). Take what you need from "
                f"{self._previous}, then delete {self.hidden}."
            ) from error
        return moves

    def _folders_above(self, path: Path) -> list[Path]:
        """Return the folders between `path` and the workspace's own, innermost first."""
        return [self.folder / name for name in path.relative_to(self.folder).parents[:-1]]


def recover(folder: Path) -> None:
    """Bring back the earlier content of a folder whose writer was killed while publishing."""
    if (folder / HIDDEN / "journal.json").exists():
        with Workspace(folder, wait_seconds=10):
            pass


def is_vacant(folder: Path) -> bool:
    """Say whether a folder is missing, or holds nothing that anyone would miss."""
    return not folder.exists() or {path.name for path in folder.iterdir()} <= {HIDDEN, *_CLUTTER}


def is_inside(name: str) -> bool:
    """Say whether a name read from a list of files stays within the list's folder."""
    path = Path(name)
    return bool(path.parts) and not path.anchor and ".." not in path.parts


def checksum(path: Path) -> str:
    """Return a file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_names(folder: Path) -> list[str]:
    """Return the relative names of all files under a folder."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def checksums(folder: Path) -> dict[str, str]:
    """Return the checksums of all files under a folder, by relative name."""
    return {name: checksum(folder / name) for name in file_names(folder)}


def missing_folders(folder: Path) -> list[Path]:
    """Return the folders that making `folder` would create, innermost first."""
    return list(takewhile(lambda path: not path.exists(), (folder, *folder.parents)))


def remove_if_empty(folders: Iterable[Path]) -> None:
    """Remove, in order, those of the folders that are empty."""
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def unwritable(folder: Path, error: Exception) -> InputError:
    """Word a failure to write."""
    cause = getattr(error, "strerror", None) or error
    return InputError(
        f"Cannot write to {folder}: {cause}. Choose a folder that you may write to, "
        "with space left, and whose files no other program has open."
    )


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)


def _same(first: Path, second: Path) -> bool:
    return first.exists() and second.exists() and first.samefile(second)


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
    return next(name for name in names if not name.exists(follow_symlinks=False))
