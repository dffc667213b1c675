"""The shared encoder beside sentence-transformers."""

from typing import Any

from ....common.runs.record import Record
from ....common.runs.report import Block, Table, percent
from ...cells import NOT_RUN
from ...experiment import Experiment, Records, ResultTable
from ..classification import TITLES
lazy from . import timings


def _timed(dataset: str, seed: int, **settings: Any) -> Record:
    return timings.inference(dataset, seed, **settings)  # only now: drawing needs no torch


_EXPERIMENTS = [
    Experiment(f"scale/speed/inference-{name}", _timed, name, {"n_texts": n_texts}, minutes=2)
    for name, n_texts in [("mr", 4000), ("r8", 1200)]
]
_WAYS = {"ours": "ours", "default": "sentence-transformers", "bf16": "the same, in bf16"}


def _draw(records: Records) -> list[Block]:
    rows = []
    for experiment in _EXPERIMENTS:
        title, found = TITLES[experiment.dataset], records.of(experiment)[:1]
        rows += [[title, NOT_RUN, None, None, None]] * (not found)
        rows += [
            [
                title,
                way,
                f"{experiment.settings['n_texts'] / record.seconds[key]:,.0f}",
                f"{record.seconds[key] / record.seconds['ours']:.1f}×",
                percent(record.details["accuracy"][key]),
            ]
            for record in found
            for key, way in _WAYS.items()
            if key in record.seconds
        ]
    caption = (
        "MiniLM's mean vectors of training texts, up to 256 tokens, tokenising included. Accuracy "
        "is that of a logistic regression on them, in five folds. Ours is in bf16 where the "
        "processor has it, and only there is the peer timed in bf16 too."
    )
    header = ["Dataset", "Way", "Texts a second", "Ours against it", "Accuracy"]
    return [
        Table(header, rows, caption, range(2, 5)),
    ]


TABLES = (ResultTable("scale-inference", "Encoding on a processor", _EXPERIMENTS, _draw),)
