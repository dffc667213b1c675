"""A kill, a full disk or a second process in mid-write, and folders that try to run code."""

import json
import os
import pickle
import resource
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch

import nlprepro
from nlprepro import InputError
from nlprepro.bertsum import BertSum
from nlprepro.common.encoder.encoder import Encoder
from nlprepro.common.encoder.pretrained import save_pretrained
from nlprepro.common.files import ABANDONED_SECONDS, replacing
from nlprepro.common.runs.store import load_model
from nlprepro.common.runs.workspace import checksums
from nlprepro.common.training.checkpoints import Checkpoints
from nlprepro.tests.stored import STORED, SYSTEMS, train

pytestmark = pytest.mark.usefixtures("offline")


@contextmanager
def full_disk(n_bytes):
    """The system refuses to let any file grow past this size."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_full_disk_at_any_file_of_a_save_leaves_the_earlier_model(system, tmp_path):
    model, folder = nlprepro.load(STORED / system), tmp_path / "saved" / "model"
    model.save(folder)
    before = checksums(folder.parent)
    for name in before:
        with full_disk((folder.parent / name).stat().st_size // 2), pytest.raises(InputError):
            model.save(folder)
        assert checksums(folder.parent) == before


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_full_disk_in_a_run_gets_a_message_and_spoils_no_cache(system, repro):
    with full_disk(2000):
        said = repro(system, *SYSTEMS[system], "--no-report", "--out", "full", status=2).stderr
    assert said.count("Error: ") == 1
    after = train(repro, system, "after")["metrics"]
    shutil.rmtree("cache", ignore_errors=True)
    assert train(repro, system, "fresh")["metrics"] == after


def test_a_full_disk_at_the_tokenizer_is_an_os_error(tmp_path):
    tokenizer = Encoder.load(STORED / "encoder").tokenizer
    with full_disk(2000), pytest.raises(OSError, match="too large"):
        save_pretrained((tokenizer,), tmp_path)


def test_a_full_disk_leaves_the_earlier_checkpoint(tmp_path):
    checkpoints = Checkpoints(tmp_path)
    checkpoints.next_loop()
    checkpoints.save({"step": 1})
    with full_disk(100_000), pytest.raises(OSError, match="too large"):
        checkpoints.save({"step": 2, "weights": torch.zeros(100_000)})
    assert Checkpoints(tmp_path).next_loop() == {"step": 1}


@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_kill_in_mid_write_leaves_the_earlier_file_and_is_swept_up_later(tmp_path):
    path = tmp_path / "vectors.npy"
    np.save(path, [1])
    if not (child := os.fork()):
        with replacing(path) as temporary:
            temporary.write_bytes(b"half")
            os.kill(os.getpid(), signal.SIGKILL)
    os.waitpid(child, 0)
    (left,) = set(tmp_path.iterdir()) - {path}
    assert np.load(path).tolist() == [1]
    for age, stays in [(0, True), (ABANDONED_SECONDS + 9, False)]:  # a live writer's must stay
        os.utime(left, (0, left.stat().st_mtime - age))
        with replacing(path) as temporary:
            np.save(temporary, [2])
        assert left.exists() == stays


def test_a_model_that_is_replaced_while_it_loads_is_refused(tmp_path):
    model = nlprepro.load(STORED / "bertsum")
    model.save(tmp_path / "model")
    begun = load_model(tmp_path / "model")
    model.summarizer_.extractor.encoder.model.embeddings.LayerNorm.bias.data += 1
    model.save(tmp_path / "model")
    with pytest.raises(InputError, match="replaced"):
        BertSum.from_saved(begun)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


@pytest.mark.parametrize("way", ["auto_map", "pickle"])
def test_loading_an_encoder_runs_no_code(way, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = Path(shutil.copytree(STORED / "encoder", "encoder"))
    if way == "pickle":
        (folder / "model.safetensors").unlink()
        (folder / "pytorch_model.bin").write_bytes(pickle.dumps(Trap(), protocol=2))
    else:
        (folder / "own.py").write_text("open('ran', 'w').close()")
        config = json.loads((folder / "config.json").read_text())
        config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.A", "AutoModel": "own.B"}}
        (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="Cannot load"):
        Encoder.load(folder)
    assert not Path("ran").exists()
