"""Chairperson: the paper's figure, and a user's own job."""

from typing import Any

from ....common.runs.record import Record
from ....common.runs.report import Block, Plot, Table, percent
from ....snowball.figures import against_random
from ....snowball.names import BASELINE_NAMES, MEASURES
from ...cells import NOT_RUN
from ...experiment import Experiment, Records, ResultTable
lazy from . import own_job, runs


def _figure_run(dataset: str, seed: int, **settings: Any) -> Record:
    return runs.one_relation(dataset, seed, **settings)  # imported only now: drawing needs no torch


def _own_run(dataset: str, seed: int, **settings: Any) -> Record:
    return own_job.run(dataset, seed, **settings)


_FIGURES = [
    Experiment(
        f"snowball/chairperson/{recipe}",
        _figure_run,
        "fewrel",
        {"recipe": recipe, "corpus": "docred", "relation": "chairperson", "count": 16},
        minutes=25,
    )
    for recipe in ("short", "tuned")
]
_OWN = {
    title: Experiment(
        f"snowball/chairperson/{name}",
        _own_run,
        "fewrel",
        {"corpus": "docred", "sentences": "chairperson-sentences", "old": old},
        minutes=15,
    )
    for title, name, old in [("None", "own", False), ("FewRel's", "own-with-old", True)]
}


def _figures(records: Records) -> list[Block]:
    caption = (
        "`{}`: means over {} draws of five of the sample's sentences. The true queries are "
        "Re-DocRED's, whose facts hold in the document though not always in the sentence. The "
        "random setting draws the corpus's sentences that are labelled chairperson."
    )
    return [
        Plot(against_random(r.details["by_round"]), caption.format(r.recipe, r.data["episodes"]))
        for experiment in _FIGURES
        for r in records.of(experiment)[:1]
    ] or [NOT_RUN]


def _own(records: Records) -> list[Block]:
    rows = []
    for title, experiment in _OWN.items():
        if not (found := records.of(experiment)):
            rows.append([title, NOT_RUN, *[None] * 6])
            continue
        record = found[0]
        doubtful = "{accepted} of {sentences}".format_map(record.details["not_explicit"])
        queries = "{true_queries} of {test}".format_map(record.data)
        systems = {"Snowball, `tuned`": record.metrics}
        systems |= {BASELINE_NAMES[key]: scores for key, scores in record.baselines.items()}
        for name, scores in systems.items():
            figures = [percent(scores[measure], 1) for measure in MEASURES]
            rows.append(
                [title, name, queries, *figures, doubtful if scores is record.metrics else None]
            )
    header = [
        "Old relations",
        "Model",
        "True queries",
        *MEASURES.values(),
        "Not explicit, accepted",
    ]
    caption = (
        "Five examples; the other queries are 50 of each validation relation, so there are no near "
        "misses among them. One run, in percent. The last column counts sentences whose pair has "
        "the relation, though they do not state it; that is model-labelled."
    )
    return [Table(header, rows, caption, range(2, 8))]


TABLES = (
    ResultTable(
        "snowball-random", "Neural Snowball: chairperson, against random", _FIGURES, _figures
    ),
    ResultTable("snowball-own", "Neural Snowball: a user's own job", list(_OWN.values()), _own),
)
