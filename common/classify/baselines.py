"""TF-IDF baselines, at scikit-learn's defaults, and the scores that all classifiers get."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.svm import LinearSVC

from ..graph.cleaning import is_mostly_unspaced


def score(gold: Sequence[str], predicted: Sequence[str] | np.ndarray) -> dict[str, float]:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about small classes
        return {
            "accuracy": float(accuracy_score(gold, predicted)),
            "macro_f1": float(f1_score(gold, predicted, average="macro")),
        }


def tfidf_baselines(
    texts: Sequence[str], labels: Sequence[str], test_texts: Sequence[str], wanted: str, seed: int
) -> dict[str, np.ndarray]:
    """Predict the test texts: from words, or from 1 to 3 characters where spaces mark no words."""
    if wanted == "none":
        return {}
    vectoriser = TfidfVectorizer()
    if is_mostly_unspaced(texts) or not any(map(vectoriser.build_analyzer(), texts)):
        vectoriser = TfidfVectorizer(analyzer="char", ngram_range=(1, 3))
    train, test = vectoriser.fit_transform(texts), vectoriser.transform(test_texts)
    models: dict[str, LinearSVC | LogisticRegression] = {"tfidf_svm": LinearSVC(random_state=seed)}
    if wanted == "all":
        models["tfidf_logistic"] = LogisticRegression()
    with warnings.catch_warnings(
        action="ignore", category=UserWarning
    ):  # as untuned as users run it
        return {key: np.asarray(m.fit(train, labels).predict(test)) for key, m in models.items()}
