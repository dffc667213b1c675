"""Named datasets: pinned URLs with checksums, downloaded once."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
lazy import gzip
lazy import hashlib

lazy import filelock
lazy import platformdirs
lazy import pooch
lazy import requests

from ..errors import InputError
lazy from ..files import replacing
lazy from .archive import DAMAGED, members_digest, repack

CONNECT_SECONDS = 4
SILENCE_SECONDS = 10


@dataclass(frozen=True)
class RemoteFile:
    """One file of a dataset; `path` is relative to the dataset's folder.

    With `members`, the URL is a tarball, of which only the files that match this pattern below
    its top folder are kept; the checksum is their digest.
    """

    path: str
    url: str
    sha256: str
    members: str | None = None
    unpacked_sha256: bool = False  # the checksum is of the content of a .gz file


@dataclass(frozen=True)
class NamedDataset:
    """A dataset that users ask for by name."""

    name: str
    summary: str
    credit: str
    files: tuple[RemoteFile, ...]


def data_home() -> Path:
    """Where named datasets are kept: `$REPRO_DATA`, or the user's cache folder."""
    return _home("REPRO_DATA", "data")


def cache_home() -> Path:
    """Where derived files are kept: `$REPRO_CACHE`, or the user's cache folder."""
    return _home("REPRO_CACHE", "derived")


def is_present(dataset: NamedDataset) -> bool:
    """Whether every file is in place with the right checksum."""
    folder = data_home() / dataset.name
    return all(_is_intact(folder / file.path, file) for file in dataset.files)


def fetch(dataset: NamedDataset) -> Path:
    """Download what is missing or damaged, and return the dataset's folder.

    Nothing is written when all is in place, so the folder may be read-only.
    """
    folder = data_home() / dataset.name
    for file in dataset.files:
        target = folder / file.path
        if _is_intact(target, file):
            continue
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(folder / ".lock"):
                # Another process may have been faster, or the user may have saved the tarball.
                if not (_is_intact(target, file) or _repacked(target, file)):
                    _download(dataset, file, target)
        except OSError as error:  # includes the errors of requests
            raise _failure(dataset, file, target, _cause(error)) from error
    return folder


def _home(variable: str, default_name: str) -> Path:
    if chosen := os.environ.get(variable):
        return Path(chosen).expanduser()
    return platformdirs.user_cache_path("nlprepro", appauthor=False) / default_name


def _is_intact(path: Path, file: RemoteFile) -> bool:
    try:
        if file.members:
            return members_digest(path) == file.sha256
        with gzip.open(path) if file.unpacked_sha256 else path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256
    except (OSError, *DAMAGED):
        return False


def _repacked(path: Path, file: RemoteFile) -> bool:
    """Cut a whole tarball down to the wanted members, if they are the right ones."""
    if not (file.members and path.exists()):
        return False
    try:
        with replacing(path) as temporary:
            repack(path, temporary, file.members)
            if not _is_intact(temporary, file):
                raise EOFError  # leaves the file as it was
    except DAMAGED:
        return False
    return True


def _download(dataset: NamedDataset, file: RemoteFile, target: Path) -> None:
    print(f"Downloading {file.url}", file=sys.stderr)
    downloader = pooch.HTTPDownloader(
        progressbar=sys.stderr.isatty(),
        chunk_size=1 << 16,
        timeout=(CONNECT_SECONDS, SILENCE_SECONDS),
    )
    with replacing(target) as temporary:
        downloader(file.url, temporary, None)
        if not (_repacked(temporary, file) or _is_intact(temporary, file)):
            raise _failure(dataset, file, target, "what arrived has the wrong checksum")


def _cause(error: OSError) -> str:
    match error:
        case requests.HTTPError(response=response) if response is not None:
            return f"the server answered {response.status_code} {response.reason}"
        case requests.Timeout():
            return "the server did not answer in time"
        case requests.RequestException():
            return "the connection failed"
        case _:
            return f"the folder cannot be written to ({error.strerror})"


def _failure(dataset: NamedDataset, file: RemoteFile, target: Path, cause: str) -> InputError:
    damaged = " The file that is there now has the wrong checksum." if target.exists() else ""
    return InputError(
        f"Could not download {file.url}: {cause}. Try again with `repro data fetch {dataset.name}`"
        f", or save that file as {target} yourself; REPRO_DATA chooses another folder.{damaged}"
    )
