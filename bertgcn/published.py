"""Test accuracies in percent, from the authors' table of the results in Lin et al. 2021."""

from collections.abc import Mapping

DATASETS = ("20ng", "r8", "r52", "ohsumed", "mr")

ACCURACY: Mapping[str, tuple[float, ...]] = {
    "TextGCN": (86.3, 97.1, 93.6, 68.4, 76.7),
    "SGC": (88.5, 97.2, 94.0, 68.5, 75.9),
    "BERT": (85.3, 97.8, 96.4, 70.5, 85.7),
    "RoBERTa": (83.8, 97.8, 96.2, 70.7, 89.4),
    "BertGCN": (89.3, 98.1, 96.6, 72.8, 86.0),
    "RoBERTaGCN": (89.5, 98.2, 96.1, 72.8, 89.7),
    "BertGAT": (87.4, 97.8, 96.5, 71.2, 86.5),
    "RoBERTaGAT": (86.5, 98.0, 96.1, 71.2, 89.2),
}


def headline(dataset: str) -> dict[str, float]:
    """Give the figures that a run on one of the paper's datasets is shown beside, as fractions."""
    names = {"BertGCN": "BertGCN with BERT-base", "BERT": "BERT-base alone"}
    column = DATASETS.index(dataset)
    return {f"{text} (Lin et al. 2021)": ACCURACY[key][column] / 100 for key, text in names.items()}
