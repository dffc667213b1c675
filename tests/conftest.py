import os
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner

from nlprepro.cli.main import repro as command
from nlprepro.common.data.catalogue import DATASETS
from nlprepro.common.data.corpus import load_corpus
from nlprepro.common.data.download import is_present
from nlprepro.common.encoder.pretrained import load_pretrained

pytest_plugins = ["nlprepro.tests.tiny_encoders"]


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")


@pytest.fixture(scope="session")
def sample():
    return load_corpus("sample")


@pytest.fixture
def real_corpus():
    def load(name):
        if not (is_present(DATASETS[name]) and is_present(DATASETS["stopwords"])):
            pytest.skip(f"needs `repro data fetch {name}` and `repro data fetch stopwords`")
        return load_corpus(name)

    return load


@pytest.fixture
def dgl():
    os.environ.setdefault("DGLBACKEND", "pytorch")
    pytest.importorskip("dgl.nn", reason="needs `make dgl`")
    return pytest.importorskip("dgl")


@pytest.fixture
def repro(tmp_path, monkeypatch):
    """Run the command in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def offline(tmp_path, monkeypatch):
    """No Hub, and an empty cache."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # for new processes; this one has read it already
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setenv("REPRO_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def every_encoder_is_tiny(offline, monkeypatch, tiny_well_read_bert):
    """Any name from the Hub loads one tiny encoder, which reads both languages."""

    def load(name):
        return load_pretrained(name if Path(name).is_dir() else str(tiny_well_read_bert))

    monkeypatch.setattr("nlprepro.common.encoder.encoder.load_pretrained", load)
