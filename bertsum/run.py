"""A summariser's whole run: fit, evaluate, record, save and report."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np

from ..common.files import write_json_lines
from ..common.runs.options import RunOptions
from ..common.runs.record import SAMPLE_NOTE, Record, Stopwatch
from ..common.training.checkpoints import Checkpoints
from ..common.training.progress import note
from .corpus import Corpus, Example
from .estimator import BertSum
from .evaluation import Picks, compare, statistics
from .judge import BLOCKINGS, Judge
from .matchsum import candidates_of
from .published import Row
from .selection import Summary
from .summarizer import Summarizer, shortlisted
lazy from .report import write_summary_report


@dataclass(frozen=True)
class Evaluation:
    """`judges` and `scored` are of the test rows that have both a text and a summary."""

    record: Record
    summaries: Sequence[Summary]  # of every test row
    judges: Sequence[Judge]
    scored: Sequence[Summary]


def run_bertsum(
    model: BertSum,
    corpus: Corpus,
    options: RunOptions,
    published: Mapping[str, Row],
    watch: Stopwatch,
) -> tuple[Record, Path]:
    """Give the record, and the folder that holds it with the model, predictions and report."""
    content = {split: _digest(examples) for split, examples in corpus.splits.items()}
    with options.folder(model, corpus.name, content, corpus.inputs) as run:
        result = evaluate(model, corpus, Checkpoints(run.checkpoints), watch)
        record = result.record
        with watch.stage("save"):
            model.save(run.staging / "model")
            _write_predictions(run.staging / "predictions.jsonl", model, corpus, result.summaries)
        shown = record, published, result.judges, result.scored
        options.finish(run, record, watch, lambda page: write_summary_report(page, *shown))
    return record, run.path


def evaluate(
    model: BertSum, corpus: Corpus, checkpoints: Checkpoints, watch: Stopwatch
) -> Evaluation:
    """Fit, summarise the test documents, and only then look at their references."""
    train, validation, test = (corpus.splits[split] for split in ("train", "validation", "test"))
    model.fit(*_columns(train), validation=_columns(validation), checkpoints=checkpoints)
    config, summarizer, report = model.config_, model.summarizer_, dict(model.summary_)
    watch.include(report.pop("seconds"))
    with watch.stage("evaluate"):
        summaries = model.summarize([each.document for each in test], truncate=config.truncate)
        rows = [row for row, each in enumerate(test) if each.document and each.references]
        judges, scored = [Judge(test[row]) for row in rows], [summaries[row] for row in rows]
        systems = {
            "model": [each.picks for each in scored],
            **_variants(summarizer, judges, scored),
        }
        comparison = compare(judges, systems, summarizer.length)
        baselines = comparison.means()
        details = comparison.details(config.seed)
        details["test_statistics"] = statistics([judge.pair for judge in judges])
    notes = []
    if len(rows) < len(test):
        notes.append(
            f"Test rows left unscored, with no text or summary: {len(test) - len(rows):,}."
        )
    if n_unreadable := sum(summary.unreadable for summary in summaries):
        notes.append(f"Test texts in a language that the encoder cannot read: {n_unreadable:,}.")
    if any(len(judge.pair.references) > 1 for judge in judges):
        notes.append("Each summary is scored against the reference with the best ROUGE-1.")
    for text in notes:
        note(text)
    if corpus.kind == "sample":
        notes.append(SAMPLE_NOTE)
    record = model.record(
        corpus.name,
        watch,
        model=model.name,
        data=report.pop("data") | {"test": len(rows)},
        metrics=baselines.pop("model"),
        baselines=baselines,
        epochs=report.pop("epochs"),
        notes=[*corpus.notes, *report.pop("notes"), *notes],
        details=report | details,
    )
    return Evaluation(record, summaries, judges, scored)


def _variants(
    model: Summarizer, judges: Sequence[Judge], summaries: Sequence[Summary]
) -> dict[str, Picks]:
    """Give what the same sentence scores yield with other blocking, and without MatchSum."""
    cases = [(judge, np.array(s.scores)) for judge, s in zip(judges, summaries, strict=True)]
    variants: dict[str, Picks] = {}
    for blocking in BLOCKINGS if model.length > 1 else ():
        variants[f"blocking_{blocking}"] = [j.select(s, model.length, blocking) for j, s in cases]
    if model.matcher:
        config = model.matcher.config
        sizes = config.sizes(model.length)
        variants["extractor"] = [j.select(s, model.length, model.blocking) for j, s in cases]
        variants["match_oracle"] = [
            max(candidates_of(shortlisted(j.pair.document, s), sizes, config), key=j.quality)
            for j, s in cases
        ]
    return variants


def _columns(examples: Sequence[Example]) -> tuple[list, list]:
    return [each.document for each in examples], [each.references for each in examples]


def _digest(examples: Sequence[Example]) -> str:
    digest = sha256()
    for each in examples:
        digest.update(
            json.dumps([each.document.text, each.document.spans, each.references]).encode()
        )
    return digest.hexdigest()


def _write_predictions(
    path: Path, model: BertSum, corpus: Corpus, test_summaries: Sequence[Summary]
) -> None:
    """Write the test rows, and every other row that has no summary of its own."""
    rows = [("test", each) for each in corpus.splits["test"]]
    blank = [
        ("unlabelled", each)
        for split, examples in corpus.splits.items()
        for each in examples
        if split == "unlabelled" or (split != "test" and not each.references)
    ]
    summaries = [*test_summaries, *model.summarize([each.document for _, each in blank])]
    objects = (
        {"file": each.file, "row": each.row, "split": split, "gold": each.references}
        | summary.to_dict()
        for (split, each), summary in zip(rows + blank, summaries, strict=True)
    )
    write_json_lines(path, objects)
