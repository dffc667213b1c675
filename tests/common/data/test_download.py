import hashlib
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from click.testing import CliRunner

from nlprepro.cli.data import ALL_DATASETS, data
from nlprepro.common.data import download
from nlprepro.common.data.download import NamedDataset, RemoteFile, fetch, is_present
from nlprepro.common.errors import InputError

CONTENT = b"one\ntwo\n"


@pytest.fixture
def toy(server, tmp_path, monkeypatch):
    monkeypatch.setenv("REPRO_DATA", str(tmp_path))
    server.pages["/a.txt"] = CONTENT
    file = RemoteFile("corpus/a.txt", f"{server.url}/a.txt", hashlib.sha256(CONTENT).hexdigest())
    return NamedDataset("toy", "Two lines", "Nobody.", (file,))


def test_a_dataset_is_downloaded_once(toy, server, tmp_path):
    assert not is_present(toy)
    assert fetch(toy) == fetch(toy) == tmp_path / "toy"
    assert (tmp_path / "toy/corpus/a.txt").read_bytes() == CONTENT
    assert is_present(toy)
    assert server.requests == ["/a.txt"]


def test_several_fetches_at_once_share_one_download(toy, server):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(fetch, [toy] * 4))) == 1
    assert server.requests == ["/a.txt"]


def test_a_file_put_in_place_is_used_without_writing_anything(toy, server, save, tmp_path):
    save("toy/corpus/a.txt", CONTENT)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    fetch(toy)
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before
    assert server.requests == []


def test_a_damaged_file_is_downloaded_again(toy, save):
    path = save("toy/corpus/a.txt", b"one\n")
    assert not is_present(toy)
    fetch(toy)
    assert path.read_bytes() == CONTENT


def hang_up_half_way(handler):
    handler.send_response(200)
    handler.send_header("Content-Length", "8")
    handler.end_headers()
    handler.wfile.write(b"one\n")


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (None, "404"),
        (b"<html>Please sign in</html>", "what arrived has the wrong checksum"),
        (hang_up_half_way, "connection failed"),
        (lambda _: threading.Event().wait(0.5), "did not answer in time"),
    ],
)
def test_a_failure_names_the_url_and_the_place(toy, server, save, monkeypatch, page, cause):
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.2)
    path = save("toy/corpus/a.txt", b"earlier")
    server.pages["/a.txt"] = page
    with pytest.raises(InputError, match=cause) as error:
        fetch(toy)
    assert toy.files[0].url in str(error.value)
    assert str(path) in str(error.value)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == b"earlier"


def test_a_refused_connection_is_explained(toy):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        file = replace(toy.files[0], url=f"http://127.0.0.1:{closed.getsockname()[1]}/a.txt")
        with pytest.raises(InputError, match=r"connection failed|in time"):
            fetch(replace(toy, files=(file,)))


def test_a_folder_that_cannot_be_made_is_explained(toy, save):
    save("toy", "a file is in the way")
    with pytest.raises(InputError, match=r"cannot be written.*REPRO_DATA"):
        fetch(toy)


def test_the_environment_chooses_the_folders(monkeypatch, tmp_path):
    monkeypatch.setenv("REPRO_CACHE", str(tmp_path))
    monkeypatch.setenv("REPRO_DATA", "")
    assert download.cache_home() == tmp_path
    assert "nlprepro" in download.data_home().parts


def test_the_command_fetches_and_lists(toy, monkeypatch, tmp_path):
    monkeypatch.setitem(ALL_DATASETS, "mr", toy)
    run = CliRunner().invoke
    assert run(data, ["list"]).stdout.split()[:4] == ["mr", "missing", "Two", "lines"]
    assert run(data, ["fetch", "MR"]).stdout == f"{tmp_path / 'toy'}\n"
    assert run(data, ["list"]).stdout.split()[:4] == ["mr", "present", "Two", "lines"]
    unknown = run(data, ["fetch", "imdb"])
    assert unknown.exit_code == 2
    assert "ohsumed" in unknown.stderr


def test_the_command_imports_nothing_heavy():
    script = (
        "import sys, nlprepro.cli.data\n"
        "assert not {'numpy', 'pooch', 'requests', 'filelock'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
