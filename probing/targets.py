"""Targets as arrays over pieces, and the batches made of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from ..common.encoder.passes import ROW_STEP
from ..common.encoder.tokens import ranges
from .states import Pieces, States
from .tasks import Sentence

SENTENCES_AT_ONCE = 32


@dataclass(frozen=True)
class Targets:
    """One row a target, in the order of the sentences."""

    sentence: np.ndarray  # (targets,) which sentence it is in
    position: np.ndarray  # (targets,) which of that sentence's targets it is
    spans: np.ndarray  # (targets, slots, 2) half-open rows of the states
    labels: csr_array  # (targets, labels) ones where a label holds

    def __len__(self) -> int:
        return len(self.sentence)

    def __getitem__(self, rows: np.ndarray) -> Targets:
        return Targets(
            self.sentence[rows], self.position[rows], self.spans[rows], csr_array(self.labels[rows])
        )

    @cached_property
    def by_sentence(self) -> list[np.ndarray]:
        """The rows of each sentence that has any."""
        starts = np.flatnonzero(np.diff(self.sentence, prepend=-1))
        return np.split(np.arange(len(self)), starts)[1:]

    def in_batches(self) -> Iterator[Targets]:
        for first in range(0, len(self.by_sentence), SENTENCES_AT_ONCE):
            yield self[np.concat(self.by_sentence[first : first + SENTENCES_AT_ONCE])]


class Losses(NamedTuple):
    """What the tokenizer left unreadable."""

    words_without_pieces: int
    targets_without_pieces: int
    targets_truncated: int


def align_targets(
    sentences: Sequence[Sentence], pieces: Pieces, labels: Sequence[str]
) -> tuple[Targets, Losses]:
    """Stretch each span from its first word's first piece to its last word's last piece."""
    words = np.concat([pieces.of_words[sentence.words] for sentence in sentences])
    n_targets = np.array([len(sentence.targets) for sentence in sentences])
    n_words = np.array([len(sentence.words) for sentence in sentences])
    flat = [target for sentence in sentences for target in sentence.targets]
    in_words = np.array([target.spans for target in flat], np.int64)
    in_words += np.repeat(n_words.cumsum() - n_words, n_targets)[:, None, None]

    # A word with no pieces at a span's edge gives way to the next one inside.
    is_cut, has_pieces = words[:, 0] < 0, words[:, 0] < words[:, 1]
    readable = np.append(words[has_pieces], [[0, 0]], axis=0)
    first, stop = np.moveaxis(np.append(0, has_pieces.cumsum())[in_words], -1, 0)
    spans = np.stack([readable[first, 0], readable[stop - 1, 1]], axis=-1)
    truncated = is_cut[in_words[..., 1] - 1].any(axis=1)
    empty = (first == stop).any(axis=1) & ~truncated

    column = {label: index for index, label in enumerate(labels)}
    columns = [column[label] for target in flat for label in target.labels]
    starts = np.cumsum([0, *(len(target.labels) for target in flat)])
    entries = np.ones(len(columns), np.float32), np.array(columns, np.int64), starts
    targets = Targets(
        np.repeat(np.arange(len(sentences)), n_targets),
        ranges(np.zeros_like(n_targets), n_targets),
        spans,
        csr_array(entries, shape=(len(flat), len(labels))),
    )
    losses = Losses(*(int(each.sum()) for each in (~has_pieces & ~is_cut, empty, truncated)))
    return targets[np.flatnonzero(~truncated & ~empty)], losses


class Slot(NamedTuple):
    """The distinct first, or second, spans of a batch. A member is a piece in one of them."""

    pieces: Tensor  # (pieces,) the rows of the batch's states that they cover
    members: Tensor  # (members,) indices into `pieces`, span after span
    span_of_member: Tensor  # (members,)
    starts: Tensor  # (spans,) where each span's members start
    span_of_target: Tensor  # (targets,)


class Batch(NamedTuple):
    """Pieces, spans and targets are padded to round numbers, as bf16 compiles each new shape."""

    states: Tensor  # (pieces, layers, width): only the pieces that some span covers
    slots: list[Slot]
    gold: Tensor  # (targets, labels), without padding


def make_batch(targets: Targets, states: States, device: torch.device) -> Batch:
    slots = [_distinct_spans(spans) for spans in targets.spans.swapaxes(0, 1)]
    members = [ranges(spans[:, 0], spans[:, 1] - spans[:, 0]) for spans, _ in slots]
    rows = np.unique(np.concat(members))
    described = []
    for (spans, span_of_target), own in zip(slots, members, strict=True):
        covered, places = np.unique(own, return_inverse=True)
        lengths = spans[:, 1] - spans[:, 0]
        arrays = (
            _padded(np.searchsorted(rows, covered)),
            places,
            np.repeat(np.arange(len(spans)), lengths),
            lengths.cumsum() - lengths,
            _padded(span_of_target),
        )
        described.append(Slot(*(torch.from_numpy(array).to(device) for array in arrays)))
    gold = torch.from_numpy(targets.labels.toarray()).to(device)
    return Batch(states.read(rows).to(device), described, gold)


def _distinct_spans(spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distinct, inverse = np.unique(spans, axis=0, return_inverse=True)
    filler = distinct[0, 0] + np.array([0, 1])
    return np.vstack([distinct, np.tile(filler, (-len(distinct) % ROW_STEP, 1))]), inverse


def _padded(indices: np.ndarray) -> np.ndarray:
    return np.pad(indices, (0, -len(indices) % ROW_STEP))
