"""Summarising, labelling and scoring, timed beside their peers."""

from typing import Any

from ....common.runs.record import Record
from ....common.runs.report import Block, Table
from ...cells import NOT_RUN
from ...experiment import Experiment, Records, ResultTable
from .scores import first
lazy from . import timings


def _timed(dataset: str, seed: int, *, work: str, **settings: Any) -> Record:
    return getattr(timings, work)(dataset, seed, **settings)  # drawing needs no torch


def _experiment(work: str, **settings: Any) -> Experiment:
    name = f"bertsum/speed/{work.replace('_', '-')}"
    return Experiment(name, _timed, "cnndm", {"work": work, **settings}, minutes=0.7)


_RACES = {
    ("The ranker", "bert-extractive-summarizer"): _experiment("ranker", n_documents=60),
    ("BertSumExt on MiniLM", "the authors' way"): _experiment("extractor", n_documents=60),
    ("Oracle labels", "the plain greedy search"): _experiment("oracle", n_documents=2000),
    ("ROUGE", "rouge-score"): _experiment("rouge", n_documents=2000),
}
_LONG = {
    "The ranker": _experiment("long_ranker", words=[25_000, 100_000]),
    "`tuned`, MiniLM": _experiment("long_extractor", words=[25_000, 100_000]),
}


def _draw(records: Records) -> list[Block]:
    races, long = [], []
    for titles, chosen in _RACES.items():
        cells = [NOT_RUN, "", "", ""]
        if record := first(records, chosen):
            ours, peer = (
                chosen.settings["n_documents"] / record.seconds[k] for k in ("ours", "peer")
            )
            same = record.details.get("same")
            agreement = "" if same is None else f"{same:.1%}"
            cells = [f"{ours:,.1f}", f"{peer:,.1f}", f"{ours / peer:.1f}×", agreement]
        races.append([*titles, *cells])
    for title, chosen in _LONG.items():
        cells = [NOT_RUN, "", ""]
        if record := first(records, chosen):
            cells = [
                *(f"{s:.1f}" for s in record.seconds.values()),
                f"{record.peak_memory_mb:,.0f}",
            ]
        long.append([title, *cells])
    return [
        Table(
            ["Work", "Peer", "Ours", "The peer's", "Speed", "Same result"],
            races,
            "CNN/DailyMail's documents a second. The ranker and its peer both split raw text and "
            "use MiniLM. The authors' way is float32, with eager attention and padded batches of "
            "six by length; both read the first 512 tokens, and have the same weights.",
            range(2, 6),
        ),
        Table(
            ["Summariser", "25,000 words (s)", "100,000 words (s)", "Peak memory (MB)"],
            long,
            "One document of raw text, read whole.",
            range(1, 4),
        ),
    ]


TABLES = (
    ResultTable("bertsum-speed", "BertSumExt: speed", [*_RACES.values(), *_LONG.values()], _draw),
)
