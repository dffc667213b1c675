"""TextGCN's training step as competent users of other libraries write it.

All take the same graph, drop the same things, never build the identity matrix, use fused Adam,
and validate after each step.
"""

import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout

from ...common.classify.task import Fold
from ...textgcn.config import TextGCNConfig

type Propagate = Callable[[Tensor], Tensor]


def _csr(adjacency: csr_array, device: str = "cpu") -> Tensor:
    parts = map(torch.from_numpy, (adjacency.indptr, adjacency.indices, adjacency.data))
    with warnings.catch_warnings(action="ignore"):  # that CSR is in beta
        return torch.sparse_csr_tensor(*parts, size=adjacency.shape, check_invariants=True).to(
            device
        )


class _SymmetricProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Tensor, dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        return matrix @ dense

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, ctx.matrix @ gradients[0]


def torch_csr(adjacency: csr_array, device: str) -> Propagate:
    matrix = _csr(adjacency, device)
    return lambda dense: _SymmetricProduct.apply(matrix, dense)  # pyright: ignore


def torch_coo(adjacency: csr_array) -> Propagate:
    """The product that the public ports use."""
    matrix = _csr(adjacency).to_sparse_coo().coalesce()
    return lambda dense: torch.sparse.mm(matrix, dense)


def dgl_graph_conv(adjacency: csr_array, device: str) -> Propagate:
    os.environ.setdefault("DGLBACKEND", "pytorch")
    import dgl  # pyright: ignore[reportMissingImports]
    from dgl.nn.pytorch import GraphConv  # pyright: ignore[reportMissingImports]

    edges = adjacency.tocoo()
    graph = dgl.graph(
        (edges.col.astype(np.int32), edges.row.astype(np.int32)), idtype=torch.int32
    ).to(device)
    graph.create_formats_()
    weights = torch.from_numpy(edges.data).to(device)
    layer = GraphConv(1, 1, norm="none", weight=False, bias=False, allow_zero_in_degree=True)
    return lambda dense: layer(graph, dense, edge_weight=weights)


def pyg_gcn_conv(adjacency: csr_array, device: str) -> Propagate:
    # PyTorch Geometric 2.8 predates two changes, in torch and in Python.
    torch.jit.script = lambda function, *_, **__: function  # pyright: ignore
    import typing

    from torch_geometric import inspector  # pyright: ignore[reportMissingImports]
    from torch_geometric.nn import GCNConv  # pyright: ignore[reportMissingImports]

    def eval_type(value: Any, namespace: dict[str, Any]) -> Any:
        value = typing.ForwardRef(value) if isinstance(value, str) else value
        return typing._eval_type(value, namespace, None, ())  # pyright: ignore

    inspector.eval_type = eval_type
    layer, matrix = GCNConv(1, 1, normalize=False, bias=False), _csr(adjacency, device)
    layer.lin = nn.Identity()  # pyright: ignore
    return lambda dense: layer(dense, matrix)


PRODUCTS: Mapping[str, Callable[[csr_array, str], Propagate]] = {
    "torch CSR": torch_csr,
    "DGL": dgl_graph_conv,
    "PyTorch Geometric": pyg_gcn_conv,
}


class PeerTrainer:
    def __init__(
        self, propagate: Propagate, n_nodes: int, n_classes: int, fold: Fold, config: TextGCNConfig
    ) -> None:
        torch.manual_seed(config.seed)
        self._propagate, self._rate = propagate, config.dropout
        self._train, self._validation = (
            torch.as_tensor(np.stack([part.rows, part.labels]), device=config.device)
            for part in (fold.train, fold.validation)
        )
        self._w0, self._w1 = (
            nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape, device=config.device)))
            for shape in [(n_nodes, config.hidden_size), (config.hidden_size, n_classes)]
        )
        self._optimiser = torch.optim.Adam([self._w0, self._w1], config.learning_rate, fused=True)
        self.validation_losses: list[float] = []

    def logits(self, training: bool = False) -> Tensor:
        w0 = (
            self._w0 * dropout(self._w0.new_ones(len(self._w0), 1), self._rate)
            if training
            else self._w0
        )
        hidden = dropout(self._propagate(w0).relu(), self._rate, training)
        return self._propagate(hidden @ self._w1)

    def epoch(self) -> None:
        self._optimiser.zero_grad()
        cross_entropy(self.logits(True)[self._train[0]], self._train[1]).backward()
        self._optimiser.step()
        with torch.no_grad():
            loss = cross_entropy(self.logits()[self._validation[0]], self._validation[1])
        self.validation_losses.append(loss.item())
