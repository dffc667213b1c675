"""A summariser that needs no training: central, early sentences of a usual length win.

Its constants were chosen on SciTLDR's development split and 1,000 CNN/DailyMail articles, but for
those of reports, for which there is no such data.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import batched

import numpy as np
import torch
from scipy.special import expit

from ..common.encoder.encoder import Encoder
from ..common.encoder.language import default_encoder
from ..common.graph.cleaning import unicode_words
from ..common.training.config import EncoderConfig
from ..common.training.device import choose_device
from ..common.training.progress import Progress, progress
from .cues import overlaps, standardised
from .document import Document, Text, as_documents
from .encoding import can_read, inference
from .selection import Budget, Summary, ranking, select

USUAL_SENTENCES = 3
SENTENCE_TOKENS = 128
SENTENCES_AT_ONCE = 256
LEAD_BONUS = 2.5  # for the first sentence, in standard deviations of centrality
LEAD_REACH = 10  # sentences, over which the bonus falls to 1/e
NEWS_SENTENCES = 40  # a longer document is less likely to put its point first
REPORT_SENTENCES, REPORT_SECTIONS = 150, 3  # either makes a document a report
REPORT_BONUS, REPORT_REACH = 1.0, 5
USUAL_BYTES = 120  # of UTF-8: about 20 words of English, or 14 of Korean


def sentence_scores(
    sentences: Sequence[str], vectors: np.ndarray, headings: Collection[int] = ()
) -> np.ndarray:
    """Score from 0 to 1. Centrality is measured against one centroid, so time is linear."""
    units = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
    centroid = units.sum(axis=0)
    in_meaning = units @ centroid / (np.linalg.norm(centroid) + 1e-9)
    in_words = overlaps(list(map(unicode_words, sentences)))[0]
    centrality = (standardised(in_meaning) + standardised(in_words)) / 2
    place = place_bonus(len(sentences), headings)
    sizes = np.array([len(sentence.encode(errors="replace")) for sentence in sentences])
    return expit(centrality + place - np.abs(np.log(sizes / USUAL_BYTES)))


def place_bonus(n_sentences: int, headings: Collection[int] = ()) -> np.ndarray:
    """News puts its point first. A report states it in its opening and in its conclusion.

    Headings take up no place, and a run of them, such as title, byline and date, opens one section.
    """
    is_body = ~np.isin(np.arange(n_sentences), list(headings))
    n_body, n_sections = is_body.sum(), np.sum(is_body[1:] & ~is_body[:-1])
    places = np.minimum(is_body.cumsum() - is_body, n_body - 1)
    if n_body >= REPORT_SENTENCES or n_sections >= REPORT_SECTIONS:
        return REPORT_BONUS * np.exp(-np.minimum(places, n_body - 1 - places) / REPORT_REACH)
    return LEAD_BONUS * min(1, NEWS_SENTENCES / n_body) * np.exp(-places / LEAD_REACH)


class Ranker:
    """`encoder` is a sentence encoder; auto picks a small one for each document's language."""

    def __init__(
        self, encoder: str = "auto", device: str = "auto", precision: str = "auto"
    ) -> None:
        self._name, self._config = encoder, EncoderConfig(precision=precision, device=device)
        self._device = choose_device(device)
        self._encoders: dict[str, Encoder] = {}

    def summarize(
        self, texts: Iterable[Text], *, sentences: int | None = None, words: int | None = None
    ) -> list[Summary]:
        """Summarise each text, by default in three sentences, with trigram blocking."""
        is_usual = sentences is None and words is None
        budget = Budget(USUAL_SENTENCES) if is_usual else Budget(sentences, words)
        documents, found = as_documents(texts), []
        n_sentences = sum(map(len, documents))
        with inference(self._device), progress("Summarising (sentences)", n_sentences) as bar:
            for document in documents:
                found.append(self._summarize(document, budget, bar))
        return found

    def predict(self, texts: Iterable[Text]) -> list[str]:
        """Give each text's summary, a sentence a line."""
        return list(map(str, self.summarize(texts)))

    def _summarize(self, document: Document, budget: Budget, bar: Progress) -> Summary:
        if not document:
            return Summary(document, [], [])
        sentences, vectors = document.sentences(), []
        encoder = self._encoder(sentences)
        is_readable = can_read(encoder, sentences)
        if not is_readable and self._name != "auto":
            encoder.check_reads(sentences)
        for some in batched(sentences, SENTENCES_AT_ONCE, strict=False):
            tokens = encoder.tokenise(some, SENTENCE_TOKENS)
            vectors.append(encoder.pooled(tokens, np.arange(len(some)), "mean"))
            bar.advance(len(some))
        joined = torch.cat(vectors).numpy(force=True)
        scores = sentence_scores(sentences, joined, document.headings)
        picks = select(sentences, ranking(document, scores), budget, headings=document.headings)
        return Summary(document, picks, scores.tolist(), unreadable=not is_readable)

    def _encoder(self, sentences: Sequence[str]) -> Encoder:
        name = default_encoder(sentences) if self._name == "auto" else self._name
        if name not in self._encoders:
            self._encoders[name] = Encoder.configured(name, self._config)
        return self._encoders[name]
