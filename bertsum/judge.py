"""ROUGE of choices of sentences, each scored once, and the settings that score best."""

from collections.abc import Iterable, Sequence
from itertools import product
from statistics import fmean

import numpy as np

from .document import Pair
from .rouge import Reference, Scores, best_f1
from .selection import Budget, ranking, select

BLOCKINGS = (3, 4, 0)  # the papers' own wins a tie


class Judge:
    """Scores summaries of one document, which are given as indices of its sentences."""

    def __init__(self, pair: Pair) -> None:
        self.pair, self.sentences = pair, pair.document.sentences()
        self._references = list(map(Reference, pair.references))
        self._known: dict[tuple[int, ...], Scores] = {}

    def scores(self, picks: Iterable[int]) -> Scores:
        key = tuple(sorted(picks))
        if key not in self._known:
            summary = "\n".join(self.sentences[index] for index in key)
            self._known[key] = best_f1(summary, self._references)
        return self._known[key]

    def quality(self, picks: Iterable[int]) -> float:
        """The mean of the three measures, by which MatchSum ranks candidates."""
        return fmean(self.scores(picks))

    def select(self, scores: np.ndarray, length: int, blocking: int) -> list[int]:
        document = self.pair.document
        order = ranking(document, scores)
        return select(self.sentences, order, Budget(length), blocking, document.headings)

    def lead(self, length: int) -> list[int]:
        """Give the first sentences. A title or a byline is none, as for every other system."""
        return sorted(ranking(self.pair.document, np.zeros(len(self.sentences)))[:length])


def best_settings(
    judges: Sequence[Judge],
    scores: Sequence[np.ndarray],
    lengths: Iterable[int],
    blockings: Iterable[int],
) -> tuple[int, int]:
    """Give the summary length and the blocking with the best mean quality."""

    def quality(setting: tuple[int, int]) -> float:
        pairs = zip(judges, scores, strict=True)
        return fmean(judge.quality(judge.select(own, *setting)) for judge, own in pairs)

    return max(product(lengths, blockings), key=quality)
