"""The main tables: LEAD and the oracle, trained models, and the ranker beside its peers."""

from collections.abc import Callable, Sequence
from typing import Any

from ....bertsum import scoreboard
from ....bertsum.config import BertSumConfig
from ....bertsum.datasets import BENCHMARKS
from ....bertsum.published import ORACLE_ROUGE_1, SCORES
from ....common.encoder.names import BERT_BASE, ROBERTA_BASE
from ....common.runs.record import Record
from ....common.runs.report import Block, Table
from ...cells import NOT_RUN
from ...experiment import Claim, Experiment, Records, ResultTable
from . import runs

TITLES = {"scitldr": "SciTLDR", "cnndm": "CNN/DailyMail", "xsum": "XSum"}
HEADER = ("System", *scoreboard.MEASURES.values(), "ROUGE-1 above LEAD")
LEGEND = "F1 in percent, with 95% bootstrap intervals over the test documents."
DEVELOPMENT = 1000  # CNN/DailyMail's test articles that were tuned on, and are never scored
_PEERS = {
    "clustering": "bert-extractive-summarizer",
    "clustering_free": "bert-extractive-summarizer, first sentence not forced",
    "lexrank": "sumy's LexRank",
}


def experiment(
    recipe: str, variant: str, dataset: str, minutes: float, **settings: Any
) -> Experiment:
    """The `paper` recipe needs a GPU, so it belongs to the `paper` tier alone."""
    is_main = (recipe, variant, dataset) == ("tuned", "minilm", "scitldr")
    return Experiment(
        f"bertsum/{recipe}/{variant}-{dataset}",
        runs.trained,
        dataset,
        {"recipe": recipe, "sentences": BENCHMARKS[dataset].sentences, **settings},
        seeds=int(recipe != "paper"),
        paper_seeds=1,
        smoke={"rerank": True} if is_main else None,
        config=BertSumConfig if is_main else None,
        minutes=minutes,
    )


def row(title: str, record: Record | None, key: str = "model") -> list[str]:
    if record is None:
        return [title, NOT_RUN, "", "", ""]
    return [
        title,
        *scoreboard.cells(record, key),
        "" if key == "lead" else scoreboard.gain(record, key),
    ]


def bounds(record: Record | None) -> list[list[str]]:
    """Give the rows of LEAD and the oracle, on the record's own test documents."""
    keys = ("lead", "oracle") if record else ()
    return [row(scoreboard.system_name(record, key), record, key) for key in keys if record]


def first(records: Records, chosen: Experiment) -> Record | None:
    return next(iter(records.of(chosen)), None)


def table_of(rows: Sequence[Sequence[str]], dataset: str, record: Record | None) -> Table:
    size = f", {record.data['test']:,} test documents" if record else ""
    best = ", against the best reference" * (dataset == "scitldr")
    return Table(HEADER, rows, f"{TITLES[dataset]}{size}{best}. {LEGEND}", range(1, 5))


def rouge1(key: str | None = None) -> Callable[[Record], float]:
    return lambda record: 100 * (record.baselines[key] if key else record.metrics)["rouge1"]


def _claim(
    dataset: str, system: str, chosen: Experiment, key: str | None = None, caveat: str = ""
) -> Claim:
    (cited,) = (scores[0] for name, scores in SCORES[dataset].items() if name.startswith(system))
    return Claim(f"{TITLES[dataset]}, {system}, ROUGE-1", cited, chosen, rouge1(key), caveat)


_BASELINES = {
    name: Experiment(
        f"bertsum/baselines/{name}",
        runs.baselines,
        name,
        {"sentences": own.sentences},
        seeds=int(name != "xsum"),  # only the `paper` tier has a model for XSum
        paper_seeds=1,
        minutes=1,
    )
    for name, own in BENCHMARKS.items()
}


def _draw_baselines(records: Records) -> list[Block]:
    blocks: list[Block] = []
    described = []
    for name, chosen in _BASELINES.items():
        record = first(records, chosen)
        blocks.append(table_of(bounds(record) or [row("LEAD and the oracle", None)], name, record))
        if record:
            *lengths, novel = record.details["test_statistics"].values()
            described.append([TITLES[name], *(f"{n:.1f}" for n in lengths), f"{novel:.1%}"])
    header = "Dataset", "Sentences", "Words", "Summary sentences", "Summary words", "Novel bigrams"
    return [*blocks, Table(header, described, "Means over the test documents.", range(1, 6))]


