"""Probing's speed beside its peers, and the cost of whole runs."""

from typing import Any

from ....common.encoder.names import BERT_BASE
from ....common.runs.record import Record
from ....common.runs.report import Block, Table
from ...cells import NOT_RUN
from ...experiment import Experiment, Records, ResultTable
lazy from ....probing import observations, tables
lazy from . import timings


def _all_caps(dataset: str, seed: int, **settings: Any) -> Record:
    return timings.all_caps(dataset, seed, **settings)  # imported only now


def _command(dataset: str, seed: int, **settings: Any) -> Record:
    return timings.command(dataset, seed, **settings)


_CAPS = {
    task: Experiment(
        f"probing/speed/caps-{task}",
        _all_caps,
        f"open-{task}",
        {"encoder": BERT_BASE, "limit": 256, "epochs": 4},
        minutes=1,
    )
    for task in ("dependencies", "relations")
}
_SAMPLE = Experiment("probing/speed/sample", _command, "sample", {"arguments": []}, minutes=1)
_WHOLE = Experiment(
    "probing/speed/all-tasks", _command, "open", {"arguments": ["--encoder", BERT_BASE]}, minutes=20
)


def _draw_caps(records: Records) -> list[Block]:
    rows = []
    for task, experiment in _CAPS.items():
        cells = [NOT_RUN] * 4
        for s in (record.seconds for record in records.of(experiment)[:1]):
            ours = s["our_encoding"] + s["our_steps"]
            cells = [
                f"{s['our_encoding']:.1f}",
                f"{s['our_steps']:.1f}",
                f"{s['cached_steps']:.1f} ({s['cached_steps'] / s['our_steps']:.1f}×)",
                f"{s['authors']:,.0f} ({s['authors'] / ours:.0f}×)",
            ]
        rows.append([task, *cells])
    return [
        Table(
            ["Task", "Our encoding", "Our steps", "Cached, one at a time", "The authors' way"],
            rows,
            "Seconds for all 13 caps of BERT-base, on 256 sentences, with the same batches for "
            "the four epochs of `short`. The cached peer holds its features in "
            "memory, unpadded and in bf16, with fused Adam; it is timed for one epoch of each cap, "
            "and compared with our steps. The authors' way has a run for each cap, and encodes a "
            "padded batch in float32 at each step; it is timed for three steps, and compared with "
            "our encoding and steps together.",
            range(1, 5),
        ),
    ]


def _draw_commands(records: Records) -> list[Block]:
    rows = []
    for experiment in (_SAMPLE, _WHOLE):
        cells = [NOT_RUN] * 3
        for r in records.of(experiment)[:1]:
            cells = [f"{r.seconds['command']:,.0f}", f"{r.seconds['prepare']:,.0f}"]
            cells.append(f"{r.peak_memory_mb:,.0f}")
        arguments = ["--dataset", experiment.dataset, *experiment.settings["arguments"]]
        rows.append([f"`repro probing {' '.join(arguments)}`", *cells])
    blocks: list[Block] = [
        Table(
            ["Command", "Seconds", "Of which preparing", "Peak memory (MB)"],
            rows,
            "From an empty cache of encodings, with the data and the encoder already downloaded.",
            range(1, 4),
        ),
    ]
    for record in records.of(_WHOLE)[:1]:
        found = observations.observe(record.metrics, record.details["repairs"])
        blocks += [record.details["schedule"], tables.published_table(record.metrics)]
        blocks.append(tables.observation_table(found))
    return blocks


TABLES = (
    ResultTable("probing-speed", "Probing: speed", list(_CAPS.values()), _draw_caps),
    ResultTable("probing-command", "Probing: whole runs", [_SAMPLE, _WHOLE], _draw_commands),
)
