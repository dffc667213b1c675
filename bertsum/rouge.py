"""ROUGE-1, ROUGE-2 and ROUGE-Lsum (Lin 2004): rouge-score's figures, with stemming, on English."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from .words import splitter_for

type Lines = list[list[str]]


class Scores(NamedTuple):
    rouge1: float
    rouge2: float
    rougeLsum: float


class Reference:
    """A reference summary with a sentence a line, prepared for scoring many summaries."""

    def __init__(self, text: str) -> None:
        self._split = splitter_for(text)
        lines = self._lines(text)
        words = list(chain(*lines))
        self._unigrams, self._bigrams = Counter(words), Counter(pairwise(words))
        self._sentences = [(line, _places(line)) for line in lines]

    def f1(self, summary: str) -> Scores:
        """Score a summary that has a sentence a line."""
        return Scores(*(_f1(*counts) for counts in self._counts(self._lines(summary))))

    def limited_recall(self, summary: str) -> Scores:
        """Give the papers' measure on NYT: recall, with the summary cut to the same length."""
        lines, room = [], self._unigrams.total()
        for line in self._lines(summary):
            lines.append(line[:room])
            room -= len(lines[-1])
        return Scores(*(hits / max(n_wanted, 1) for hits, _, n_wanted in self._counts(lines)))

    def novel_bigram_share(self, text: str) -> float:
        """Give the share of the reference's distinct bigrams that a document lacks."""
        novel = self._bigrams.keys() - set(pairwise(self._split(text)))
        return len(novel) / max(len(self._bigrams), 1)

    def _lines(self, text: str) -> Lines:
        return [words for line in text.split("\n") if (words := self._split(line))]

    def _counts(self, lines: Lines) -> list[tuple[int, int, int]]:
        """Give each measure's hits, with the sizes of the summary and of the reference."""
        words = list(chain(*lines))
        unigrams, n_wanted = Counter(words), self._unigrams.total()
        in_order = Counter(
            sentence[place]
            for sentence, places in self._sentences
            for place in set(chain(*(_lcs(sentence, places, line) for line in lines)))
        )
        bigram_hits = _shared(self._bigrams, Counter(pairwise(words)))
        return [
            (_shared(self._unigrams, unigrams), len(words), n_wanted),
            (bigram_hits, len(words) - 1, self._bigrams.total()),
            (_shared(in_order, unigrams), len(words), n_wanted),
        ]


def rouge_scores(summary: str, references: str | Sequence[str]) -> Scores:
    """Give the F1 scores against the reference with the best ROUGE-1. Sentences end at newlines."""
    texts = [references] if isinstance(references, str) else references
    return best_f1(summary, map(Reference, texts))


def best_f1(summary: str, references: Iterable[Reference]) -> Scores:
    return max((each.f1(summary) for each in references), key=lambda scores: scores.rouge1)


def _f1(hits: int, n_found: int, n_wanted: int) -> float:
    if not hits:
        return 0.0
    precision, recall = hits / n_found, hits / n_wanted
    return 2 * precision * recall / (precision + recall)


def _shared[T: Hashable](left: Counter[T], right: Counter[T]) -> int:
    return sum(min(left[key], right[key]) for key in left.keys() & right.keys())


def _places(words: list[str]) -> dict[str, int]:
    """Give each word's places as the bits of an integer."""
    places: dict[str, int] = {}
    for place, word in enumerate(words):
        places[word] = places.get(word, 0) | 1 << place
    return places


def _lcs(reference: list[str], places: dict[str, int], summary: list[str]) -> list[int]:
    """Give the places in `reference` of the longest common subsequence that rouge-score picks.

    A column of the usual table is one integer, with a 0 bit wherever the length grows (Hyyrö 2004).
    """
    column = everything = (1 << len(reference)) - 1
    columns = []
    for word in summary:
        if matches := column & places.get(word, 0):
            column = ((column + matches) | (column - matches)) & everything
        columns.append(column)
    found, below = [], everything
    for word, column in zip(reversed(summary), reversed(columns), strict=True):
        # The way back climbs a column until the word matches, or the length would fall.
        matches = places.get(word, 0)
        place = ((matches | ~column) & below).bit_length() - 1
        if place < 0:
            break
        if matches >> place & 1:
            found.append(place)
            below = (1 << place) - 1
        else:
            below = (2 << place) - 1
    return found
