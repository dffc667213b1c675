"""Texts to classify, as their source gives them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .table import Table

GUESSED_COLUMN = "label_is_predicted"  # marks the labels that a run filled in


class Origin(NamedTuple):
    """Where a text came from: a file's name (in its class folder), and the row there, from 1."""

    file: str
    row: int


class Blank(NamedTuple):
    """A row of a user's table that has no label: `table.rows[position]`."""

    table: Table
    position: int


@dataclass
class Examples:
    """Parallel lists with one entry a text, and what was read to get them."""

    texts: list[str] = field(default_factory=list)
    labels: list[str | None] = field(default_factory=list)
    splits: list[str] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)
    blanks: dict[int, Blank] = field(default_factory=dict)  # by position in the lists
    guessed: set[int] = field(default_factory=set)  # likewise
    inputs: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def append(self, text: str, label: str | None, split: str, origin: Origin) -> None:
        self.texts.append(text)
        self.labels.append(label)
        self.splits.append(split if label is not None else "unlabelled")
        self.origins.append(origin)

    def rows(self, *splits: str) -> list[int]:
        return [row for row, split in enumerate(self.splits) if split in splits]

    def keep(self, rows: Sequence[int]) -> None:
        """Drop every text but those of `rows`."""
        self.texts = [self.texts[row] for row in rows]
        self.labels = [self.labels[row] for row in rows]
        self.splits = [self.splits[row] for row in rows]
        self.origins = [self.origins[row] for row in rows]
        self.blanks = {new: self.blanks[old] for new, old in enumerate(rows) if old in self.blanks}
        self.guessed = {new for new, old in enumerate(rows) if old in self.guessed}
