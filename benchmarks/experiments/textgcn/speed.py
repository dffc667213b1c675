"""TextGCN's speed beside its peers, and its memory."""

from functools import partial
from statistics import median

from ....common.runs.record import Record
from ....common.runs.report import Block, Table
from ...cells import NOT_RUN
from ...experiment import Experiment, Records, ResultTable
from ..classification import TITLES
from .accuracy import PAPER, TUNED
lazy from . import timings


def _time(kind: str, dataset: str, seed: int) -> Record:
    return getattr(timings, kind)(dataset, seed)  # imported only now: drawing needs no torch


_EXPERIMENTS = {
    (kind, name): Experiment(f"textgcn/speed/{kind}-{name}", partial(_time, kind), name, minutes=3)
    for kind in ("epoch", "whole_run", "prediction")
    for name in ("mr", "r8")
}


def _found(records: Records, kind: str) -> list[Record]:
    experiments = [each for (own, _), each in _EXPERIMENTS.items() if own == kind]
    return [record for each in experiments for record in records.of(each)[:1]]


def _epoch(found: list[Record]) -> Block:
    peers, rows = ["torch CSR", "PyTorch Geometric", "DGL"], []
    for record in found:
        ratio = min(record.seconds[peer] for peer in peers) / record.seconds["ours"]
        times = (f"{1000 * record.seconds[name]:,.0f}" for name in ["ours", *peers])
        rows.append([TITLES[record.dataset], *times, f"{ratio:.1f}×"])
    caption = (
        "Milliseconds for one epoch with validation: the median of 10, after two to warm up. All "
        "peers use fused Adam and skip the identity matrix; torch CSR reuses Â going backward."
    )
    return Table(["Dataset", "Ours", *peers, "Against the fastest"], rows, caption, range(1, 6))


def _whole_run(found: list[Record]) -> Block:
    rows = [
        [
            TITLES[record.dataset],
            title,
            f"{record.details['graph_seconds'][name]:.1f}",
            f"{record.seconds[name]:.1f}",
            record.details["epochs_run"][name],
            f"{100 * record.details['accuracy'][name]:.2f}",
            f"{record.seconds['ports'] / record.seconds[name]:.1f}×",
        ]
        for record in found
        for name, title in {"ours": "ours", "ports": "the ports' way"}.items()
    ]
    header = ["Dataset", "Way", "Graph (s)", "In all (s)", "Epochs", "Accuracy", "Speed"]
    caption = (
        "From raw texts to a trained model, one run each, imports aside. The ports' way counts "
        "word pairs in dictionaries and multiplies in COO format."
    )
    return Table(header, rows, caption, range(2, 7))


def _prediction(found: list[Record]) -> Block:
    rows = [
        [
            TITLES[each.dataset],
            *(f"{each.details['texts'] / s:,.0f}" for s in each.seconds.values()),
        ]
        for each in found
    ]
    caption = "New texts predicted in a second, from Python, on one thread."
    return Table(["Dataset", "`paper`", "`tuned`"], rows, caption, [1, 2])


def _cost(records: Records) -> Block:
    rows = []
    for recipe, group in {"paper": PAPER, "tuned": TUNED}.items():
        for name, experiment in group.items():
            if found := records.of(experiment):
                seconds = median(each.seconds["prepare"] + each.seconds["fit"] for each in found)
                memory = f"{max(each.peak_memory_mb for each in found):,.0f}"
                threads = found[0].environment["threads"]
                rows.append([f"`{recipe}`", TITLES[name], f"{seconds:.0f}", threads, memory])
    header = ["Recipe", "Dataset", "Seconds", "Threads", "Peak memory (MiB)"]
    caption = (
        "The accuracy table's runs: the median time of graph building and training, and the most "
        "memory that the process held, baselines included. These runs may share the machine."
    )
    return Table(header, rows, caption, range(2, 5)) if rows else NOT_RUN


def _draw(records: Records) -> list[Block]:
    blocks: list[Block] = []
    for kind, table in {
        "epoch": _epoch,
        "whole_run": _whole_run,
        "prediction": _prediction,
    }.items():
        found = _found(records, kind)
        blocks.append(table(found) if found else f"{kind}: {NOT_RUN}")
    return [*blocks, _cost(records)]


TABLES = (
    ResultTable("textgcn-speed", "TextGCN: speed and memory", [*_EXPERIMENTS.values()], _draw),
)
