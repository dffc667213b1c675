"""The graph branch, and its mixture with the encoder's own prediction (Lin et al. 2021)."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from .blocks import Block
from .config import BertGCNConfig
from .layers import GATLayer, GCNLayer, WordGains


def mixture(graph_logits: Tensor, head_logits: Tensor, lambda_: float) -> Tensor:
    """ln Z, where Z = λ Z_GCN + (1 − λ) Z_BERT: probabilities are mixed, not logits."""
    branches = (lambda_, graph_logits), (1 - lambda_, head_logits)
    terms = [math.log(share) + logits.log_softmax(dim=1) for share, logits in branches if share]
    return torch.stack(terms).logsumexp(dim=0)


class GraphNetwork(nn.Module):
    """Documents enter with the encoder's vectors, and words with zeros."""

    def __init__(self, n_inputs: int, n_classes: int, n_words: int, config: BertGCNConfig) -> None:
        super().__init__()
        heads = config.heads if config.gnn == "gat" else 1
        widths = [n_inputs, *[heads * config.hidden_size] * (config.layers - 1), n_classes]
        self.layers: list[GCNLayer | GATLayer] = nn.ModuleList()  # pyright: ignore
        for depth, (inputs, outputs) in enumerate(pairwise(widths), start=1):
            if config.gnn == "gat":
                own_heads = heads if depth < config.layers else 1
                self.layers.append(
                    GATLayer(inputs, outputs // own_heads, own_heads, config.dropout)
                )
            else:
                self.layers.append(GCNLayer(inputs, outputs, config.dropout if depth > 1 else 0))
        self.gains = WordGains(n_words) if config.gnn == "learned" else None

    def forward(self, graph: Block, documents: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The plain model on the whole graph: L(k+1) = ELU(Â L(k) Wk + bk), from L(0) = X.

        Give the documents' logits, and what the words send in each layer after the first.
        """
        n = len(documents)
        states = functional.pad(documents, (0, 0, 0, len(graph.targets) - n))  # X
        word_messages = []
        for depth, layer in enumerate(self.layers):
            messages = layer.project(functional.elu(states) if depth else states)
            states = layer(graph, messages, messages, self.gains)
            word_messages.append(messages[n:])
        return states[:n], word_messages[1:]

    def read_words(self, block: Block, own: Tensor, word_messages: Sequence[Tensor]) -> Tensor:
        """Give some documents' logits from their first-layer messages and what their words send.

        This is `forward` for those rows alone. It serves texts outside the graph as well.
        """
        first, *later = self.layers
        states = first(block.silenced(), own[:0], own, self.gains)
        for layer, messages in zip(later, word_messages, strict=True):
            states = layer(block, messages, layer.project(functional.elu(states)), self.gains)
        return states
