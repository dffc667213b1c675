"""The data of a classification run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from .catalogue import read_named
from .examples import Origin


@dataclass(frozen=True)
class Corpus:
    name: str
    kind: Literal["sample", "named", "user"]
    texts: list[str]
    labels: list[str | None]
    splits: list[str]
    origins: list[Origin]
    held_out: bool
    notes: list[str]
    inputs: list[Path]

    def rows(self, *splits: str) -> list[int]:
        return [row for row, split in enumerate(self.splits) if split in splits]


def load_corpus(dataset: str, *, seed: int = 0, limit: int | None = None, **_: object) -> Corpus:
    found = read_named(dataset.lower())
    if limit:
        random = np.random.default_rng(seed)
        samples = [random.permutation(found.rows(split))[:limit] for split in ("train", "test")]
        found.keep(sorted(np.concatenate(samples).tolist()))
    return Corpus(dataset.lower(), "named", held_out=False, **vars(found))
