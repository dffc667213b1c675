"""Each system on a GPU, against itself and against the processor."""

import json
import shutil

import pytest

from nlprepro.tests.stored import (
    INPUTS,
    STORED,
    SYSTEMS,
    assert_same,
    predictions,
    train,
    without_dropout,
)

pytestmark = [pytest.mark.cuda, pytest.mark.usefixtures("offline")]

VARIANTS = [
    *SYSTEMS,
    "bertgcn --gnn gat",
    "bertgcn --gnn learned --layers 3",
    "bertsum --recipe short --head lstm --rerank",
    "bertsum --recipe short --head transformer",
    "snowball --recipe short",
    "snowball --recipe paper",
]


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_seed_gives_one_model(variant, repro, tmp_path):
    system, *changes = variant.split()
    changes += ["--device", "cuda", *["--precision", "auto"] * (system != "textgcn")]
    found = []
    for out in ("first", "second"):
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        record = train(repro, system, out, *changes)
        found.append([record["metrics"], predictions(repro, out, INPUTS[system])])
    assert record["environment"]["gpu"]
    assert found[0] == found[1]


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_processors_model_predicts_the_same(system, repro):
    expected = json.loads((STORED / system / "expected.json").read_text("utf-8"))
    assert_same(predictions(repro, STORED / system, INPUTS[system]), expected)


# TextGCN draws its first weights on the device, so tests/textgcn/test_gcn.py compares it.
@pytest.mark.parametrize("system", [name for name in SYSTEMS if name != "textgcn"])
def test_training_gives_the_processors_model(system, repro, tmp_path):
    changes = without_dropout(system, tmp_path)
    for device in ("cpu", "cuda"):
        train(repro, system, device, *changes, "--device", device)
    assert_same(*(predictions(repro, out, INPUTS[system]) for out in ("cuda", "cpu")))
