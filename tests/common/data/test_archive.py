import gzip
import hashlib
import io
import tarfile

import pytest

from nlprepro.common.data.archive import read_members
from nlprepro.common.data.download import NamedDataset, RemoteFile, fetch, is_present
from nlprepro.common.errors import InputError


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def tarball(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        for name, data in files.items():
            entry = tarfile.TarInfo(f"top/{name}")
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    return content.getvalue()


WHOLE = tarball({"b.txt": b"2", "notes.md": b"?", "a.txt": b"1"})


@pytest.fixture
def toy(server, tmp_path, monkeypatch):
    monkeypatch.setenv("REPRO_DATA", str(tmp_path))
    digest = sha256(f"{sha256(b'1')}  a.txt\n{sha256(b'2')}  b.txt\n".encode())
    file = RemoteFile("files.tar.xz", f"{server.url}/all.tgz", digest, members=r".*\.txt")
    return NamedDataset("toy", "", "", (file,))


def test_only_the_wanted_members_are_kept(toy, server):
    server.pages["/all.tgz"] = WHOLE
    assert dict(read_members(fetch(toy) / "files.tar.xz")) == {"a.txt": b"1", "b.txt": b"2"}
    assert is_present(toy)


def test_a_tarball_that_the_user_saved_is_used(toy, server, save):
    save("toy/files.tar.xz", WHOLE)
    fetch(toy)
    assert is_present(toy)
    assert server.requests == []


@pytest.mark.parametrize(
    "sent", [WHOLE[:40], tarball({"a.txt": b"1"}), b"<html>"], ids=["cut", "incomplete", "a page"]
)
def test_other_content_is_refused(toy, server, sent):
    server.pages["/all.tgz"] = sent
    with pytest.raises(InputError, match="wrong checksum"):
        fetch(toy)


def test_a_checksum_may_be_of_the_unpacked_content(toy, server):
    server.pages["/a.gz"] = gzip.compress(b"one")
    file = RemoteFile("a.gz", f"{server.url}/a.gz", sha256(b"one"), unpacked_sha256=True)
    folder = fetch(NamedDataset("toy", "", "", (file,)))
    assert gzip.decompress((folder / "a.gz").read_bytes()) == b"one"
