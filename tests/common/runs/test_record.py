import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import psutil
import pytest
import torch

from nlprepro.common.errors import InputError
from nlprepro.common.runs import record as module
from nlprepro.common.runs.record import Record, Stopwatch, environment, peak_memory_mb

RECORD = Record(
    system="textgcn",
    model="TextGCN + n-grams",
    dataset="후기\udcff.csv",
    recipe="tuned",
    seed=3,
    metrics={"accuracy": 0.75},
    peak_memory_mb=312,
    notes=["2 texts are empty."],
    details={"history": {"train_loss": [0.7, 0.4]}},
)


def test_details_stand_at_the_top_level_and_come_back(tmp_path):
    RECORD.write(tmp_path / "result.json")
    content = json.loads((tmp_path / "result.json").read_bytes())
    assert content["format"] == 1
    assert content["history"] == {"train_loss": [0.7, 0.4]}
    assert "details" not in content
    assert Record.read(tmp_path / "result.json") == RECORD


def test_json_is_strict_and_takes_numpy_values():
    metrics = {"a": np.float32(0.5), "b": np.array([1, np.nan]), "c": (float("inf"), np.int64(2))}
    content = json.loads(replace(RECORD, metrics=metrics).to_json())
    assert content["metrics"] == {"a": 0.5, "b": [1, None], "c": [None, 2]}


def test_details_cannot_hide_a_key():
    with pytest.raises(ValueError, match="metrics"):
        replace(RECORD, details={"metrics": {}}).to_json()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RECORD.to_json()[:50], "damaged"),
        ("[]", "no format number"),
        ('{"format": 2}', "Upgrade"),
        ('{"format": 1}', "'system' is missing"),
        (RECORD.to_json().replace("0.75", "NaN"), "NaN"),
        (RECORD.to_json().replace('"seed": 3', '"seed": "3"'), "'seed' has the wrong type"),
    ],
    ids=["cut", "list", "newer", "incomplete", "nan", "type"],
)
def test_a_bad_record_gets_a_message(tmp_path, text, message):
    (tmp_path / "result.json").write_bytes(text.encode())
    with pytest.raises(InputError, match=message):
        Record.read(tmp_path / "result.json")


def test_a_missing_record_gets_a_message(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        Record.read(tmp_path / "result.json")


def test_stages_accumulate(monkeypatch):
    monkeypatch.setattr(module, "perf_counter", iter([0, 1, 3, 3, 7, 8, 9, 10]).__next__)
    watch = Stopwatch()
    for name in ("read", "fit", "read"):
        with watch.stage(name):
            pass
    assert watch.seconds() == {"read": 3, "fit": 4, "total": 10}


def test_environment_lists_only_loaded_libraries(monkeypatch):
    monkeypatch.delitem(sys.modules, "datasets", raising=False)
    found = environment("cpu")
    assert (found["numpy"], found["device"]) == (np.__version__, "cpu")
    assert found["threads"] == torch.get_num_threads()
    assert found["processor"]
    assert "datasets" not in found


def test_peak_memory_is_in_megabytes():
    now = psutil.Process().memory_info().rss / 2**20
    assert 0.9 * now <= peak_memory_mb() < 200 * now


def test_importing_the_layer_loads_no_heavy_library():
    code = """
import sys
from nlprepro.common.runs import figures, folder, record, report, store
from nlprepro.common.classify import figures, report
print(*{"torch", "numpy", "matplotlib", "sklearn", "rich", "jinja2"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
