"""Tiny runs of each system. Those in `format-1/` must open in every later release."""

import json
from pathlib import Path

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


def train(repro, system, out):
    options = "--device", "cpu", "--no-report", "--json", "--out", out
    return json.loads(repro(system, *SYSTEMS[system], *options).stdout)


def predictions(repro, model, rows):
    Path("input.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return list(map(json.loads, repro("predict", model, "input.jsonl").stdout.splitlines()))
