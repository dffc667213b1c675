"""The main table, the gain against document length, and the `tuned` recipe."""

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean

from ....bertgcn.config import ENCODER_ALONE
from ....bertgcn.published import ACCURACY, DATASETS
from ....common.encoder.names import BERT_BASE, ROBERTA_BASE
from ....common.runs.record import Record
from ....common.runs.report import Block, Table
from ...cells import LEGEND, NOT_RUN, accuracies, accuracy, spread
from ...experiment import Claim, Experiment, Records, ResultTable
from ..classification import TITLES
from ..textgcn.accuracy import FEW_TEXTS, STATISTICS
from ..textgcn.accuracy import TUNED as TUNED_TEXTGCN
from .runs import experiment, unseen

type Row = Mapping[str, Experiment]  # by dataset


def _row(recipe: str, variant: str, datasets: Sequence[str] = DATASETS, **settings: object) -> Row:
    return {name: experiment(recipe, variant, name, **settings) for name in reversed(datasets)}


MAIN: Mapping[str, Row] = {
    "MiniLM GCN, `short`": _row("short", "minilm-gcn"),
    "MiniLM GAT, `short`": _row("short", "minilm-gat", ["ohsumed", "mr"], gnn="gat"),
    "MiniLM learned edges, `short`": _row(
        "short", "minilm-learned", ["ohsumed", "mr"], gnn="learned"
    ),
    "BertGCN, `short`": _row("short", "bert-gcn", ["mr"], encoder=BERT_BASE),
    "BertGCN, `paper`": _row("paper", "bert-gcn"),
    "RoBERTaGCN, `paper`": _row("paper", "roberta-gcn", encoder=ROBERTA_BASE),
    "BertGAT, `paper`": _row("paper", "bert-gat", gnn="gat"),
    "RoBERTaGAT, `paper`": _row("paper", "roberta-gat", encoder=ROBERTA_BASE, gnn="gat"),
}
_WITH_GCN = {name: row for name, row in MAIN.items() if "GCN" in name}
_TUNED = _row("tuned", "minilm")
_UNSEEN = {
    name: Experiment(
        f"bertgcn/unseen/{name}",
        unseen,
        name,
        {"n_train": FEW_TEXTS, "n_test": 1000},
        paper_seeds=10,
        minutes=1.5,
    )
    for name in ("mr", "r8", "ohsumed", "3i4k")
}
_COLUMNS = [TITLES[name] for name in DATASETS]
_NUMERIC = range(1, 6)


def _cells(records: Records, row: Row, baseline: str | None = None) -> list[str | None]:
    return [
        spread(accuracies(records.of(row[d]), baseline)) if d in row else None for d in DATASETS
    ]


def _main(records: Records) -> list[Block]:
    rows = []
    for name, row in MAIN.items():
        rows.append([name, *_cells(records, row)])
        if name in _WITH_GCN:
            rows.append(["  its encoder alone", *_cells(records, row, "encoder")])
    cited = [[f"{name}, cited", *map("{:.1f}".format, each)] for name, each in ACCURACY.items()]
    caption = (
        f"{LEGEND} `short` is the paper's method on a much shorter schedule, so it is not the "
        "paper's experiment, least of all with MiniLM. The encoder alone is the first stage."
    )
    muted = range(len(rows), len(rows) + len(cited))
    table = Table(["Model", *_COLUMNS], rows + cited, caption, _NUMERIC, muted=muted)
    return [table, *_without_graph(records)]


def _without_graph(records: Records) -> list[Block]:
    """A cell that owes nothing to the graph must not pass for the paper's result."""
    cells = []
    for name, row in MAIN.items():
        for dataset, each in row.items():
            found = records.of(each)
            if n := sum(ENCODER_ALONE in record.notes for record in found):
                cells.append(f"{name} on {TITLES[dataset]} ({n} of {len(found)} runs)")
    lead = "Here no epoch with the graph won on validation, so the figure is the encoder's alone"
    return [f"{lead}: {'; '.join(cells)}."] if cells else []


def _gain(found: Sequence[Record]) -> str:
    if not found:
        return NOT_RUN
    return f"{fmean(accuracies(found)) - fmean(accuracies(found, 'encoder')):+.2f} ({len(found)})"


