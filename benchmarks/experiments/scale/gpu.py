"""The papers' speed experiments again, on a GPU and with BERT-base."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from ....common.encoder.names import BERT_BASE
from ....common.runs.record import Record
from ....common.runs.report import Block, Table
from ...cells import NOT_RUN
from ...experiment import Experiment, Records, ResultTable

type Times = Callable[[Record], tuple[float, float]]  # ours and the peer's


def _timed(dataset: str, seed: int, *, work: str, **settings: Any) -> Record:
    paper, function = work.split(".")
    timings = import_module(f"..{paper}.timings", __package__)  # only now: drawing needs no torch
    return getattr(timings, function)(dataset, seed, device="cuda", **settings)


def _experiment(work: str, dataset: str, **settings: Any) -> Experiment:
    name = work.replace(".", "/speed/gpu-").replace("_", "-")
    return Experiment(name, _timed, dataset, {"work": work, **settings}, seeds=0, paper_seeds=1)


def _against(peer: str, *ours: str, scale: int = 1) -> Times:
    return lambda r: (scale * sum(r.seconds[key] for key in ours), scale * r.seconds[peer])


def _per_million_tokens(peer: str) -> Times:
    return lambda r: (1e6 / (rates := r.details["tokens_a_second"])["ours"], 1e6 / rates[peer])


_EPOCH = _experiment("textgcn.epoch", "r8")
_JOINT = _experiment("bertgcn.joint_epoch", "mr", encoder=BERT_BASE)
_TUNING = _experiment("bertgcn.fine_tuning", "mr", encoder=BERT_BASE, n_texts=1280)
_CAPS = _experiment("probing.all_caps", "open-relations", encoder=BERT_BASE, limit=512, epochs=4)
_PICKS = _experiment("bertsum.extractor", "cnndm", encoder=BERT_BASE, n_documents=240)
_AUTHORS, _TOKENS = "the authors' way", "Fine-tuning on a million tokens of MR (s)"
_ROWS: list[tuple[str, str, Experiment, Times]] = [
    *(
        ("A TextGCN epoch on R8 (ms)", peer, _EPOCH, _against(peer, "ours", scale=1000))
        for peer in ("torch CSR", "PyTorch Geometric")
    ),
    ("A joint epoch of BertGCN on MR (s)", _AUTHORS, _JOINT, _against("authors", "ours")),
    (_TOKENS, "`Trainer` at its defaults", _TUNING, _per_million_tokens("default")),
    (_TOKENS, "a tuned `Trainer`", _TUNING, _per_million_tokens("tuned")),
    ("Probing all caps (s)", _AUTHORS, _CAPS, _against("authors", "our_encoding", "our_steps")),
    ("Its steps alone (s)", "cached, one at a time", _CAPS, _against("cached_steps", "our_steps")),
    ("BertSumExt on 240 articles (s)", _AUTHORS, _PICKS, _against("peer", "ours")),
]
_ALL = [_EPOCH, _JOINT, _TUNING, _CAPS, _PICKS]


def _draw(records: Records) -> list[Block]:
    rows = []
    for work, peer, experiment, times in _ROWS:
        cells = [NOT_RUN, None, None]
        for ours, theirs in map(times, records.of(experiment)[:1]):
            cells = [f"{ours:,.1f}", f"{theirs:,.1f}", f"{theirs / ours:.1f}×"]
        rows.append([work, peer, *cells])
    caption = (
        "The encoder is BERT-base, whose weights' values do not change the times. Each paper's "
        "speed table describes its peers; here the tuned `Trainer` has fused attention. "
        "Snowball's rounds always run on the processor."
    )
    return [
        Table(["Work", "Peer", "Ours", "The peer's", "Speed"], rows, caption, range(2, 5)),
    ]


TABLES = (ResultTable("scale-gpu", "Speed on a GPU", _ALL, _draw),)
