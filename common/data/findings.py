"""What in a corpus could mislead whoever reads its score. It is counted, never dropped."""

from collections import Counter

from .examples import Examples
from .table import listing


def findings(examples: Examples) -> list[str]:
    """Notes on empty texts, overlap, conflicting labels, and classes with little to learn from."""
    texts = [text.strip() for text in examples.texts]
    labels = [label or "" for label in examples.labels]
    train, test = examples.rows("train"), examples.rows("test")
    seen = {texts[row] for row in examples.rows("train", "validation")} - {""}
    notes = []

    def note(rows: list[int], what: str) -> None:
        if rows:
            file, number = examples.origins[rows[0]]
            notes.append(f"{what}: {len(rows):,} (first: {file}, row {number}).")

    note([row for row, text in enumerate(texts) if not text], "Empty texts")
    note([row for row in test if texts[row] in seen], "Test texts that are also training texts")
    note(_conflicts(texts, labels), "Texts with conflicting labels")

    class_sizes = Counter(labels[row] for row in train)
    for split in ("validation", "test"):
        rows = [row for row in examples.rows(split) if labels[row] not in class_sizes]
        names = listing(list(dict.fromkeys(labels[row] for row in rows)))
        note(rows, f"{split.capitalize()} texts of classes that training lacks ({names})")
    if lone := [label for label, size in class_sizes.items() if size == 1]:
        notes.append(f"Classes with a single training example: {listing(lone)}.")
    return notes


def _conflicts(texts: list[str], labels: list[str]) -> list[int]:
    """For each text with several labels, the first row that contradicts an earlier one."""
    first_label: dict[str, str] = {}
    rows: dict[str, int] = {}
    for row, (text, label) in enumerate(zip(texts, labels, strict=True)):
        if text and label and first_label.setdefault(text, label) != label:
            rows.setdefault(text, row)
    return list(rows.values())
