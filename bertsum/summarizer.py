"""A trained extractor, with or without MatchSum, applied to one document."""

from dataclasses import dataclass

import numpy as np

from .config import MOST_CANDIDATES, MOST_RERANKED
from .document import Document
from .encoding import can_read
from .extractor import Extractor
from .matchsum import Candidate, Matcher, best_candidate, candidates_of
from .selection import Budget, Summary, ranking, select


@dataclass
class Summarizer:
    """`length` and `blocking` are the settings that were given, or chosen on validation data."""

    extractor: Extractor
    length: int
    blocking: int
    matcher: Matcher | None = None
    blend: float = 0.0

    def summarize(self, document: Document, budget: Budget | None, *, truncate: bool) -> Summary:
        if not document:
            return Summary(document, [], [])
        sentences = document.sentences()
        scores = self.extractor.score_sentences(sentences, truncate=truncate)
        order, room = ranking(document, scores), budget or Budget(self.length)
        picks = select(sentences, order, room, self.blocking, document.headings)
        if self.matcher and (candidates := self._candidates(document, scores, budget, len(picks))):
            texts = self.matcher.read(sentences, candidates, truncate=truncate)
            similarities = self.matcher.similarities(texts)
            picks = list(best_candidate(candidates, similarities, scores, self.blend))
        unreadable = not can_read(self.extractor.encoder, sentences)
        return Summary(document, picks, scores.tolist(), unreadable)

    def _candidates(
        self, document: Document, scores: np.ndarray, budget: Budget | None, n_picks: int
    ) -> list[Candidate]:
        """Under a user's budget, they have as many sentences as the extractor's own summary."""
        config, order = self.extractor.config, shortlisted(document, scores)
        if n_picks >= len(order):
            return []
        if budget is None:
            return candidates_of(order, config.sizes(self.length), config)
        if n_picks > MOST_RERANKED or config.n_candidates([n_picks]) > MOST_CANDIDATES:
            return []
        costs = list(map(budget.cost, document.sentences()))
        candidates = candidates_of(order, [n_picks], config)
        return [each for each in candidates if sum(costs[index] for index in each) <= budget.size]


def shortlisted(document: Document, scores: np.ndarray) -> list[int]:
    """Give the extractor's order, without blocking, and without headings."""
    return [index for index in ranking(document, scores) if index not in document.headings]
