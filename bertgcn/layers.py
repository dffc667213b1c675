"""Graph layers. Each projects states into messages, then aggregates messages along a block."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..common.encoder.dropout import Dropout
from .blocks import Block


class WordGains(nn.Module):
    """Learned edge weights: Â[i, j] g(i) g(j), with g = 1 for documents and, at first, words.

    A gain belongs to a word and not to an edge, so that it also applies to new texts.
    """

    def __init__(self, n_words: int) -> None:
        super().__init__()
        self.log_gains = nn.Parameter(torch.zeros(n_words))

    def forward(self, nodes: Tensor) -> Tensor:
        return torch.where(nodes < 0, 1, self.log_gains[nodes].exp())[:, None]


class GCNLayer(nn.Module):
    """Â H W + b (Kipf and Welling 2017). The bias comes after aggregation."""

    def __init__(self, n_inputs: int, n_outputs: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(n_inputs, n_outputs)))
        self.bias = nn.Parameter(torch.zeros(n_outputs))

    def project(self, states: Tensor) -> Tensor:
        return self.dropout(states) @ self.weight

    def forward(
        self, block: Block, sources: Tensor, own: Tensor, gains: WordGains | None
    ) -> Tensor:
        """Aggregate the messages of the sources, and the targets' own."""
        states = block.tensor(block.self_loops)[:, None] * own + self.bias
        if not block.edges.nnz:
            return states
        if gains is None:
            return states + block.propagator @ sources
        received = block.propagator @ (gains(block.tensor(block.sources)) * sources)
        return states + gains(block.tensor(block.targets)) * received


class GATLayer(nn.Module):
    """Node i averages messages z by softmax_j LeakyReLU(a_src·z_j + a_dst·z_i), over its
    neighbours and itself (Veličković et al. 2018). Edge weights play no part."""

    def __init__(self, n_inputs: int, n_outputs: int, n_heads: int, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.weight, self.source_attention, self.target_attention = (
            nn.Parameter(nn.init.xavier_normal_(torch.empty(shape), gain=math.sqrt(2)))
            for shape in [(n_inputs, n_heads * n_outputs), *[(1, n_heads, n_outputs)] * 2]
        )
        self.bias = nn.Parameter(torch.zeros(n_heads * n_outputs))

    def project(self, states: Tensor) -> Tensor:
        return self.dropout(states) @ self.weight

    def forward(self, block: Block, sources: Tensor, own: Tensor, gains: None) -> Tensor:
        heads = self.source_attention.shape[1:]
        sources, own = sources.unflatten(1, heads), own.unflatten(1, heads)  # (nodes, heads, width)
        starts = block.tensor(block.edges.indptr).long()
        source = block.tensor(block.edges.indices).long()
        target = block.tensor(np.repeat(np.arange(len(own)), np.diff(block.edges.indptr)))

        as_source = _scores(sources, self.source_attention)  # (sources, heads)
        as_target = _scores(own, self.target_attention)  # (targets, heads)
        on_edges = _leaky(as_source.index_select(0, source) + as_target.index_select(0, target))
        on_loops = _leaky(_scores(own, self.source_attention) + as_target)
        on_silent = _leaky(as_target) + block.tensor(block.silent)[:, None].to(own).log()

        largest = torch.maximum(on_loops, on_silent).detach()  # keeps the exponentials in range
        largest.scatter_reduce_(0, target[:, None].expand_as(on_edges), on_edges.detach(), "amax")
        on_edges, on_loops = (on_edges - largest[target]).exp(), (on_loops - largest).exp()
        total = (on_loops + (on_silent - largest).exp()).index_add(0, target, on_edges)

        states = self.dropout(on_loops)[:, :, None] * own
        if block.edges.nnz:
            by_head = zip(sources.unbind(1), self.dropout(on_edges).T.contiguous(), strict=True)
            bag = {"mode": "sum", "include_last_offset": True}
            received = [
                functional.embedding_bag(
                    source, z.contiguous(), starts, per_sample_weights=a, **bag
                )
                for z, a in by_head
            ]
            states = states + torch.stack(received, dim=1)
        return (states / total[:, :, None]).flatten(1) + self.bias


def _scores(messages: Tensor, attention: Tensor) -> Tensor:
    """a·z for each node and head, as one product."""
    return messages.flatten(1) @ torch.block_diag(*attention[0]).T


def _leaky(scores: Tensor) -> Tensor:
    return functional.leaky_relu(scores, 0.2)
