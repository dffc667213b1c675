"""What all five systems promise, tried through the command."""

import json
import shutil
from pathlib import Path

import pytest

import nlprepro
from nlprepro import InputError
from nlprepro.common.runs.record import Record
from nlprepro.tests.stored import INPUTS, STORED, SYSTEMS, assert_same, predictions, train

pytestmark = [pytest.mark.parametrize("system", SYSTEMS), pytest.mark.usefixtures("offline")]


def test_a_seed_gives_one_model(system, repro, tmp_path):
    first = train(repro, system, "first")
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)
    assert train(repro, system, "second")["metrics"] == first["metrics"]
    moved = shutil.move("second/model", "elsewhere")
    assert predictions(repro, moved, INPUTS[system]) == predictions(repro, "first", INPUTS[system])


def test_a_model_of_format_1_predicts_as_it_did(system, repro):
    expected = json.loads((STORED / system / "expected.json").read_text("utf-8"))
    assert_same(predictions(repro, STORED / system, INPUTS[system]), expected)


def test_predictions_do_not_depend_on_the_batch(system, repro):
    alone = [predictions(repro, STORED / system, [row])[0] for row in INPUTS[system]]
    assert_same(alone, predictions(repro, STORED / system, INPUTS[system]))


def test_a_record_of_format_1_opens_whole(system):
    path = STORED / system / "result.json"
    assert Record.read(path).to_dict() == json.loads(path.read_text("utf-8"))


def test_a_damaged_or_newer_model_gets_a_message(system, tmp_path):
    model = Path(shutil.copytree(STORED / system / "model", tmp_path / "model"))
    (model / "arrays.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="damaged"):
        nlprepro.load(model)
    index = json.loads((model / "model.json").read_text("utf-8"))
    (model / "model.json").write_text(json.dumps(index | {"format": 2}))
    with pytest.raises(InputError, match="Upgrade"):
        nlprepro.load(model)
