"""A trained extractor, with or without MatchSum, applied to one document."""

from dataclasses import dataclass

import numpy as np

from .config import MOST_RERANKED
from .document import Document
from .encoding import can_read
from .extractor import Extractor
from .matchsum import Matcher, best_candidate, candidates_of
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
        order = ranking(document, scores)
        picks = select(sentences, order, budget or Budget(self.length), self.blocking)
        if self.matcher and len(picks) <= MOST_RERANKED and len(picks) < len(sentences):
            config = self.matcher.config
            sizes = [len(picks)] if budget else config.sizes(self.length)
            candidates = candidates_of(shortlisted(document, scores), sizes, config)
            if budget:
                costs = list(map(budget.cost, sentences))
                fitting = [c for c in candidates if sum(costs[i] for i in c) <= budget.size]
                candidates = [each for each in fitting if len(each) == len(picks)]
            if candidates:
                texts = self.matcher.read(sentences, candidates, truncate=truncate)
                similarities = self.matcher.similarities(texts)
                picks = list(best_candidate(candidates, similarities, scores, self.blend))
        unreadable = not can_read(self.extractor.encoder, sentences)
        return Summary(document, picks, scores.tolist(), unreadable)


def shortlisted(document: Document, scores: np.ndarray) -> list[int]:
    """Give the extractor's order, without blocking, and without headings."""
    return [index for index in ranking(document, scores) if index not in document.headings]