def _length(records: Records) -> list[Block]:
    rows: list[list[object]] = [["Mean length", *(STATISTICS[name][-1] for name in DATASETS)]]
    for name, row in _WITH_GCN.items():
        rows.append([name, *(_gain(records.of(row[d])) if d in row else None for d in DATASETS)])
    for joint, alone in [("BertGCN", "BERT"), ("RoBERTaGCN", "RoBERTa")]:
        pairs = zip(ACCURACY[joint], ACCURACY[alone], strict=True)
        rows.append([f"{joint}, cited", *(f"{one - other:+.1f}" for one, other in pairs)])
    caption = (
        "Points of accuracy over the first stage (number of runs). The joint model has also "
        "trained for longer, so not all of the gain is the graph's."
    )
    return [Table(["", *_COLUMNS], rows, caption, _NUMERIC)]


def _tuned_table(records: Records) -> list[Block]:
    tests = [
        ["BertGCN + n-grams, `tuned`", *_cells(records, _TUNED)],
        ["Its encoder alone", *_cells(records, _TUNED, "encoder")],
        ["The same model without the graph", *_cells(records, _TUNED, "without_graph")],
        ["TextGCN + n-grams, `tuned`", *_cells(records, TUNED_TEXTGCN)],
        ["TF-IDF + linear SVM", *_cells(records, _TUNED, "tfidf_svm")],
    ]
    caption = (
        f"{LEGEND} The encoder is MiniLM, and alone it has had the same epochs. The model without "
        "the graph mixes the same head and n-gram models, weighted anew on validation."
    )
    return [Table(["Model", *_COLUMNS], tests, caption, _NUMERIC)]


def _unseen_table(records: Records) -> list[Block]:
    rows = []
    for name, each in _UNSEEN.items():
        ours, svm = (accuracies(records.of(each), key) for key in (None, "tfidf_svm"))
        lead = f"{fmean(ours) - fmean(svm):+.2f}" if ours else None
        rows.append([TITLES[name], spread(ours), spread(svm), lead])
    caption = (
        f"{LEGEND} No option is set. Each run has {FEW_TEXTS} training texts, and its saved model "
        "is scored on 1,000 test texts that training never saw. 3i4K is Korean."
    )
    return [Table(["Dataset", "`tuned`", "TF-IDF + linear SVM", "Lead"], rows, caption, [1, 2, 3])]


def _experiments(*rows: Row) -> list[Experiment]:
    return [each for row in rows for each in row.values()]


def _claims() -> list[Claim]:
    cited = {
        model: (f"{model}, `paper`", None) for model in ACCURACY if f"{model}, `paper`" in MAIN
    }
    cited |= {
        "BERT": ("BertGCN, `paper`", "encoder"),
        "RoBERTa": ("RoBERTaGCN, `paper`", "encoder"),
    }
    claims = [
        Claim(f"{model}, {TITLES[name]}", figure, MAIN[row][name], partial(accuracy, baseline=key))
        for model, (row, key) in cited.items()
        for name, figure in zip(DATASETS, ACCURACY[model], strict=True)
    ]
    on_mr, figure = MAIN["BertGCN, `short`"]["mr"], ACCURACY["BertGCN"][DATASETS.index("mr")]
    caveat = "a much shorter schedule, which may keep the encoder alone"
    return [Claim("BertGCN, MR, `short`", figure, on_mr, accuracy, caveat), *claims]


TABLES = (
    ResultTable(
        "bertgcn-accuracy",
        "BertGCN: the main table",
        _experiments(*MAIN.values()),
        _main,
        _claims(),
    ),
    ResultTable(
        "bertgcn-length",
        "BertGCN: gain against document length",
        _experiments(*_WITH_GCN.values()),
        _length,
    ),
    ResultTable(
        "bertgcn-tuned",
        "BertGCN: the tuned recipe",
        _experiments(_TUNED, {name: TUNED_TEXTGCN[name] for name in DATASETS}),
        _tuned_table,
    ),
    ResultTable("bertgcn-unseen", "BertGCN on new texts", _experiments(_UNSEEN), _unseen_table),
)
