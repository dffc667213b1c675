"""Development scores of Tenney, Das and Pavlick 2019, from the saved outputs of their analysis."""

from collections.abc import Mapping
from typing import NamedTuple


class Published(NamedTuple):
    f1_by_layer: tuple[float, ...]  # per cent, for caps 0 to 12
    expected_layer: float
    kl_delta: float


def _row(f1: str, expected_layer: float, kl_delta: float) -> Published:
    return Published(tuple(map(float, f1.split())), expected_layer, kl_delta)


# `spr` is their SPR2 run; the paper's own figures show SPR1, whose text is licensed.
BERT_BASE_SCORES: Mapping[str, Published] = {
    "pos": _row(
        "88.40 93.48 94.96 95.42 95.97 96.44 96.39 96.42 96.56 96.48 96.59 96.40 96.48", 1.76, 1.72
    ),
    "constituents": _row(
        "75.20 80.56 83.10 84.89 86.04 86.42 86.76 86.76 87.21 87.04 86.98 87.28 87.24", 2.38, 1.26
    ),
    "dependencies": _row(
        "85.20 90.24 91.30 92.56 93.66 94.10 94.65 94.90 95.17 95.21 95.10 95.32 95.22", 2.52, 1.18
    ),
    "entities": _row(
        "89.87 93.33 94.30 94.42 95.19 95.40 95.59 95.68 95.85 95.91 96.00 95.93 96.03", 2.42, 1.42
    ),
    "srl": _row(
        "79.46 85.27 86.56 87.77 89.14 90.36 90.34 91.05 91.00 90.72 90.47 90.84 91.09", 2.59, 1.21
    ),
    "coref": _row(
        "80.01 82.52 84.30 85.19 86.94 87.58 88.28 88.89 90.27 90.38 90.57 90.28 90.16", 3.62, 0.63
    ),
    "spr": _row(
        "81.00 81.69 81.76 82.01 82.16 82.28 82.37 82.80 82.67 82.72 83.14 83.03 83.00", 4.18, 0.85
    ),
    "relations": _row(
        "58.93 66.05 68.63 70.86 73.97 74.66 77.25 78.25 80.23 81.17 81.64 83.27 82.87", 4.16, 0.50
    ),
}

# The tasks of `--dataset open` that have the authors' data. The others stand in for OntoNotes.
COMPARABLE = ("dependencies", "spr", "relations")
NOT_COMPARABLE = "not comparable"

BERT_BASE_LEXICAL: Mapping[str, float] = {"dependencies": 80.2, "spr": 80.4, "relations": 57.5}

# F1 at caps 0 and 24, the expected layer and the centre of gravity. `spr` is SPR1 here.
BERT_LARGE_SCORES: Mapping[str, tuple[float, float, float, float]] = {
    "pos": (88.5, 96.7, 3.39, 11.68),
    "constituents": (73.6, 87.0, 3.79, 13.06),
    "dependencies": (85.6, 95.5, 5.69, 13.75),
    "entities": (90.6, 96.1, 4.64, 13.16),
    "srl": (81.3, 91.4, 6.54, 13.63),
    "coref": (80.5, 91.9, 9.47, 15.80),
    "spr": (77.7, 83.7, 9.93, 12.72),
    "relations": (60.7, 84.2, 9.40, 12.83),
}
