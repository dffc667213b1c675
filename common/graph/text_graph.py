"""The word-document graph of Yao et al. 2019. Documents are the first nodes, words the rest."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from scipy.sparse import csr_array

from ..data.catalogue import stop_words as english_stop_words
from ..errors import InputError
from .cleaning import CLEANERS, check_cleaner_reads
from .config import GraphConfig
from .pmi import count_windows, positive_pmi
from .vocabulary import Sequences, Vocabulary
from .words import GraphWords, normalise, row_sums, tfidf


def clean(texts: Sequence[str], config: GraphConfig) -> tuple[Vocabulary, Sequences]:
    """Split the texts into words, and drop stop words and rare words."""
    check_cleaner_reads(config.cleaner, texts)
    stop_words = english_stop_words() if config.drop_stop_words else ()
    cleaned = map(CLEANERS[config.cleaner], texts)
    return Vocabulary.fit(cleaned, config.min_count, stop_words, config.rare_share)


@dataclass(frozen=True)
class TextGraph:
    """A corpus as a graph: TF-IDF between documents and words, PMI between words."""

    words: GraphWords
    documents: Sequences
    n_windows: int
    document_word: csr_array
    word_word: csr_array

    @classmethod
    def build(cls, texts: Sequence[str], config: GraphConfig | None = None) -> Self:
        config = config or GraphConfig()
        vocabulary, documents = clean(texts, config)
        if not len(vocabulary):
            cure = "lower --min-count" if config.min_count > 1 else "use --cleaner spaces"
            raise InputError(
                f"No word is left in the {len(texts):,} texts after cleaning. Check that "
                f"--text-column names the texts, or {cure}."
            )
        counts = documents.counts(len(vocabulary))
        idf = np.log(len(texts) / np.bincount(counts.indices)).astype(np.float32)
        document_word = tfidf(counts, idf, config.sublinear_tf)
        word_word = positive_pmi(documents, len(vocabulary), config.window_size, config.pair_count)
        degrees = 1 + row_sums(word_word) + row_sums(document_word.T.tocsr())
        words = GraphWords(config.cleaner, config.sublinear_tf, vocabulary, idf, degrees)
        n_windows = int(count_windows(documents, config.window_size).sum())
        return cls(words, documents, n_windows, document_word, word_word)

    @property
    def n_documents(self) -> int:
        return len(self.documents)

    @property
    def n_nodes(self) -> int:
        return self.n_documents + len(self.words.vocabulary)

    def adjacency(self) -> csr_array:
        """A (Eq. 3), with a self loop of weight 1 on every node."""
        n_words = len(self.words.vocabulary)
        blocks = [
            [_identity(self.n_documents), self.document_word],
            [self.document_word.T.tocsr(), self.word_word + _identity(n_words)],
        ]
        return csr_array(sparse.block_array(blocks, format="csr"))

    @cached_property
    def normalised(self) -> csr_array:
        """Â = D^(-1/2) A D^(-1/2)."""
        degrees = np.concatenate([1 + row_sums(self.document_word), self.words.degrees])
        return normalise(self.adjacency(), degrees, degrees)

    def statistics(self) -> dict[str, float]:
        n_pairs, n_word_edges = self.document_word.nnz, self.word_word.nnz
        return {
            "documents": self.n_documents,
            "words": len(self.words.vocabulary),
            "nodes": self.n_nodes,
            "mean_length": float(self.documents.lengths.mean()),
            "empty_documents": int((self.documents.lengths == 0).sum()),
            "windows": self.n_windows,
            "document_word_pairs": n_pairs,
            "word_pairs": n_word_edges // 2,
            "nonzeros": 2 * n_pairs + n_word_edges + self.n_nodes,
        }

    def notes(self) -> list[str]:
        n_empty = self.statistics()["empty_documents"]
        text = (
            f"Cleaning left no word of {n_empty:,} of the texts. They keep their rows, "
            "but the graph knows nothing about them. --min-count and --rare-share drop rare words."
        )
        return [text] if n_empty else []

    def to_dgl(self) -> Any:
        """Convert to a DGL graph, with Â as `edata["weight"]` and A as `edata["raw_weight"]`.

        Self loops are included, so use `GraphConv(norm="none")` with `edge_weight`.
        """
        os.environ.setdefault("DGLBACKEND", "pytorch")
        try:
            import dgl  # pyright: ignore[reportMissingImports]
        except ModuleNotFoundError as error:
            raise ImportError("to_dgl() needs DGL; `make dgl` installs it.") from error

        edges = self.normalised.tocoo()
        ends = torch.from_numpy(edges.col).long(), torch.from_numpy(edges.row).long()
        graph = dgl.graph(ends, num_nodes=self.n_nodes)
        graph.edata["weight"] = torch.tensor(edges.data)
        graph.edata["raw_weight"] = torch.from_numpy(self.adjacency().data)
        graph.ndata["is_document"] = torch.arange(self.n_nodes) < self.n_documents
        return graph


def _identity(size: int) -> csr_array:
    return csr_array(sparse.eye_array(size, format="csr"), dtype=np.float32)
