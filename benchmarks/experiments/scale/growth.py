"""How each command's time and memory grow with its input."""

from itertools import pairwise
from typing import Any

from ....common.runs.record import Record
from ....common.runs.report import Block, Table
from ...cells import NOT_RUN
from ...experiment import Experiment, Records, ResultTable
lazy from . import timings


def _timed(dataset: str, seed: int, *, work: str, **settings: Any) -> Record:
    return getattr(timings, work)(dataset, seed, **settings)  # only now: drawing needs no torch


def _growth(work: str, dataset: str, command: str, smallest: int, **settings: Any) -> Experiment:
    name = command.split()[0]
    paper = {"predict": "textgcn", "summarize": "bertsum"}.get(name, name)
    settings |= {"work": work, "command": command, "sizes": [n * smallest for n in (1, 3, 10)]}
    return Experiment(f"{paper}/speed/growth-{name}", _timed, dataset, settings, minutes=2)


_SPLIT = "rows of each split"
_GROWTH = [
    (_SPLIT, _growth("training", "ohsumed", "textgcn --recipe tuned", 200)),
    (_SPLIT, _growth("training", "mr", "bertgcn --recipe tuned", 80)),
    (_SPLIT, _growth("training", "open", "probing --task dependencies", 60)),
    ("corpus rows", _growth("searching", "docred", "snowball", 1000)),
    (_SPLIT, _growth("training", "scitldr", "bertsum --recipe tuned", 25)),
    ("texts, for TextGCN", _growth("predicting", "mr", "predict", 20_000)),
    ("words of one document", _growth("summarising", "scitldr", "summarize", 10_000)),
]
_WHOLE = Experiment("textgcn/speed/command-mr", _timed, "mr", {"work": "whole"}, minutes=1)
_ALL = [*(experiment for _, experiment in _GROWTH), _WHOLE]


def _cells(record: Record, sizes: list[int]) -> list[str]:
    seconds, memory = zip(*record.details["costs"], strict=True)
    slopes = [(t - s) / (n - m) for (m, s), (n, t) in pairwise(zip(sizes, seconds, strict=True))]
    return [
        " / ".join(f"{each:.1f}" for each in seconds),
        " / ".join(f"{1000 * each:.2f}" for each in slopes),
        " / ".join(f"{each:,}" for each in memory),
        f"{seconds[-1] / seconds[0]:.1f}×, {memory[-1] / memory[0]:.1f}×",
    ]


def _draw(records: Records) -> list[Block]:
    rows, whole = [], [NOT_RUN, None]
    for unit, experiment in _GROWTH:
        sizes, cells = experiment.settings["sizes"], [NOT_RUN, None, None, None]
        for record in records.of(experiment)[:1]:
            cells = _cells(record, sizes)
        given = " / ".join(f"{size:,}" for size in sizes) + f" {unit}"
        rows.append([f"`{experiment.settings['command']}`", experiment.dataset, given, *cells])
    for record in records.of(_WHOLE)[:1]:
        whole = [f"{record.seconds[key]:.1f}" for key in ("no_report", "report")]
    header = ["Command", "Data", "Sizes", "Seconds", "Each further one (ms)", "Peak memory (MiB)"]
    return [
        Table(
            [*header, "Time and memory at 10×"],
            rows,
            "Whole processes with empty caches and no report, one run each; the encoder is MiniLM. "
            "Starting takes several seconds, so the cost of each further row, text or word is "
            "given too, from the first size to the second and from the second to the third.",
            range(3, 7),
        ),
        Table(
            ["Command", "With `--no-report` (s)", "With the report (s)"],
            [["`repro textgcn --dataset mr`", *whole]],
            "The whole process: the median of three.",
            [1, 2],
        ),
    ]


TABLES = (ResultTable("scale-growth", "Time and memory against size", _ALL, _draw),)
