"""Two real processes under torchrun, against one."""

import json
import shutil
import subprocess
import sys

import numpy as np
from safetensors.numpy import load_file

RECIPE = (
    "bertgcn --recipe short --min-count 1 --no-drop-stop-words --pooling mean --precision fp32 "
    "--finetune-rate 1e-2 --finetune-epochs 4 --joint-epochs 1 --hidden-size 8 --dropout 0 "
    "--token-budget 300 --device cpu --no-report --json"
)


def test_two_processes_train_the_model_of_one(repro, tiny_bert, tmp_path):
    encoder = shutil.copytree(tiny_bert, tmp_path / "encoder")
    config = json.loads((encoder / "config.json").read_text())
    config |= {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    (encoder / "config.json").write_text(json.dumps(config))
    arguments = [*RECIPE.split(), "--encoder", str(encoder)]

    one = json.loads(repro(*arguments, "--out", "one").stdout)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    launcher += ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
    command = [*launcher, "--local-addr", "127.0.0.1", "-m", "nlprepro", *arguments]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert ended.returncode == 0, ended.stderr
    two = json.loads(ended.stdout)  # so only one of them printed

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
