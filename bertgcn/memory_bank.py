"""The memory bank: every document's vector, of which only a batch's carry gradients.

With two layers the graph collapses. Words enter as zeros, so word-word edges carry nothing in
the first layer; only documents are read, so the second never uses them. A batch then needs only
its own words. Tests hold each bank here equal to the plain one, in outputs and gradients.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .blocks import Block, Blocks
from .network import GraphNetwork


class MemoryBank(nn.Module):
    """Runs the plain model on the whole graph at each step, for any number of layers."""

    def __init__(self, network: GraphNetwork, blocks: Blocks, vectors: Tensor) -> None:
        super().__init__()
        self.network, self.blocks = network, blocks
        self.vectors = nn.Buffer(torch.empty_like(vectors))
        self.refill(vectors)

    def refill(self, vectors: Tensor) -> None:
        self.vectors.copy_(vectors)

    def forward(self, rows: np.ndarray, fresh: Tensor) -> Tensor:
        """Store a batch's fresh vectors, and give its logits."""
        return self.network(self.blocks.whole, self._write(rows, fresh))[0][rows]

    def word_messages(self) -> list[Tensor]:
        """Give what all words send in each layer after the first."""
        return self.network(self.blocks.whole, self.vectors)[1]

    def logits(self, rows: np.ndarray) -> Tensor:
        """Give documents' logits from the stored vectors."""
        own = self.network.layers[0].project(self.vectors[rows])
        return self.network.read_words(self.blocks.documents(rows), own, self.word_messages())

    def _write(self, rows: np.ndarray, fresh: Tensor) -> Tensor:
        """Give the bank with gradients through the fresh rows; the stored one stays detached."""
        self.vectors[rows] = fresh.detach()
        return self.vectors.index_copy(0, torch.as_tensor(rows, device=fresh.device), fresh)


class CollapsedBank(MemoryBank):
    """Two layers of any kind, on the edges between documents and the batch's words."""

    def forward(self, rows: np.ndarray, fresh: Tensor) -> Tensor:
        block = self.blocks.documents(rows).narrowed()
        messages = self.network.layers[0].project(self._write(rows, fresh))
        return self.network.read_words(block, messages[rows], [self._sent(block.sources, messages)])

    def word_messages(self) -> list[Tensor]:
        messages = self.network.layers[0].project(self.vectors)
        parts = np.array_split(self._all_words(), len(self._all_words()) // 4096 + 1)
        return [torch.cat([self._sent(words, messages) for words in parts])]

    def _all_words(self) -> np.ndarray:
        return self.blocks.documents(np.arange(0)).sources

    def _sent(self, words: np.ndarray, document_messages: Tensor) -> Tensor:
        first, second = self.network.layers
        own = document_messages.new_zeros(len(words), document_messages.shape[1])
        states = first(self.blocks.words(words), document_messages, own, self.network.gains)
        return second.project(functional.elu(states))


class CachedBank(CollapsedBank):
    """Two GCN layers. It keeps G = Pᵀ M, each word's sum over the bank M, where P is the
    document-word block of Â. A step's cost is then independent of the size of the corpus."""

    def refill(self, vectors: Tensor) -> None:
        super().refill(vectors)
        self.word_sums = nn.Buffer(self.blocks.words(self._all_words()).propagator @ self.vectors)

    def forward(self, rows: np.ndarray, fresh: Tensor) -> Tensor:
        block = self.blocks.documents(rows).narrowed()
        first, second = self.network.layers
        states = self._update_sums(block, rows, fresh) @ first.weight
        if self.network.gains:
            states = self.network.gains(block.tensor(block.sources)) * states
        sent = second.project(functional.elu(states + first.bias))
        return self.network.read_words(block, first.project(fresh), [sent])

    def _update_sums(self, block: Block, rows: np.ndarray, fresh: Tensor) -> Tensor:
        """G[U] += P[B, U]ᵀ (fresh − stored), for the batch B and its words U."""
        change = block.propagator.transposed @ (fresh - self.vectors[rows])
        sums = self.word_sums[block.sources] + change
        self.word_sums[block.sources], self.vectors[rows] = sums.detach(), fresh.detach()
        return sums


def make_bank(network: GraphNetwork, blocks: Blocks, vectors: Tensor, gnn: str) -> MemoryBank:
    if len(network.layers) != 2:
        return MemoryBank(network, blocks, vectors)
    return (CollapsedBank if gnn == "gat" else CachedBank)(network, blocks, vectors)
