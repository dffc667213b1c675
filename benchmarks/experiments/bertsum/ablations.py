"""The papers' ablations: with the `short` recipe for one epoch on SciTLDR, and as published."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from ....bertsum import scoreboard
from ....bertsum.figures import positions_figure
from ....bertsum.published import ABLATIONS
from ....common.encoder.names import BERT_LARGE
from ....common.runs.report import Block, Plot
from ...cells import NOT_RUN
from ...experiment import Claim, Experiment, Records, ResultTable
from .scores import TUNED, bounds, experiment, first, rouge1, row, table_of


def _short(variant: str, minutes: float = 3, **settings: Any) -> Experiment:
    return experiment("short", variant, "scitldr", minutes, epochs=1, most_pairs=1000, **settings)


_BASE = _short("transformer")
_UNPRETRAINED = _short("unpretrained", pretrained=False, head="linear")
_TWO_SENTENCES = _short("two-sentences", sentences=2)  # one sentence has nothing to block
_RERANKED = _short("matchsum", 6, rerank=True)
_COMPARISONS: Mapping[str, tuple[str, Mapping[str, Experiment]]] = {
    "heads": (
        "heads",
        {
            "Transformer head": _BASE,
            "Linear head": _short("linear", head="linear"),
            "LSTM head": _short("lstm", head="lstm"),
            "Linear head, no pretraining": _UNPRETRAINED,
        },
    ),
    "segments": (
        "interval segments",
        {"With segments": _BASE, "Without": _short("no-segments", segments=False)},
    ),
    "layers": (
        "layers of the transformer head",
        {"1 layer": _short("1-layer", layers=1), "2 layers": _BASE}
        | {"3 layers": _short("3-layers", layers=3)},
    ),
}


def _draw_comparison(variants: Mapping[str, Experiment], records: Records) -> list[Block]:
    (dataset,) = {chosen.dataset for chosen in variants.values()}
    found = {title: first(records, chosen) for title, chosen in variants.items()}
    shown = next(filter(None, found.values()), None)
    rows = [row(title, record) for title, record in found.items()]
    return [table_of(rows + bounds(shown), dataset, shown)]


def _draw_variants(chosen: Experiment, keys: tuple[str, ...], records: Records) -> list[Block]:
    """Draw what one run's record holds."""
    record = first(records, chosen)
    if record is None:
        return [table_of([row("BertSumExt", None)], "scitldr", None)]
    rows = [row(scoreboard.system_name(record, key), record, key) for key in keys]
    return [table_of(rows + bounds(record), "scitldr", record)]


_POSITIONS = {"BertSumExt": _BASE, "No pretraining": _UNPRETRAINED, "tuned": TUNED}


def _draw_positions(records: Records) -> list[Block]:
    shares, missing = {}, []
    for title, chosen in _POSITIONS.items():
        if record := first(records, chosen):
            positions = record.details["positions"]
            shares |= {"Oracle": positions["oracle"], title: positions["model"]}
        else:
            missing.append(f"{title}: {NOT_RUN}.")
    caption = "Where in SciTLDR's test abstracts the chosen sentence lies."
    return [*([Plot(positions_figure(shares), caption)] if shares else []), *missing]


_PUBLISHED = {
    title: experiment("paper", name, "cnndm", 300, **settings)
    for title, name, settings in [
        ("Linear head", "linear", {"head": "linear"}),
        ("Linear head, no segments", "linear-no-segments", {"head": "linear", "segments": False}),
        ("Linear head, no blocking", "linear-no-blocking", {"head": "linear", "blocking": 0}),
        ("LSTM head", "lstm", {"head": "lstm"}),
        ("No segments", "no-segments", {"segments": False}),
        ("No pretraining", "unpretrained", {"pretrained": False}),
        ("BERT-large", "bert-large", {"encoder": BERT_LARGE}),
    ]
}
_CAVEATS = {"No pretraining": "ours has BERT-base's shape"}

TABLES = (
    *(
        ResultTable(
            f"bertsum-{name}",
            f"BertSumExt: {title}",
            list(variants.values()),
            partial(_draw_comparison, variants),
        )
        for name, (title, variants) in _COMPARISONS.items()
    ),
    ResultTable(
        "bertsum-blocking",
        "BertSumExt: blocking, in summaries of two sentences",
        [_TWO_SENTENCES],
        partial(_draw_variants, _TWO_SENTENCES, scoreboard.BLOCKING),
    ),
    ResultTable(
        "bertsum-positions",
        "BertSumExt: position of the picks",
        list(_POSITIONS.values()),
        _draw_positions,
    ),
    ResultTable(
        "bertsum-rerank",
        "MatchSum: the gain from reranking",
        [_RERANKED],
        partial(_draw_variants, _RERANKED, ("extractor", "model", "match_oracle")),
    ),
    ResultTable(
        "bertsum-published-ablations",
        "BertSumExt: the published ablations",
        list(_PUBLISHED.values()),
        partial(_draw_comparison, _PUBLISHED),
        [
            Claim(f"{title}, ROUGE-1", ABLATIONS[title][0], each, rouge1(), _CAVEATS.get(title, ""))
            for title, each in _PUBLISHED.items()
        ],
    ),
)
