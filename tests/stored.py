"""Tiny runs of each system. Those in `format-1/` must open in every later release."""

import json
import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parent / "format-1"

_ENCODER = ["--encoder", STORED / "encoder", "--precision", "fp32", "--epochs", 1]
SYSTEMS = {
    "textgcn": ["--limit", 15, "--epochs", 5, "--hidden-size", 4],
    "bertgcn": [*_ENCODER, "--limit", 15, "--hidden-size", 4],
    "probing": [*_ENCODER, "--task", "entities", "--projection-size", 4, "--hidden-size", 4],
    "snowball": [*_ENCODER, "--relation", "chairperson", "--pretrain-steps", 2, "--rounds", 1],
    "bertsum": [*_ENCODER, "--limit", 12, "--head", "linear"],
}

_TEXTS = [
    "Mina Park chairs the board of Halden Bank. The bank was late again. It had no answer.",
    "The team that Omar leads at Norvik Steel won.",
]
_NAMES = [{"head": "Halden Bank", "tail": "Mina Park"}, {"head": "Norvik Steel", "tail": "Omar"}]
INPUTS = {system: [{"text": text} for text in _TEXTS] for system in SYSTEMS}
INPUTS["snowball"] = [row | names for row, names in zip(INPUTS["snowball"], _NAMES, strict=True)]


def train(repro, system, out, *changes):
    options = "--device", "cpu", "--no-report", "--json", "--out", out
    return json.loads(repro(system, *SYSTEMS[system], *options, *changes).stdout)


def without_dropout(system, folder):
    """Give the options under which a run draws no random numbers on its device."""
    encoder = shutil.copytree(STORED / "encoder", folder / "steady")
    config = json.loads((encoder / "config.json").read_text())
    config |= {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    (encoder / "config.json").write_text(json.dumps(config))
    return ["--encoder", encoder, "--dropout", 0, *["--input-dropout", 0] * (system == "probing")]


def predictions(repro, model, rows):
    Path("input.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return list(map(json.loads, repro("predict", model, "input.jsonl").stdout.splitlines()))


def assert_same(found, expected):
    """Compare JSON values, with numbers equal within rounding."""
    match expected:
        case dict():
            assert found.keys() == expected.keys()
            assert_same([found[key] for key in expected], list(expected.values()))
        case list():
            for one, other in zip(found, expected, strict=True):
                assert_same(one, other)
        case float():
            assert found == pytest.approx(expected, abs=2e-3)
        case _:
            assert found == expected
