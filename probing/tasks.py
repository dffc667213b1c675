"""Edge-probing tasks: sentences whose spans carry labels. Nothing heavy may be imported."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ..common.errors import InputError

type Words = tuple[str, ...]
type Span = tuple[int, int]  # half-open, over words

SYNTACTIC = ("pos", "constituents", "dependencies")
SEMANTIC = ("entities", "srl", "coref", "spr", "relations")
PAPER_TASKS = (*SYNTACTIC, *SEMANTIC)

MAX_LABELS = 5000

# The labels that the paper's F1 counts. In every other task, all do.
_SCORED: Mapping[str, str] = {
    "srl": r"ARG[0-5A]|ARGM-.+",
    "coref": r"1",
    "relations": r"(?!Other\Z).+",
}


class Target(NamedTuple):
    """One or two spans, and the labels that hold for them."""

    spans: tuple[Span, ...]
    labels: tuple[str, ...] = ()

    def spans_as_json(self) -> dict[str, Any]:
        return {f"span{slot}": list(span) for slot, span in enumerate(self.spans, start=1)}


class Sentence(NamedTuple):
    """`row` is the line of `file` on which the sentence starts, where it has one."""

    words: Words
    targets: tuple[Target, ...]
    file: str = ""
    row: int = 0

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def phrase(self, span: Span) -> str:
        return " ".join(self.words[span[0] : span[1]])


@dataclass(frozen=True)
class Task:
    """Every sentence has a target, and all targets have the same number of spans.

    Tasks on one treebank name all its sentences as their `corpus`, and so share its encodings.
    """

    name: str
    train: Sequence[Sentence] = field(repr=False)
    dev: Sequence[Sentence] = field(repr=False)
    corpus: frozenset[Words] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for split, sentences in (("training", self.train), ("development", self.dev)):
            if not sentences:
                raise InputError(
                    f"The task {self.name!r} has no {split} sentence with a target. Give "
                    "--dataset more sentences, or --dev a file of them."
                )
        for sentence in (*self.train, *self.dev):
            if any(len(target.spans) != self.n_spans for target in sentence.targets):
                raise InputError(
                    f"{sentence.file}, line {sentence.row}: some targets of {self.name!r} have a "
                    "span2 and others have none. Make two tasks of them."
                )
        if not 0 < len(self.labels) <= MAX_LABELS:
            raise InputError(
                f"The task {self.name!r} has {len(self.labels):,} different labels to train on, "
                f"and needs 1 to {MAX_LABELS:,}. Check each target's label."
            )

    @property
    def n_spans(self) -> int:
        return len(self.train[0].targets[0].spans)

    @cached_property
    def labels(self) -> list[str]:
        """The labels of the training split. No probe can predict any other."""
        return labels_in(self.train)

    @cached_property
    def multi_label(self) -> bool:
        return any(len(t.labels) != 1 for sentence in self.train for t in sentence.targets)

    def scored(self, labels: Sequence[str]) -> list[bool]:
        """Say which labels F1 counts: all, unless the task has the paper's name and tag set."""
        pattern = re.compile(_SCORED.get(self.name, ".+"), re.DOTALL)
        applies = any(map(pattern.fullmatch, self.labels))
        return [not applies or bool(pattern.fullmatch(label)) for label in labels]

    def sentences(self) -> frozenset[Words]:
        return frozenset(sentence.words for sentence in (*self.train, *self.dev))

    def sizes(self) -> dict[str, int]:
        return {
            "train": len(self.train),
            "dev": len(self.dev),
            "train_targets": sum(len(sentence.targets) for sentence in self.train),
            "dev_targets": sum(len(sentence.targets) for sentence in self.dev),
            "labels": len(self.labels),
        }


def labels_in(sentences: Sequence[Sentence]) -> list[str]:
    return sorted({label for s in sentences for target in s.targets for label in target.labels})
