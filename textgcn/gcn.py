"""The graph convolutional network (Yao et al. 2019, Eq. 1 and 7).

With one-hot node features X = I and two layers: Z = softmax(Â ReLU(Â W0) W1).
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from ..common.graph.activation import relu_dropout_linear
from ..common.graph.propagation import Propagator
from .config import TextGCNConfig


@dataclass(frozen=True)
class Readout:
    """The nodes whose outputs are wanted. The last layer needs only their rows of Â."""

    nodes: Tensor
    adjacency: Propagator

    @classmethod
    def of(cls, nodes: np.ndarray, adjacency: csr_array, device: torch.device) -> Self:
        return cls(torch.as_tensor(nodes, device=device), Propagator.of(adjacency[nodes], device))


class GCN(nn.Module):
    """Layers without biases, on one fixed graph."""

    def __init__(
        self,
        adjacency: Propagator,
        n_classes: int,
        config: TextGCNConfig,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        self.adjacency, self.generator = adjacency, generator
        self.dropout = config.dropout
        self.node_dropout = config.dropout if config.node_dropout else 0.0
        n_nodes = len(adjacency.matrix.indptr) - 1
        widths = [n_nodes, *[config.hidden_size] * (config.layers - 1), n_classes]
        self.weights = nn.ParameterList(
            nn.init.xavier_uniform_(
                torch.empty(shape, device=generator.device), generator=generator
            )
            for shape in pairwise(widths)
        )

    def first_layer(self) -> tuple[Tensor, Tensor]:
        """E1 = Â I W0, both for the next training step and for validating the last one.

        Dropout on the identity drops whole nodes, which are rows of W0. Both are (nodes, width).
        """
        w0 = self.weights[0]
        if not self.node_dropout:
            states = self.adjacency @ w0
            return states, states.detach()
        keep = torch.rand(len(w0), generator=self.generator, device=w0.device) >= self.node_dropout
        return self.adjacency.with_and_without_dropout(w0, keep)

    def forward(self, states: Tensor, readout: Readout, *, dropout: bool) -> Tensor:
        """Take E1 through the other layers, E(k+1) = Â ReLU(E(k)) Wk, to (readout, classes)."""
        rate, node_rate = (self.dropout, self.node_dropout) if dropout else (0.0, 0.0)
        _, *later = self.weights
        for depth, weight in enumerate(later, start=1):
            adjacency = readout.adjacency if depth == len(later) else self.adjacency
            states = adjacency @ relu_dropout_linear(states, weight, rate, self.generator)
        # ReLU commutes with a positive factor, so the kept nodes are rescaled here, on few rows.
        return (states if later else states[readout.nodes]) / (1 - node_rate)

    @torch.no_grad()
    def embeddings(self) -> tuple[list[Tensor], list[Tensor]]:
        """Give each layer's messages L(k) Wk and embeddings Â L(k) Wk, for every node."""
        messages, embeddings = [], []
        for weight in self.weights:
            messages.append(embeddings[-1].relu() @ weight if embeddings else weight.detach())
            embeddings.append(self.adjacency @ messages[-1])
        return messages, embeddings
