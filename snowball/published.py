"""Figures of Gao et al. 2020, in percent, on FewRel's withheld test relations."""

from collections.abc import Mapping

SHOTS = (5, 10, 15)

# None of these could be checked against the paper.
F1: Mapping[str, tuple[float, float, float]] = {
    "BREDS": (17.6, 21.3, 21.0),
    "Fine-tuning, CNN": (15.2, 42.5, 58.5),
    "Siamese network, CNN": (37.0, 36.9, 37.7),
    "Distant supervision, CNN": (36.8, 45.4, 48.6),
    "Neural Snowball, CNN": (41.3, 49.3, 63.2),
    "Fine-tuning, BERT": (25.1, 57.4, 68.4),
    "Siamese network, BERT": (44.5, 47.9, 48.0),
    "Distant supervision, BERT": (43.7, 51.1, 49.2),
    "Neural Snowball, BERT": (47.3, 61.3, 72.1),
}

# Only P@5 on the new relations could be checked.
PRECISION_AT: Mapping[str, Mapping[int, float]] = {
    "old": {5: 83.60, 10: 80.66, 20: 76.03, 50: 61.98},
    "new": {5: 82.15, 10: 78.64, 20: 72.57, 50: 55.10},
}

# From the README of the authors' code: validation relations, with no encoder or shots named.
README_F1: Mapping[str, float] = {"Fine-tuning": 22.0, "Neural Snowball": 42.8}
