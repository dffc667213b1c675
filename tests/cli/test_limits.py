"""Files past the real limits, given to a process with little memory and time."""

import gzip
import subprocess
import sys
import zipfile

import pytest

from nlprepro.common.data import limits
from nlprepro.tests.users_files import write_sheet

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from nlprepro.cli.main import main
main()
"""
HEADER = b"text,label\n"
PART = 2**24


def huge(path):
    path.write_bytes(
        gzip.compress(HEADER) + gzip.compress(b"a" * PART) * (limits.MAX_BYTES // PART)
    )


def many_rows(path):
    path.write_bytes(gzip.compress(HEADER + b"a,b\n" * (limits.MAX_ROWS + 1), 1))


def long_value(path):
    path.write_bytes(HEADER + b"a" * (limits.MAX_FIELD_LENGTH + 1) + b",b\n")


def deep(path):
    path.write_text('{"label": "a", "text": ' + "[" * 10**6 + "]" * 10**6 + "}")


def wide_sheet(path):
    write_sheet(path.with_stem("small"), [["text", "label"], ["a", "b"]])
    with zipfile.ZipFile(path.with_stem("small")) as small, zipfile.ZipFile(path, "w") as wide:
        for name in small.namelist():
            content = small.read(name).replace(b'r="B2"', b'r="XFD1048576"')
            wide.writestr(name, content.replace(b"A1:B2", b"A1:XFD1048576"))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv.gz", huge),
        ("a.csv.gz", many_rows),
        ("a.csv", long_value),
        ("a.jsonl", deep),
        ("a.xlsx", wide_sheet),
    ],
)
def test_the_refusal_names_the_limit(name, write, tmp_path):
    write(tmp_path / name)
    command = [sys.executable, "-c", CAPPED, "textgcn", "--dataset", name]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 2, ended.stderr
    [message] = ended.stderr.splitlines()
    assert name in message
    assert "limit" in message
    assert not (tmp_path / "runs").exists()
