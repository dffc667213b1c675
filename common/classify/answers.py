"""A classifier's answers, as `repro predict` and `predictions.jsonl` give them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .estimator import TextClassifier

type Answer = dict[str, Any]


def answers(
    model: TextClassifier[Any],
    texts: Sequence[str],
    probabilities: np.ndarray | None = None,
    n_words: int = 0,
) -> list[Answer]:
    """Give one JSON object for each text, predicting unless `probabilities` are given."""
    if probabilities is None:
        probabilities = model.predict_proba(texts)
    classes = [str(label) for label in model.classes_]
    rows = zip(probabilities.argmax(axis=1), probabilities.round(8).tolist(), strict=True)
    found: list[Answer] = [
        {"label": classes[best], "probabilities": dict(zip(classes, row, strict=True))}
        for best, row in rows
    ]
    for row in np.flatnonzero(~model.knows_words(texts)):
        found[row]["no_known_words"] = True
    if n_words:
        for answer, words in zip(found, model.explain(texts, n_words), strict=True):
            answer["words"] = [{"word": word, "weight": round(weight, 4)} for word, weight in words]
    return found


def as_columns(found: Sequence[Answer]) -> dict[str, list[Any]]:
    """Flatten answers for a spreadsheet."""
    columns = {
        "predicted_label": [answer["label"] for answer in found],
        "probability": [answer["probabilities"][answer["label"]] for answer in found],
    }
    for label in found[0]["probabilities"]:
        columns[f"probability: {label}"] = [answer["probabilities"][label] for answer in found]
    columns["no_known_words"] = ["no_known_words" in answer for answer in found]
    if "words" in found[0]:
        columns["words"] = [
            ", ".join(map("{word} ({weight:.2f})".format_map, answer["words"])) for answer in found
        ]
    return columns
