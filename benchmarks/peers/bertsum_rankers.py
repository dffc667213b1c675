"""The summarisers with no training that users pick: sumy and bert-extractive-summarizer."""

import re
import sys
from collections.abc import Sequence
from typing import Any

from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence  # pyright: ignore
from sumy.nlp.stemmers import Stemmer  # pyright: ignore
from sumy.summarizers.lex_rank import LexRankSummarizer  # pyright: ignore
from sumy.utils import get_stop_words  # pyright: ignore

from ...common.encoder.names import SMALL_ENGLISH
from ...common.encoder.pretrained import quiet


class _Words:
    """Stands in for sumy's tokenizer, which needs a download."""

    @staticmethod
    def to_words(sentence: str) -> list[str]:
        return re.findall(r"[^\W\d_](?:[^\W\d_]|['-])*", sentence)


def lexrank(sentences: Sequence[str], length: int) -> list[int]:
    """LexRank as sumy's own example sets it up, with a stemmer and stop words."""
    summarizer = LexRankSummarizer(Stemmer("english"))
    summarizer.stop_words = get_stop_words("english")
    wrapped = [Sentence(sentence, _Words) for sentence in sentences]
    chosen = set(map(id, summarizer(ObjectDocumentModel([Paragraph(wrapped)]), length)))
    return [index for index, sentence in enumerate(wrapped) if id(sentence) in chosen]


class Clustering:
    """bert-extractive-summarizer's k-means over sentence vectors, on the ranker's encoder."""

    def __init__(self) -> None:
        import sentence_transformers  # noqa: F401  # pyright: ignore

        for removed in ("TransfoXLModel", "TransfoXLTokenizer"):  # which the package imports
            setattr(sys.modules["transformers"], removed, None)  # it replaces itself on import
        from summarizer.sbert import SBertSummarizer  # pyright: ignore

        with quiet():
            self._summarizer: Any = SBertSummarizer(SMALL_ENGLISH)
        self._embed = self._summarizer.model

    def summarize(self, text: str, length: int) -> str:
        self._summarizer.model = self._embed
        return self._summarizer(text, num_sentences=length)

    def with_and_without_first(self, sentences: Sequence[str], length: int) -> list[list[int]]:
        """Choose as by default, with the first sentence forced in, and then freely."""
        kept = [each for each in sentences if 40 < len(each) < 600] or list(sentences)  # its rule
        vectors = self._embed(kept)
        self._summarizer.model = lambda _: vectors
        runs = (
            self._summarizer.cluster_runner(kept, use_first=forced, num_sentences=length)
            for forced in (True, False)
        )
        return [list(map(sentences.index, chosen)) for chosen, _ in runs]
