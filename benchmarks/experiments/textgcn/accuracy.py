"""Tables 1 and 2, and the accuracy of what goes beyond the paper."""

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean

from ....common.classify.report import BASELINE_NAMES
from ....common.runs.record import Record
from ....common.runs.report import Block, Table
from ....textgcn.config import TextGCNConfig
from ....textgcn.published import ACCURACY, DATASETS
from ...cells import LEGEND, NOT_RUN, accuracies, accuracy, spread
from ...experiment import Claim, Experiment, Records, ResultTable
from ..classification import TITLES
from . import runs

# Table 1: documents, train, test, words, nodes, classes, mean length.
STATISTICS: Mapping[str, tuple[float, ...]] = {
    "20ng": (18_846, 11_314, 7_532, 42_757, 61_603, 20, 221.26),
    "r8": (7_674, 5_485, 2_189, 7_688, 15_362, 8, 65.72),
    "r52": (9_100, 6_532, 2_568, 8_892, 17_992, 52, 69.82),
    "ohsumed": (7_400, 3_357, 4_043, 14_157, 21_557, 23, 135.82),
    "mr": (10_662, 7_108, 3_554, 18_764, 29_426, 2, 20.39),
}
TENSOR_GCN = 87.74, 98.04, 95.05, 70.11, 77.91  # Liu et al. 2020
BY_COST = ("mr", "r8", "r52", "ohsumed", "20ng")
FEW_TEXTS = 300

PAPER = {
    name: Experiment(
        f"textgcn/paper/{name}",
        runs.paper,
        name,
        {"baselines": True},
        3 if name == "20ng" else 10,
        10,
        smoke={"drop_stop_words": False} if name == "mr" else None,
        config=TextGCNConfig,
    )
    for name in BY_COST
}
TUNED = {
    name: Experiment(f"textgcn/tuned/{name}", runs.tuned, name, {}, 1 if name == "20ng" else 3, 10)
    for name in (*BY_COST, "3i4k")
}
PAPER_UNSEEN = {
    name: Experiment(f"textgcn/paper-unseen/{name}", runs.paper, name, {"inductive": True}, 5, 10)
    for name in ("mr", "r8")
}
TUNED_UNSEEN = {
    (name, size): Experiment(
        f"textgcn/tuned-unseen/{name}-{size or 'all'}",
        runs.tuned,
        name,
        {"inductive": True, "n_train": size},
        3 if size else 1,
        10,
    )
    for name in TUNED
    for size in (FEW_TEXTS, 0)
}


def statistics_of(record: Record) -> tuple[float, ...]:
    graph, data = record.details["graph"], record.data
    sizes = graph["documents"], data["train"], data["test"], graph["words"], graph["nodes"]
    return *sizes, data["classes"], round(graph["mean_length"], 2)


def _statistics(records: Records) -> list[Block]:
    corpora, graphs = [], []
    counts = "windows", "document_word_pairs", "word_pairs", "nonzeros"
    for name in DATASETS:
        for record in records.of(PAPER[name])[:1]:
            ours, graph = statistics_of(record), record.details["graph"]
            agrees = "equal" if ours == STATISTICS[name] else f"differs: {STATISTICS[name]}"
            corpora.append([TITLES[name], *(f"{value:,}" for value in ours), agrees])
            graphs.append([TITLES[name], *(f"{graph[key]:,}" for key in counts)])
    if not corpora:
        return [NOT_RUN]
    header = ["Documents", "Train", "Test", "Words", "Nodes", "Classes", "Mean length"]
    edges = ["Windows", "Document-word pairs", "Word pairs", "Non-zeros of A"]
    return [
        Table(["Dataset", *header, "The paper's"], corpora, numeric=range(1, 8)),
        Table(
            ["Dataset", *edges], graphs, "Pairs are counted as in the authors' code.", range(1, 5)
        ),
    ]


