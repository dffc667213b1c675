"""A classifier's whole run: fit, evaluate, record, save and report."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..data.choosing import pick
from ..data.corpus import Corpus
from ..files import write_json_lines
from ..runs.options import RunOptions
from ..runs.record import SAMPLE_NOTE, Record, Stopwatch
from ..training.checkpoints import Checkpoints
from ..training.progress import note
from .answers import answers
from .estimator import TextClassifier
lazy from .evaluation import Evaluation, evaluate, fit_corpus
lazy from .report import write_classifier_report


def run_classifier(
    model: TextClassifier[Any],
    corpus: Corpus,
    options: RunOptions,
    published: Mapping[str, float],
    watch: Stopwatch,
    *,
    baselines: str = "svm",
    inductive: bool = False,
) -> tuple[Record, Path]:
    """Give the record, and the folder that holds it with the model, predictions and report."""
    content = corpus.texts, corpus.labels, corpus.splits, inductive
    with options.folder(model, corpus.name, content, corpus.inputs) as run:
        checkpoints = Checkpoints(run.checkpoints)
        refits = corpus.held_out and model.recipe == "tuned"
        if refits:
            note("Training twice: once for the score, then on all labels for the saved model.")
        scored = evaluate(
            model,
            corpus,
            baselines=baselines,
            inductive=inductive,
            checkpoints=checkpoints,
            watch=watch,
        )
        record, probabilities = scored.record, scored.probabilities
        shown = _report_content(model, corpus, scored) if options.report else {}
        if refits:
            probabilities = _refit(model, corpus, scored, checkpoints, watch)
        if corpus.kind == "sample":
            record.notes.append(SAMPLE_NOTE)
        with watch.stage("save"):
            model.save(run.staging / "model")
            _write_predictions(run.staging, model, corpus, probabilities)
        options.finish(
            run,
            record,
            watch,
            lambda page: write_classifier_report(page, record, published=published, **shown),
        )
    return record, run.path


def _refit(
    model: TextClassifier[Any],
    corpus: Corpus,
    scored: Evaluation,
    checkpoints: Checkpoints,
    watch: Stopwatch,
) -> np.ndarray:
    """Learn from the held-out labels too. Their rows keep the predictions that were scored."""
    note("Scored. Training again with the held-out labels, for the saved model.")
    scored_classes = model.classes_
    probabilities, _ = fit_corpus(
        model,
        corpus,
        train=["train", "test"],
        unlabelled=["unlabelled"],
        checkpoints=checkpoints,
        watch=watch,
    )
    test = corpus.rows("test")
    probabilities[test] = 0  # after --limit, the held-out rows can bring new classes
    columns = np.searchsorted(model.classes_, scored_classes)
    probabilities[np.ix_(test, columns)] = scored.probabilities[test]
    notes = scored.record.notes
    further = [f"The saved model: {text}" for text in model.summary_["notes"] if text not in notes]
    for text in further:
        note(text)
    notes += [
        "The scores are from a held-out fifth. The saved model was then trained on all labels.",
        *further,
    ]
    return probabilities


def _report_content(
    model: TextClassifier[Any], corpus: Corpus, scored: Evaluation
) -> dict[str, Any]:
    test = corpus.rows("test")
    if scored.record.details["test_texts_in_graph"]:
        vectors = model.document_vectors()[np.argsort(scored.graph_rows)[test]]
    else:
        vectors = model.predict_log_odds(pick(corpus.texts, test))
    return {
        "texts": pick(corpus.texts, test),
        "gold": corpus.labels_of(test),
        "probabilities": scored.probabilities[test],
        "classes": model.classes_.tolist(),
        "vectors": vectors,
        "top_words": model.top_words(),
    }


def _write_predictions(
    folder: Path, model: TextClassifier[Any], corpus: Corpus, probabilities: np.ndarray
) -> None:
    found = answers(model, corpus.texts, probabilities)
    rows = zip(corpus.origins, corpus.splits, corpus.labels, found, strict=True)
    objects = (
        {"file": origin.file, "row": origin.row, "split": split, "gold": gold} | answer
        for origin, split, gold, answer in rows
    )
    write_json_lines(folder / "predictions.jsonl", objects)
    guesses = [(answer["label"], answer["probabilities"][answer["label"]]) for answer in found]
    for filled in corpus.write_filled(folder, guesses):
        note(f"The blank labels are filled in, in {filled.name} in the run's folder.")
