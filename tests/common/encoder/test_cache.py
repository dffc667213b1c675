import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from nlprepro.common.encoder.cache import cached_encodings
from nlprepro.common.encoder.encoder import Encoder
from nlprepro.common.errors import InputError


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REPRO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def encoder(tiny_bert):
    return Encoder.load(tiny_bert, precision="fp32", token_budget=100)


@pytest.fixture
def tokens(encoder, sample_texts):
    return encoder.tokenise(sample_texts["en"][:12])


@pytest.mark.parametrize("output", ["first", "mean", "last", "all"])
def test_encodings_are_computed_once(encoder, tokens, output, tiny_bert, tmp_path):
    stored = cached_encodings(encoder, tokens, output)
    np.testing.assert_allclose(stored, encoder(tokens, range(12), output).detach(), atol=1e-5)
    assert isinstance(stored, np.memmap)
    assert not stored.flags.writeable
    moved = Encoder.load(shutil.copytree(tiny_bert, tmp_path / "moved"), precision="fp32")
    moved.stream = None
    assert np.array_equal(cached_encodings(moved, tokens, output), stored)


def test_whatever_changes_the_encodings_changes_the_key(encoder, tokens, sample_texts, cache):
    cached_encodings(encoder, tokens, "first")
    cached_encodings(encoder, tokens, "mean")
    assert cached_encodings(encoder, tokens, "first", dtype="float16").dtype == np.float16
    cached_encodings(encoder, encoder.tokenise(sample_texts["en"][:12], 8), "first")
    assert cached_encodings(encoder, encoder.tokenise([]), "first").shape == (0, encoder.width)
    encoder.precision = "bf16"
    cached_encodings(encoder, tokens, "first")
    with torch.no_grad():
        list(encoder.parameters())[-1][0] += 1
    cached_encodings(encoder, tokens, "first")
    assert len(list(cache.rglob("*.npy"))) == 7


def test_a_half_written_file_is_never_used(encoder, tokens, cache, monkeypatch):
    def interrupted(*arguments):
        yield next(Encoder.stream(encoder, *arguments))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(encoder, "stream", interrupted)
        with pytest.raises(KeyboardInterrupt):
            cached_encodings(encoder, tokens, "last")
    assert not list(cache.rglob("*.npy"))

    expected = np.array(cached_encodings(encoder, tokens, "last"))
    [path] = cache.rglob("*.npy")
    path.write_bytes(path.read_bytes()[:-100])
    path.with_name(".partial-0.npy").write_bytes(b"left by a kill")
    assert np.array_equal(cached_encodings(encoder, tokens, "last"), expected)
    assert list(cache.rglob("*.npy")) == [path]


def test_a_small_disk_is_refused_before_encoding(encoder, tokens, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    encoder.stream = None
    with pytest.raises(InputError, match=r"need .* GB.*Set REPRO_CACHE"):
        cached_encodings(encoder, tokens, "all")


def test_an_unwritable_cache_names_the_cure(encoder, tokens, cache):
    cache.write_text("a file")
    with pytest.raises(InputError, match=r"Cannot write .*Set REPRO_CACHE"):
        cached_encodings(encoder, tokens, "first")
