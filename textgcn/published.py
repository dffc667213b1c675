"""Test accuracies in percent, from Table 2 of Yao, Mao and Luo 2019."""

from collections.abc import Mapping

DATASETS = ("20ng", "r8", "r52", "ohsumed", "mr")

ACCURACY: Mapping[str, tuple[float | None, ...]] = {
    "TextGCN": (86.34, 97.07, 93.56, 68.36, 76.74),
    "TF-IDF + logistic regression": (83.19, 93.74, 86.95, 54.66, 74.59),
    "CNN-rand": (76.93, 94.02, 85.37, 43.87, 74.98),
    "CNN-non-static": (82.15, 95.71, 87.59, 58.44, 77.75),
    "LSTM": (65.71, 93.68, 85.54, 41.13, 75.06),
    "LSTM, pretrained": (75.43, 96.09, 90.48, 51.10, 77.33),
    "Bi-LSTM": (73.18, 96.31, 90.54, 49.27, 77.68),
    "PV-DBOW": (74.36, 85.87, 78.29, 46.65, 61.09),
    "PV-DM": (51.14, 52.07, 44.92, 29.50, 59.47),
    "PTE": (76.74, 96.69, 90.71, 53.58, 70.23),
    "fastText": (79.38, 96.13, 92.81, 57.70, 75.14),
    "fastText, bigrams": (79.67, 94.74, 90.99, 55.69, 76.24),
    "SWEM": (85.16, 95.32, 92.94, 63.12, 76.65),
    "LEAM": (81.91, 93.31, 91.84, 58.58, 76.95),
    "Graph-CNN-C": (81.42, 96.99, 92.75, 63.86, 77.22),
    "Graph-CNN-S": (None, 96.80, 92.74, 62.82, 76.99),
    "Graph-CNN-F": (None, 96.89, 93.20, 63.04, 76.74),
}


def headline(dataset: str) -> dict[str, float]:
    """Give the figures that a run on one of the paper's datasets is shown beside, as fractions."""
    column = DATASETS.index(dataset)
    names = "TextGCN", "TF-IDF + logistic regression"
    return {f"{name} (Yao et al. 2019)": (ACCURACY[name][column] or 0) / 100 for name in names}
