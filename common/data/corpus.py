"""The data of a classification run: read, split, sampled and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

import numpy as np

from ..errors import InputError
from .catalogue import CORPUS_NAMES, read_named
from .choosing import SPLITS, TEST_SHARE, Kind, check_limit, identify
from .examples import Blank, Examples, Origin
from .findings import findings
from .gather import Gatherer
from .labels import normalise_labels
from .splits import stratified_holdout
from .table import listing
lazy from .filled import Guess, write_filled_tables

SAMPLES: Mapping[str, str] = {"sample": "en.csv", "sample-ko": "ko.csv"}


@dataclass(frozen=True)
class Corpus:
    """Texts to classify. `texts`, `labels`, `splits` and `origins` have one entry a row."""

    name: str  # never a path, so that a run's record can be shared
    kind: Kind
    texts: list[str] = field(repr=False)
    labels: list[str | None] = field(repr=False)
    splits: list[str] = field(repr=False)  # of SPLITS; "unlabelled" exactly where there is no label
    origins: list[Origin] = field(repr=False)
    held_out: bool  # whether the test split was made here
    notes: list[str]
    inputs: list[Path] = field(repr=False)
    blanks: Mapping[int, Blank] = field(default_factory=dict, repr=False)

    def rows(self, *splits: str) -> list[int]:
        """The rows that are in any of `splits`, in order."""
        return [row for row, split in enumerate(self.splits) if split in splits]

    def labels_of(self, rows: Sequence[int]) -> list[str]:
        """The labels of rows that are not unlabelled."""
        return [self.labels[row] or "" for row in rows]

    def write_filled(self, folder: str | Path, predicted: Sequence[Guess]) -> list[Path]:
        """Write each table with blank labels to `folder`, filled in from one prediction a row."""
        if len(predicted) != len(self.texts):
            raise ValueError(f"Expected {len(self.texts)} predictions, got {len(predicted)}.")
        blanks = self.blanks.items()  # a row with no text, such as a total, stays blank
        answers = [(blank, predicted[row]) for row, blank in blanks if self.texts[row].strip()]
        return write_filled_tables(Path(folder), answers)


def load_corpus(
    dataset: str | Path | None,
    *,
    test: str | Path | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    seed: int = 0,
    limit: int | None = None,
) -> Corpus:
    """Load a sample, a named dataset, a file, a folder or `hf:owner/name`.

    `test` replaces any test split that the dataset has. With neither, a stratified fifth of the
    training texts is held out. `limit` then keeps a seeded sample of each split.
    """
    check_limit(limit, least=2)  # to leave two classes
    if seed < 0:
        raise InputError(f"--seed must be 0 or more; got {seed}.")
    source = "sample" if dataset is None else str(dataset)
    name, kind = identify(source, SAMPLES, CORPUS_NAMES)
    examples = read_named(name) if kind == "named" else Examples()
    gatherer = Gatherer(examples, text_column or "text", label_column or "label", encoding, sheet)
    if kind == "sample":
        with resources.as_file(resources.files(__package__) / "sample" / SAMPLES[name]) as path:
            Gatherer(examples).add(str(path), "train")
    elif kind == "user":
        gatherer.add(source, "train")
    if test is not None:
        _drop_test_split(examples, name)
        gatherer.add(str(test), "test")
        if kind == "named":  # the published scores are for another test set
            kind = "user"

    examples.labels, spelling_notes = normalise_labels(examples.labels)
    _check_trainable(examples, source)
    held_out = "test" not in examples.splits
    if held_out:
        _hold_out(examples, source, seed)
    if limit is not None:
        _sample(examples, limit, seed)
    return Corpus(
        name=name,
        kind=kind,
        texts=examples.texts,
        labels=examples.labels,
        splits=examples.splits,
        origins=examples.origins,
        held_out=held_out,
        notes=[*examples.notes, *spelling_notes, *findings(examples)],
        inputs=examples.inputs,
        blanks=examples.blanks,
    )


def _drop_test_split(examples: Examples, name: str) -> None:
    if own := examples.rows("test"):
        examples.notes.append(f"--test replaces the test texts of {name} ({len(own):,}).")
        examples.keep(examples.rows("train", "validation", "unlabelled"))


def _check_trainable(examples: Examples, source: str) -> None:
    train = examples.rows("train")
    classes = sorted({examples.labels[row] or "" for row in train})
    if not classes:
        raise InputError(
            f"{source} has no training row with a label. Label some texts of each class, "
            "or choose another column with --label-column."
        )
    if len(classes) == 1:
        raise InputError(
            f"{source} has only one class to train on, {listing(classes)}. Add texts of a second "
            "class, or choose another column with --label-column."
        )
    if not any(examples.texts[row].strip() for row in train):
        raise InputError(
            f"Every training text of {source} is empty. Choose another column with --text-column."
        )


def _hold_out(examples: Examples, source: str, seed: int) -> None:
    train = [row for row in examples.rows("train") if row not in examples.guessed]
    texts, labels = [examples.texts[row] for row in train], [examples.labels[row] for row in train]
    held = stratified_holdout(texts, labels, TEST_SHARE, seed)
    if not held.any():
        raise InputError(
            f"{source} has too few different texts in each class to hold any out for a score. "
            "Add texts, give a test file with --test, or check --label-column."
        )
    for position in np.flatnonzero(held).tolist():
        examples.splits[train[position]] = "test"


def _sample(examples: Examples, limit: int, seed: int) -> None:
    # Not stratified: test labels must have no say in which texts a model sees.
    kept: list[int] = []
    for number, split in enumerate(SPLITS):
        rows = np.random.default_rng([seed, number]).permutation(examples.rows(split)).tolist()
        if split == "train":  # bring a second class forward, so that the sample can be trained on
            other = next(row for row in rows if examples.labels[row] != examples.labels[rows[0]])
            rows.remove(other)
            rows.insert(1, other)
        kept += rows[:limit]
    examples.keep(sorted(kept))
