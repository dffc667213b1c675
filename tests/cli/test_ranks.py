"""Two real processes under a launcher, against one."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file

from nlprepro.tests.stored import INPUTS, SYSTEMS, assert_same, predictions, train, without_dropout

TORCHRUN = (
    "torch.distributed.run --nproc-per-node 2 --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0 "
    "--local-addr 127.0.0.1"
)
ACCELERATE = (
    "accelerate.commands.launch --multi_gpu --num_processes 2 --rdzv_backend c10d "
    "--main_process_ip 127.0.0.1 --main_process_port 0"
)
RECIPE = (
    "bertgcn --recipe short --min-count 1 --no-drop-stop-words --pooling mean --precision fp32 "
    "--finetune-rate 1e-2 --finetune-epochs 4 --joint-epochs 1 --hidden-size 8 "
    "--token-budget 300 --device cpu --no-report --json"
)


def launch(launcher, *arguments):
    command = [sys.executable, "-m", *launcher.split(), "-m", "nlprepro", *map(str, arguments)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)  # so only one of them printed


def test_two_processes_train_the_model_of_one(repro, tmp_path):
    arguments = [*RECIPE.split(), *without_dropout("bertgcn", tmp_path)]
    one = json.loads(repro(*arguments, "--out", "one").stdout)
    two = launch(TORCHRUN, *arguments)

    [folder] = (tmp_path / "runs").iterdir()
    assert two["data"] == one["data"]
    np.testing.assert_allclose(two["history"]["train_loss"], one["history"]["train_loss"], 1e-3)
    for name in ("arrays.safetensors", "encoder/model.safetensors"):
        alone, shared = (load_file(each / "model" / name) for each in (tmp_path / "one", folder))
        for key in alone:
            if not key.endswith("key.bias"):  # its true gradient is zero, so Adam follows noise
                np.testing.assert_allclose(shared[key], alone[key], atol=2e-3, err_msg=key)
    rows = [json.loads(line)["row"] for line in (folder / "predictions.jsonl").open()]
    assert len(rows) == len(set(rows)) == 400


@pytest.mark.parametrize(
    ("system", "recipe", "launcher"),
    [
        ("probing", "tuned", TORCHRUN),
        ("snowball", "short", TORCHRUN),
        ("bertsum", "short", ACCELERATE),
    ],
    ids=lambda value: value.split()[0],
)
def test_the_other_systems_answer_as_from_one(system, recipe, launcher, repro, offline, tmp_path):
    changes = [*without_dropout(system, tmp_path), "--recipe", recipe]
    one = train(repro, system, "one", *changes)
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)
    options = "--device", "cpu", "--no-report", "--json", "--out", "two"
    two = launch(launcher, system, *SYSTEMS[system], *changes, *options)
    assert two["data"] == one["data"]
    assert_same(*(predictions(repro, out, INPUTS[system]) for out in ("two", "one")))
