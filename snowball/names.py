"""What output calls each baseline. Nothing heavy may be imported."""

from collections.abc import Mapping

BASELINE_NAMES: Mapping[str, str] = {
    "finetune": "Fine-tuning",
    "finetune_tuned": "Fine-tuning, tuned threshold",
    "rsn": "Siamese network",
    "distant": "Distant supervision",
    "breds": "BREDS",
    "prototype": "Nearest prototype",
}
MEASURES: Mapping[str, str] = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "average_precision": "Average precision",
}
PHASE_NAMES = ("known pairs", "new pairs")
