"""From sentence scores to a summary: the budget, and n-gram blocking."""

import string
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from ..common.errors import InputError
from .document import Document

MOST_MISFITS = 3  # past these, a word budget would fill up with scraps
_PUNCTUATION = string.punctuation + "“”‘’«»「」『』…—–。、，！？"


@dataclass(frozen=True)
class Budget:
    """A summary's length: in sentences, or in words as spaces mark them."""

    sentences: int | None = None
    words: int | None = None

    def __post_init__(self) -> None:
        given = {name: value for name, value in vars(self).items() if value is not None}
        if len(given) != 1:
            raise InputError("Give one length for the summary: --sentences or --words.")
        for name, value in given.items():
            if not isinstance(value, Integral) or value < 1:
                raise InputError(f"--{name} must be a whole number above 0, got {value!r}.")

    @property
    def size(self) -> int:
        return self.sentences or self.words or 0

    def cost(self, sentence: str) -> int:
        return 1 if self.sentences else len(sentence.split())


@dataclass(frozen=True)
class Summary:
    """The chosen sentences of a document, in its order, and the scores of all of them."""

    document: Document
    picks: Sequence[int]
    scores: Sequence[float]
    unreadable: bool = False  # whether the encoder's vocabulary lacks the document's language

    def __str__(self) -> str:
        """The sentences exactly as they stand in the document, each beginning a line."""
        return "\n".join(self.document.text[slice(*self.document.spans[i])] for i in self.picks)

    def to_dict(self) -> dict[str, Any]:
        spans = self.document.spans
        sentences = [
            {"index": i, "start": spans[i][0], "end": spans[i][1], "score": self.scores[i]}
            for i in self.picks
        ]
        flags = {"unreadable": True} if self.unreadable else {}
        return {"summary": str(self), "sentences": sentences, **flags}


def ranking(document: Document, scores: np.ndarray) -> list[int]:
    """Order the sentences from the best, with headings last and ties to the earlier."""
    return sorted(np.argsort(-scores, kind="stable").tolist(), key=document.headings.__contains__)


def select(
    sentences: Sequence[str],
    order: Sequence[int],
    budget: Budget,
    blocking: int = 3,
    headings: Container[int] = (),
) -> list[int]:
    """Go down `order` until the budget is spent, and give the picks in document order.

    A sentence is skipped if it shares `blocking` words in a row with a pick; 0 turns that off.
    Like such a sentence, a heading only makes up a number of sentences.
    """
    costs = list(map(budget.cost, sentences))
    if sum(costs) <= budget.size:
        return list(range(len(sentences)))
    picks: list[int] = []
    blocked: list[int] = []
    seen: set[tuple[str, ...]] = set()
    room, n_misfits = budget.size, 0
    for index in order:
        if not room or (picks and n_misfits >= MOST_MISFITS):
            break
        own = ngrams(sentences[index], blocking)
        if index in headings or not seen.isdisjoint(own):
            blocked.append(index)
        elif costs[index] > room:
            n_misfits += 1
        else:
            picks.append(index)
            seen |= own
            room -= costs[index]
    if budget.sentences and room:  # blocking left too few
        spare = _distinct(sentences, blocked, {sentences[index] for index in picks})
        picks += [index for index, _ in zip(spare, range(room), strict=False)]
    return sorted(picks or order[:1])  # a sentence is never cut, nor a summary empty


def ngrams(sentence: str, n: int) -> set[tuple[str, ...]]:
    """Give a sentence's runs of n words. A shorter sentence is one run, so its copies block."""
    if not n:
        return set()
    words = [word for each in sentence.lower().split() if (word := each.strip(_PUNCTUATION))]
    return {tuple(words[start : start + n]) for start in range(max(len(words) - n + 1, 1))}


def _distinct(sentences: Sequence[str], indices: Sequence[int], known: set[str]) -> Iterator[int]:
    for index in indices:
        if sentences[index] not in known:
            known.add(sentences[index])
            yield index
