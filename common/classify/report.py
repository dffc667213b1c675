"""The report of a classifier's run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

lazy import numpy as np

from ..runs.record import Record
from ..runs.report import (
    Block,
    Bullets,
    Headline,
    Plot,
    Section,
    Table,
    about_the_run,
    percent,
    write_report,
)
from .figures import MAX_NAMED_CLASSES, confusion_figure, document_map, training_curves
lazy from ..graph.cleaning import is_mostly_unspaced

BASELINE_NAMES = {
    "tfidf_svm": "TF-IDF + linear SVM",
    "tfidf_logistic": "TF-IDF + logistic regression",
    "sgc": "SGC",
    "encoder": "Encoder, fine-tuned alone",
    "without_graph": "The mixture without the graph",
}

MAX_MAP_POINTS = 800  # t-SNE is the slowest part of the report
MAX_LISTED = 12
MAX_EXCERPT = 300


def write_classifier_report(
    path: Path,
    record: Record,
    *,
    texts: Sequence[str],
    gold: Sequence[str],
    probabilities: np.ndarray,
    classes: Sequence[str],
    vectors: np.ndarray,
    top_words: Mapping[str, Sequence[str]],
    published: Mapping[str, float],
) -> None:
    """Write the page for a run, from its record and its n test documents.

    `probabilities` is (n, classes) and `vectors` is (n, width). `gold` may hold labels that are
    not among `classes`. `published` maps names to cited accuracies.
    """
    gold = [str(label) for label in gold]
    predicted = [str(classes[index]) for index in probabilities.argmax(axis=1)] if gold else []
    names, counts = _confusions(gold, predicted)
    sections = [
        Section("Scores", _scores(record, published, len(gold))),
        Section("Notes", [Bullets(record.notes)] if record.notes else []),
        Section("Training", _training(record)),
        Section("Confusion matrix", _confusion_matrix(names, counts)),
        Section("Classes", _per_class(names, counts)),
        Section("Top words", _top_words(top_words)),
        Section("Document map", _map(vectors, gold, record.seed)),
        Section("Most confident mistakes", _mistakes(texts, gold, predicted, probabilities)),
        about_the_run(record),
    ]
    title = f"{record.model or record.system} on {record.dataset}"
    lead = f"{len(classes):,} classes. Recipe “{record.recipe}”, seed {record.seed}."
    write_report(path, title, lead, sections)


def _scores(record: Record, published: Mapping[str, float], n_test: int) -> list[Block]:
    accuracy, macro_f1 = record.metrics.get("accuracy"), record.metrics.get("macro_f1")
    if accuracy is None:
        return ["This run had no labelled test documents, so it has no scores."]
    measured = [(record.model or record.system, record.metrics)]
    measured += [(BASELINE_NAMES.get(key, key), scores) for key, scores in record.baselines.items()]
    rows = [
        [name, "this run", percent(scores.get("accuracy")), percent(scores.get("macro_f1"))]
        for name, scores in measured
    ]
    rows += [[name, "cited", percent(score), None] for name, score in published.items()]
    headline = {"Accuracy": f"{accuracy:.2%}"}
    if macro_f1 is not None:
        headline["Macro F1"] = f"{macro_f1:.2%}"
    headline["Test documents"] = f"{n_test:,}"
    caption = "Percentages. The rows of this run share one split."
    if published:
        caption += " Cited figures are as published, and were not measured here."
    return [
        Headline(headline),
        Table(
            ["Model", "Source", "Accuracy", "Macro F1"],
            rows,
            caption,
            numeric=[2, 3],
            strong=[0],
            muted=range(len(measured), len(rows)),
        ),
    ]


def _training(record: Record) -> list[Block]:
    history = record.details.get("history", {})
    caption = record.details.get("history_of", "")
    return [Plot(training_curves(history), caption)] if history.get("train_loss") else []


def _confusions(gold: list[str], predicted: list[str]) -> tuple[list[str], np.ndarray]:
    """Return the classes that occur, largest first, and their (true, predicted) counts."""
    sizes = Counter(gold)
    names = sorted({*gold, *predicted}, key=lambda name: (-sizes[name], name))
    index = {name: position for position, name in enumerate(names)}
    counts = np.zeros((len(names), len(names)), dtype=np.int32)
    for (true, guess), count in Counter(zip(gold, predicted, strict=True)).items():
        counts[index[true], index[guess]] = count
    return names, counts


def _confusion_matrix(names: list[str], counts: np.ndarray) -> list[Block]:
    if not names:
        return []
    figure = confusion_figure(counts, names)
    caption = "Test documents, shaded by their share of the true class."
    if len(names) <= MAX_NAMED_CLASSES:
        return [Plot(figure, caption)]
    blocks: list[Block] = [Plot(figure, f"{caption} Classes are numbered as under “Classes”.")]
    pairs = Counter({(i, j): int(counts[i, j]) for i, j in np.argwhere(counts) if i != j})
    if rows := [[names[i], names[j], count] for (i, j), count in pairs.most_common(MAX_LISTED)]:
        header = ["True class", "Predicted class", "Documents"]
        blocks.append(Table(header, rows, "The commonest confusions.", numeric=[2]))
    return blocks


def _per_class(names: list[str], counts: np.ndarray) -> list[Block]:
    def share(part: int, whole: int) -> str | None:
        return percent(part / whole if whole else None, digits=1)

    totals = zip(names, counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0), strict=True)
    rows = [
        [
            number,
            name,
            f"{true:,}",
            share(right, guessed),
            share(right, true),
            share(2 * right, true + guessed),
        ]
        for number, (name, right, true, guessed) in enumerate(totals, start=1)
    ]
    header = ["#", "Class", "Test documents", "Precision", "Recall", "F1"]
    caption = "Percentages. A class that was never predicted has no precision."
    return [Table(header, rows, caption, numeric=[2, 3, 4, 5])] if rows else []


def _top_words(top_words: Mapping[str, Sequence[str]]) -> list[Block]:
    rows = [[name, ", ".join(words)] for name, words in top_words.items() if len(words)]
    is_paired = is_mostly_unspaced([words for _, words in rows])
    caption = "In this script, the graph's words are pairs of characters." * is_paired
    return [Table(["Class", "Words that point to it most strongly"], rows, caption)] if rows else []


def _map(vectors: np.ndarray, gold: list[str], seed: int) -> list[Block]:
    if len(gold) < 2:
        return []
    chosen = np.sort(np.random.default_rng(seed).permutation(len(gold))[:MAX_MAP_POINTS])
    which = "the" if len(chosen) == len(gold) else f"a random {len(chosen):,} of the"
    caption = (
        f"t-SNE of the model's vectors for {which} {len(gold):,} test documents, by true class. "
        "Neighbours are alike to the model; the distances between clusters mean little."
    )
    return [Plot(document_map(vectors[chosen], [gold[row] for row in chosen], seed), caption)]


def _mistakes(
    texts: Sequence[str], gold: list[str], predicted: list[str], probabilities: np.ndarray
) -> list[Block]:
    if not gold:
        return []
    wrong = [row for row, label in enumerate(gold) if label != predicted[row]]
    if not wrong:
        return ["Every test document was classified correctly."]
    confidence = probabilities.max(axis=1)
    wrong.sort(key=lambda row: -confidence[row])
    rows = [
        [_excerpt(texts[row]), gold[row], predicted[row], f"{confidence[row]:.1%}"]
        for row in wrong[:MAX_LISTED]
    ]
    caption = f"{len(rows)} of {len(wrong):,} in all. Wrong labels in the data often show up here."
    return [Table(["Text", "True class", "Predicted", "Probability"], rows, caption, numeric=[3])]


def _excerpt(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= MAX_EXCERPT else text[:MAX_EXCERPT] + "…"
