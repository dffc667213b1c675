"""Scores of a yes/no classifier, and their means over episodes."""

from collections.abc import Mapping, Sequence

import numpy as np

type Scores = dict[str, float]


def score(gold: np.ndarray, margins: np.ndarray) -> Scores:
    """A query is accepted if its margin is above 0. Precision is 0 when none is."""
    accepted = margins > 0
    n_right = int((accepted & gold).sum())
    precision, recall = n_right / max(int(accepted.sum()), 1), n_right / max(int(gold.sum()), 1)
    return {
        "precision": precision,
        "recall": recall,
        "f1": f1(precision, recall),
        "average_precision": average_precision(gold, margins),
    }


def f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def average_precision(gold: np.ndarray, margins: np.ndarray) -> float:
    """The mean, over the positives, of the precision among the queries that rank as high."""
    if not gold.any():
        return 0.0
    everything, positives = np.sort(-margins), np.sort(-margins[gold])
    n_right = np.searchsorted(positives, positives, side="right")
    return float(np.mean(n_right / np.searchsorted(everything, positives, side="right")))


def mean_scores(episodes: Sequence[Mapping[str, float]]) -> Scores:
    """Average each score. `f1_interval` is half the width of a 95% interval over the episodes."""
    means = {key: float(np.mean([each[key] for each in episodes])) for key in episodes[0]}
    if len(episodes) > 1:
        spread = np.std([each["f1"] for each in episodes], ddof=1)
        means["f1_interval"] = float(1.96 * spread / len(episodes) ** 0.5)
        means["f1_of_means"] = f1(means["precision"], means["recall"])
    return means


def best_threshold(episodes: Sequence[tuple[np.ndarray, np.ndarray]]) -> float:
    """Find the one threshold with the best mean F1 over episodes of (gold, margins)."""
    positives = np.concat([margins[gold] for gold, margins in episodes])
    edges = np.unique(np.quantile(positives, np.linspace(0, 1, 101), method="lower"))
    candidates = np.append(np.nextafter(edges[0], -np.inf), (edges[:-1] + edges[1:]) / 2)
    total = np.zeros(len(candidates))
    for gold, margins in episodes:
        n_accepted, n_right = (
            len(values) - np.searchsorted(np.sort(values), candidates, side="right")
            for values in (margins, margins[gold])
        )
        total += 2 * n_right / (n_accepted + gold.sum())
    return float(candidates[total.argmax()])
