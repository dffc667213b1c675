"""BertGCN's speed beside its peers."""

from typing import Any

from ....common.encoder.names import BERT_BASE, SMALL_ENGLISH
from ....common.runs.record import Record
from ....common.runs.report import Block, Table
from ...cells import NOT_RUN
from ...experiment import Experiment, Records, ResultTable
from ..classification import TITLES
lazy from . import timings


def _joint_epoch(dataset: str, seed: int) -> Record:
    return timings.joint_epoch(dataset, seed)  # imported only now: drawing needs no torch


def _fine_tuning(dataset: str, seed: int, **settings: Any) -> Record:
    return timings.fine_tuning(dataset, seed, **settings)


def _bare_command(dataset: str, seed: int) -> Record:
    return timings.bare_command(dataset, seed)


_COMMAND = Experiment("bertgcn/speed/sample", _bare_command, "sample", minutes=1)
_JOINT = [
    Experiment(f"bertgcn/speed/joint-{name}", _joint_epoch, name, minutes=5)
    for name in ("mr", "ohsumed")
]
_FINE_TUNING = {
    (title, name): Experiment(
        f"bertgcn/speed/finetune-{title.lower()}-{name}",
        _fine_tuning,
        name,
        {"encoder": encoder, "n_texts": n_texts},
        minutes=2,
    )
    for title, encoder, name, n_texts in [
        ("MiniLM", SMALL_ENGLISH, "mr", 640),
        ("MiniLM", SMALL_ENGLISH, "ohsumed", 128),
        ("BERT-base", BERT_BASE, "mr", 192),
    ]
}
_ALL = [*_JOINT, *_FINE_TUNING.values(), _COMMAND]


def _draw(records: Records) -> list[Block]:
    joint, tuning = [], []
    for experiment in _JOINT:
        cells = [NOT_RUN] * 4
        for s in (record.seconds for record in records.of(experiment)[:1]):
            share = s["our_graph"] / (s["ours"] - s["our_refill"])
            ratio = s["authors"] / s["ours"]
            cells = [f"{s['ours']:,.0f}", f"{s['authors']:,.0f}", f"{ratio:.1f}×", f"{share:.1%}"]
        joint.append([TITLES[experiment.dataset], *cells])
    for (title, name), experiment in _FINE_TUNING.items():
        cells = [NOT_RUN] * 3
        for r in (record.details["tokens_a_second"] for record in records.of(experiment)[:1]):
            peers = (f"{r[key]:,.0f} ({r['ours'] / r[key]:.1f}×)" for key in ("tuned", "default"))
            cells = [f"{r['ours']:,.0f}", *peers]
        tuning.append([title, TITLES[name], *cells])
    whole = [f"{r.seconds['command']:.0f} s" for r in records.of(_COMMAND)] or [NOT_RUN]
    return [
        Table(
            ["Dataset", "Ours (s)", "The authors' way (s)", "Speed", "The GCN's share of a step"],
            joint,
            "One joint epoch with MiniLM, with the refill of the bank. The authors' way is "
            "float32, padded to 128 tokens, with the whole graph at each step; its time is the "
            "median of six batches, times the number of batches.",
            range(1, 5),
        ),
        Table(
            ["Encoder", "Dataset", "Ours", "Tuned `Trainer`", "`Trainer` at its defaults"],
            tuning,
            "Fine-tuning, in real tokens a second (and our ratio to it), over a second epoch of a "
            "few hundred raw texts cut to 128 tokens. The tuned `Trainer` has bf16, batches of 32 "
            "grouped by length, fused Adam and eager attention.",
            range(2, 5),
        ),
        f"`repro bertgcn` on the sample, with its report: {whole[0]}.",
    ]


TABLES = (ResultTable("bertgcn-speed", "BertGCN: speed", _ALL, _draw),)
