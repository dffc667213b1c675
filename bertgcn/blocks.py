"""Parts of the graph: the edges along which some nodes receive from some others."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from scipy.sparse import csr_array
from torch import Tensor

from ..common.graph.propagation import Propagator
from ..common.graph.text_graph import TextGraph

DOCUMENT = -1


@dataclass(frozen=True)
class Block:
    """Rows of Â. Nodes are given by their word's number, or as `DOCUMENT`."""

    edges: csr_array  # (targets, sources), without self loops
    self_loops: np.ndarray
    targets: np.ndarray
    sources: np.ndarray
    silent: np.ndarray  # each target's further neighbours, whose messages are zero
    device: torch.device

    @cached_property
    def propagator(self) -> Propagator:
        return Propagator.of(self.edges, self.device)

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def silenced(self) -> Block:
        """The same targets, when every source sends zero."""
        no_edges = csr_array((len(self.targets), 0), dtype=np.float32)
        silent = self.silent + np.diff(self.edges.indptr)
        return replace(self, edges=no_edges, sources=self.sources[:0], silent=silent)

    def narrowed(self) -> Block:
        """The same edges, without the sources that have none."""
        used, columns = np.unique(self.edges.indices, return_inverse=True)
        shape = len(self.targets), len(used)
        edges = csr_array((self.edges.data, columns, self.edges.indptr), shape)
        return replace(self, edges=edges, sources=self.sources[used])


def documents_block(edges: csr_array, self_loops: np.ndarray, device: torch.device) -> Block:
    """Documents receiving from all words."""
    n_documents, n_words = edges.shape  # pyright: ignore[reportGeneralTypeIssues]
    targets, silent = np.full(n_documents, DOCUMENT), np.zeros(n_documents, np.int64)
    return Block(edges, self_loops, targets, np.arange(n_words), silent, device)


class Blocks:
    """Cuts blocks from one graph."""

    def __init__(self, graph: TextGraph, device: torch.device) -> None:
        self._graph, self._device = graph, device
        self._document_word, self._document_loops = graph.words.normalised(graph.document_word)
        self._word_document = self._document_word.T.tocsr()

    def documents(self, rows: np.ndarray) -> Block:
        return documents_block(self._document_word[rows], self._document_loops[rows], self._device)

    def words(self, words: np.ndarray) -> Block:
        """Words receiving from all documents, in the first layer, where other words send zero."""
        loops = 1 / self._graph.words.degrees[words]
        sources = np.full(self._graph.n_documents, DOCUMENT)
        silent = np.diff(self._graph.word_word.indptr)[words]
        return Block(self._word_document[words], loops, words, sources, silent, self._device)

    @cached_property
    def whole(self) -> Block:
        adjacency, n_documents = self._graph.normalised, self._graph.n_documents
        loops = adjacency.diagonal()
        edges = csr_array(adjacency - sparse.diags_array(loops))
        nodes = np.maximum(np.arange(self._graph.n_nodes) - n_documents, DOCUMENT)
        return Block(edges, loops, nodes, nodes, np.zeros_like(nodes), self._device)
