import json

import numpy as np
import pytest

from nlprepro.common.errors import InputError
from nlprepro.common.runs.store import load_model, save_model

WEIGHTS = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture
def model(tmp_path):
    save_model(tmp_path / "model", "textgcn", {"classes": ["좋음", "bad"]}, {"weights": WEIGHTS})
    return tmp_path / "model"


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def write_encoder(folder):
    (folder / "encoder").mkdir()
    (folder / "encoder/config.json").write_text("{}")


def test_a_model_loads_from_its_folder_or_its_runs(model):
    assert names(model) == ["arrays.safetensors", "model.json"]
    for path in (model, str(model.parent)):
        saved = load_model(path)
        assert (saved.system, saved.folder) == ("textgcn", model)
        assert saved.description == {"classes": ["좋음", "bad"]}
        np.testing.assert_array_equal(saved.arrays["weights"], WEIGHTS, strict=True)


def test_arrays_of_any_layout_come_back(tmp_path):
    arrays = {"t": WEIGHTS.T, "s": WEIGHTS[:, ::2], "0d": np.array(3), "none": np.zeros((0, 2))}
    save_model(tmp_path, "x", {}, arrays)
    loaded = load_model(tmp_path).arrays
    for name, array in arrays.items():
        np.testing.assert_array_equal(loaded[name], array, strict=True)


def test_files_get_ordinary_permissions(model, tmp_path):
    (tmp_path / "plain").touch()
    assert (model / "arrays.safetensors").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_saving_replaces_the_whole_model_and_spares_added_files(model):
    save_model(model, "bertgcn", {}, {}, write_extras=write_encoder)
    assert (load_model(model).folder / "encoder/config.json").read_text() == "{}"
    (model / "notes.txt").write_text("mine")
    save_model(model, "textgcn", {}, {"bias": WEIGHTS[0]})
    assert names(model) == ["arrays.safetensors", "model.json", "notes.txt"]
    assert list(load_model(model).arrays) == ["bias"]


def test_an_edited_description_is_refused_and_never_overwritten(model):
    edited = (model / "model.json").read_bytes().replace(b"bad", b"sad")
    (model / "model.json").write_bytes(edited)
    with pytest.raises(InputError, match=r"model\.json has changed"):
        load_model(model)
    save_model(model, "textgcn", {}, {})
    assert (model / "model.kept-1.json").read_bytes() == edited


def test_reformatting_the_description_is_no_damage(model):
    index = model / "model.json"
    index.write_text(json.dumps(json.loads(index.read_bytes()), indent=4), newline="\r\n")
    assert load_model(model).description == {"classes": ["좋음", "bad"]}


def test_a_failed_save_changes_nothing(model, tmp_path):
    def fill_the_disk(folder):
        raise OSError(28, "No space left on device")

    for path in (model, tmp_path / "new/model"):
        with pytest.raises(InputError, match="No space left"):
            save_model(path, "other", {}, {}, write_extras=fill_the_disk)
    assert load_model(model).system == "textgcn"
    assert names(model) == ["arrays.safetensors", "model.json"]
    assert names(tmp_path) == ["model"]


@pytest.mark.parametrize("name", ["thesis.txt", "model.json"])
def test_other_folders_and_files_are_refused(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(InputError, match="not empty"):
        save_model(tmp_path, "x", {}, {})
    with pytest.raises(InputError, match="is a file"):
        save_model(tmp_path / name, "x", {}, {})
    assert names(tmp_path) == [name]


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("arrays.safetensors", lambda data: data[:-1] + b"\x01", "safetensors has changed"),
        ("model.json", lambda data: data[:40], "cannot be read"),
        ("model.json", lambda data: b'{"format": 1}', "incomplete"),
        ("model.json", lambda data: b'{"format": 2}', "Upgrade"),
    ],
)
def test_damage_gets_a_message(model, name, damage, message):
    (model / name).write_bytes(damage((model / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        load_model(model)


def test_missing_parts_get_a_message(model):
    (model / "arrays.safetensors").unlink()
    with pytest.raises(InputError, match="safetensors is missing"):
        load_model(model)
    with pytest.raises(InputError, match="does not exist"):
        load_model(model / "typo")
