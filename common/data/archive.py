"""A source of hundreds of files, kept as one archive and checked by a digest of its members."""

import hashlib
import lzma
import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path

DAMAGED = (tarfile.TarError, EOFError, lzma.LZMAError, zlib.error)


def read_members(archive: Path) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each file. Nothing is unpacked to disk."""
    with tarfile.open(archive, "r|*") as tar:
        for member in tar:
            if member.isfile() and (stream := tar.extractfile(member)):
                yield member.name, stream.read()


def members_digest(archive: Path) -> str:
    """Digest what `sha256sum` prints for the members, in the order of their names."""
    sums = sorted((name, hashlib.sha256(data).hexdigest()) for name, data in read_members(archive))
    return hashlib.sha256("".join(f"{sha}  {name}\n" for name, sha in sums).encode()).hexdigest()


def repack(source: Path, target: Path, pattern: str) -> None:
    """Keep the files whose path below the top folder matches `pattern`."""
    with tarfile.open(source, "r|*") as whole, tarfile.open(target, "w:xz", preset=2) as kept:
        for member in whole:
            name = member.name.partition("/")[2]
            if member.isfile() and re.fullmatch(pattern, name):
                entry = tarfile.TarInfo(name)
                entry.size = member.size
                kept.addfile(entry, whole.extractfile(member))