_WHOLE = {"cnndm": "the published oracle loses its picks past 512 tokens"}
_BASELINE_CLAIMS = [
    _claim("cnndm", "LEAD-3", _BASELINES["cnndm"], "lead"),
    _claim("xsum", "LEAD-1", _BASELINES["xsum"], "lead"),
    *(
        Claim(
            f"{TITLES[name]}, oracle, ROUGE-1",
            cited,
            _BASELINES[name],
            rouge1("oracle"),
            _WHOLE.get(name, ""),
        )
        for name, cited in ORACLE_ROUGE_1.items()
    ),
]

_CUES = "`tuned`, the cue model alone"
TUNED = experiment("tuned", "minilm", "scitldr", 3)
_TUNED_BERT = experiment("tuned", "bert", "scitldr", 15, encoder=BERT_BASE)
_PAPER = experiment("paper", "bert", "cnndm", 300)
_MATCHSUM = experiment("paper", "matchsum", "cnndm", 3000, encoder=ROBERTA_BASE, rerank=True)
_XSUM = experiment("paper", "matchsum", "xsum", 2000, rerank=True, candidate_sizes="1,2")
_TRAINED = {
    "scitldr": {
        _CUES: experiment("tuned", "cues", "scitldr", 0.3, extractor_epochs=0),
        "`tuned`, MiniLM": TUNED,
        "`tuned`, BERT-base": _TUNED_BERT,
    },
    "cnndm": {
        _CUES: experiment("tuned", "cues", "cnndm", 2, development=DEVELOPMENT, extractor_epochs=0),
        "`tuned`, MiniLM": experiment(
            "tuned", "minilm", "cnndm", 25, development=DEVELOPMENT, most_pairs=4000
        ),
        "`paper`, BERT-base": _PAPER,
        "`paper` with MatchSum, RoBERTa-base": _MATCHSUM,
    },
    "xsum": {"`paper` with MatchSum, BERT-base": _XSUM},
}
_TRAINED_CLAIMS = [
    _claim("scitldr", "BertSumExt", _TUNED_BERT, caveat="ours is the `tuned` recipe"),
    _claim("cnndm", "BertSumExt", _PAPER),
    _claim("cnndm", "MatchSum", _MATCHSUM),
    _claim("xsum", "MatchSum", _XSUM),
]


def _draw_trained(records: Records) -> list[Block]:
    blocks: list[Block] = []
    for name, variants in _TRAINED.items():
        found = {title: first(records, chosen) for title, chosen in variants.items()}
        shown = next(filter(None, found.values()), None)
        rows = [row(title, record) for title, record in found.items()] + bounds(shown)
        rows += [[*cited, ""] for cited in scoreboard.cited_rows(SCORES[name])]
        blocks.append(table_of(rows, name, shown))
    return [
        *blocks,
        f"On CNN/DailyMail, `tuned` validates on {DEVELOPMENT:,} test articles and is scored on "
        "the rest. Each gain is over LEAD on the model's own test documents.",
    ]


def _ranker(name: str, dataset: str, minutes: float, **settings: Any) -> Experiment:
    settings = {"sentences": BENCHMARKS[dataset].sentences, **settings}
    return Experiment(f"bertsum/ranker/{name}", runs.untrained, dataset, settings, minutes=minutes)


_RANKERS = (
    _ranker("peers-scitldr", "scitldr", 1, peers=True),
    _ranker("peers-cnndm", "cnndm", 2, peers=True, development=DEVELOPMENT, n_test=150),
    _ranker("cnndm", "cnndm", 3, development=DEVELOPMENT, n_test=1000),
)


def _draw_rankers(records: Records) -> list[Block]:
    blocks: list[Block] = []
    for chosen in _RANKERS:
        record = first(records, chosen)
        rows = [row("The ranker", record)]
        if chosen.settings.get("peers"):
            rows += [row(title, record, key) for key, title in _PEERS.items()]
        blocks.append(table_of(rows + bounds(record), chosen.dataset, record))
    return [
        *blocks,
        "All choose among the same sentences; the ranker and bert-extractive-summarizer use "
        "MiniLM. CNN/DailyMail's documents are a fixed draw from those that were not tuned on.",
    ]


TABLES = (
    ResultTable(
        "bertsum-baselines",
        "BertSumExt: LEAD and the oracle",
        list(_BASELINES.values()),
        _draw_baselines,
        _BASELINE_CLAIMS,
    ),
    ResultTable(
        "bertsum-rouge",
        "BertSumExt: trained models",
        [chosen for variants in _TRAINED.values() for chosen in variants.values()],
        _draw_trained,
        _TRAINED_CLAIMS,
    ),
    ResultTable("bertsum-ranker", "Summaries with no training", _RANKERS, _draw_rankers),
)
