"""Opening a user's file: decompression, the size limit and decoding."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any
lazy import bz2
lazy import gzip
lazy from compression import zstd

from ..errors import InputError
from . import limits
from .kinds import uncompressed


def plain_name(path: Path) -> PurePath:
    """The name that the file has once it is decompressed."""
    if path.suffix.lower() == ".zip":
        with _explained(path), zipfile.ZipFile(path) as archive:
            return PurePath(PurePath(_only_member(archive, path)).name)
    return uncompressed(path)


def read_bytes(path: Path) -> bytes:
    """The decompressed content of a file."""
    _check_size(path, count_lines=False)
    with _open(path) as stream:
        return stream.read()


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """The decompressed and decoded content of a file, without a byte-order mark."""
    return "".join(read_lines(Path(path), encoding, any_length=True))


def read_lines(path: Path, encoding: str | None, *, any_length: bool = False) -> list[str]:
    """The lines of a file with their ends (LF, CRLF or CR), without a byte-order mark."""
    encoding = encoding or "UTF-8"
    _check_size(path, count_lines=True)
    longest = limits.MAX_BYTES if any_length else limits.MAX_LINE_LENGTH
    lines: list[str] = []
    try:
        with _open(path) as stream, io.TextIOWrapper(stream, encoding, newline="") as text:
            for line in iter(partial(text.readline, longest + 1), ""):
                if len(line) > longest:
                    raise limits.field_too_long(path, len(lines) + 1)
                lines.append(line)
    except LookupError:
        raise InputError(
            f"--encoding {encoding!r} is no known text encoding. Try utf-8, cp949 or cp1252."
        ) from None
    except UnicodeDecodeError as error:
        number = len(lines) + error.object[: error.start].count(b"\n") + 1
        raise InputError(
            f"{path}, line {number}: the text is not valid {encoding}. Name its encoding with "
            "--encoding. Excel usually writes cp949 in Korea, cp1252 in western Europe and the "
            "Americas, and utf-16 for 'Unicode Text'. All files of a command must share it."
        ) from None
    if lines:
        lines[0] = lines[0].lstrip("\ufeff")
    return lines


def _check_size(path: Path, *, count_lines: bool) -> None:
    # A pass that keeps nothing, so that refusing a huge file costs no memory.
    n_bytes = n_lines = 0
    for chunk in _chunks(path):
        n_bytes += len(chunk)
        n_lines += max(chunk.count(b"\n"), chunk.count(b"\r")) if count_lines else 0
        limits.check_size(path, n_bytes=n_bytes, n_rows=n_lines)


def _chunks(path: Path) -> Iterator[bytes]:
    with _open(path) as stream:
        yield from iter(partial(stream.read, 1 << 18), b"")


@contextmanager
def _open(path: Path) -> Generator[IO[bytes]]:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder, a pipe or a device. Name an ordinary file.")
    with _explained(path), _decompressing(path) as stream:
        yield stream


def _decompressing(path: Path) -> Any:
    match path.suffix.lower():
        case ".gz":
            return gzip.open(path)
        case ".bz2":
            return bz2.open(path)
        case ".xz":
            return lzma.open(path)
        case ".zst":
            return zstd.open(path)
        case ".zip":
            with zipfile.ZipFile(path) as archive:  # the member keeps the file open
                return archive.open(_only_member(archive, path))
        case _:
            return path.open("rb")


def _only_member(archive: zipfile.ZipFile, path: Path) -> str:
    # macOS adds hidden files to the archives that it makes.
    names = [
        member.filename
        for member in archive.infolist()
        if not member.is_dir() and not PurePath(member.filename).name.startswith(".")
    ]
    if len(names) != 1:
        raise InputError(f"{path} holds {len(names)} files, not one. Unpack it first.")
    return names[0]


@contextmanager
def _explained(path: Path) -> Generator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the name and the folder.") from None
    except PermissionError:
        raise InputError(
            f"{path} may not be read. Check its permissions, and close it in other programs."
        ) from None
    except (
        OSError,
        EOFError,
        RuntimeError,  # a zip file with a password, or packed in an unusual way
        lzma.LZMAError,
        zipfile.BadZipFile,
        zlib.error,
        zstd.ZstdError,
    ) as error:
        raise InputError(
            f"{path} cannot be read ({error}). It may be damaged, or not what its extension "
            "says: save or download it again."
        ) from None