def _row(name: str, columns: Sequence[Sequence[float]]) -> list[str | None]:
    mean = f"{fmean(map(fmean, columns)):.2f}" if all(columns) else None
    return [name, *map(spread, columns), mean]


def _accuracy(records: Records) -> list[Block]:
    paper, tuned = ([records.of(group[name]) for name in DATASETS] for group in (PAPER, TUNED))
    rows = [
        _row("TextGCN, `paper`", [accuracies(each) for each in paper]),
        _row("TextGCN + n-grams, `tuned`", [accuracies(each) for each in tuned]),
    ]
    for key in ("tfidf_svm", "tfidf_logistic", "sgc"):
        rows.append(_row(BASELINE_NAMES[key], [accuracies(each, key) for each in paper]))
    n_measured = len(rows)
    for name, published in {**ACCURACY, "TensorGCN": TENSOR_GCN}.items():
        values = [value for value in published if value]
        mean = fmean(values) if len(values) == len(published) else None
        rows.append([f"{name}, cited", *(f"{v:.2f}" if v else None for v in (*published, mean))])

    korean = records.of(TUNED["3i4k"])
    korean_rows = [
        ["TextGCN + n-grams, `tuned`", spread(accuracies(korean))],
        ["Character TF-IDF + linear SVM", spread(accuracies(korean, "tfidf_svm"))],
    ]
    return [
        Table(
            ["Model", *(TITLES[name] for name in DATASETS), "Mean"],
            rows,
            f"{LEGEND} The test texts are in the graph, without their labels. Each seed draws its "
            "own validation split. Cited rows were not rerun; they are from Table 2 of the paper, "
            "except for the later TensorGCN (Liu et al. 2020).",
            numeric=range(1, 7),
            muted=range(n_measured, len(rows)),
        ),
        Table(["Model", TITLES["3i4k"]], korean_rows, "Korean utterances by intention.", [1]),
    ]


def _unseen(records: Records) -> list[Block]:
    paper = [
        [TITLES[name], *(spread(accuracies(records.of(each))) for each in (PAPER[name], unseen))]
        for name, unseen in PAPER_UNSEEN.items()
    ]
    tuned = []
    for (name, size), experiment in TUNED_UNSEEN.items():
        found = records.of(experiment)
        ours, svm = accuracies(found), accuracies(found, "tfidf_svm")
        lead = f"{fmean(ours) - fmean(svm):+.2f}" if found else None
        tuned.append(
            [TITLES[name], f"{size:,}" if size else "all", spread(ours), spread(svm), lead]
        )
    return [
        Table(["Dataset", "`paper`, in the graph", "`paper`, kept out"], paper, LEGEND, [1, 2]),
        Table(
            ["Dataset", "Training texts", "`tuned`, kept out", "TF-IDF + linear SVM", "Lead"],
            tuned,
            "The saved model's accuracy on the whole test split, of which training saw no text. "
            "The SVM reads characters on 3i4K, and words elsewhere.",
            numeric=range(1, 5),
        ),
    ]


_CLAIMS = [
    Claim(f"{model}, {TITLES[name]}", published, PAPER[name], partial(accuracy, baseline=key))
    for model, key in {"TextGCN": None, "TF-IDF + logistic regression": "tfidf_logistic"}.items()
    for name, published in zip(DATASETS, ACCURACY[model], strict=True)
    if published
]

TABLES = (
    ResultTable(
        "textgcn-statistics", "TextGCN, Table 1: the graphs", [*PAPER.values()], _statistics
    ),
    ResultTable(
        "textgcn-accuracy",
        "TextGCN, Table 2: accuracy",
        [*PAPER.values(), *TUNED.values()],
        _accuracy,
        _CLAIMS,
    ),
    ResultTable(
        "textgcn-unseen",
        "TextGCN on texts kept out of the graph",
        [PAPER["mr"], PAPER["r8"], *PAPER_UNSEEN.values(), *TUNED_UNSEEN.values()],
        _unseen,
    ),
)
