"""A joint epoch as BertGCN's authors run it: float32, padded to 128, the whole graph each step.

The graph product is torch's CSR with a symmetric backward pass, which is faster than their DGL.
"""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from ...common.classify.task import UNLABELLED
from ...common.encoder.pretrained import quiet
from .gcn import torch_csr


class AuthorsWay(nn.Module):
    def __init__(
        self,
        encoder: str,
        texts: Sequence[str],
        labels: np.ndarray,
        adjacency: csr_array,
        device: str,
    ) -> None:
        super().__init__()
        with quiet():
            self.encoder = AutoModel.from_pretrained(encoder)
            tokenizer = AutoTokenizer.from_pretrained(encoder)
        padding = {"max_length": 128, "truncation": True, "padding": "max_length"}
        self._inputs = tokenizer(list(texts), return_tensors="pt", **padding).to(device)
        self._labels, self._propagate = (
            torch.from_numpy(labels).to(device),
            torch_csr(adjacency, device),
        )
        width, n_classes = self.encoder.config.hidden_size, int(labels.max()) + 1
        self.head = nn.Linear(width, n_classes)
        self.first, self.second = nn.Linear(width, 200), nn.Linear(200, n_classes)
        self._bank = torch.zeros(len(adjacency.indptr) - 1, width, device=device)
        self._optimiser = torch.optim.Adam(self.to(device).parameters(), 1e-5)

    def encode(self, rows: np.ndarray) -> Tensor:
        ids, mask = self._inputs["input_ids"][rows], self._inputs["attention_mask"][rows]
        return self.encoder(ids, attention_mask=mask).last_hidden_state[:, 0]

    def step(self, rows: np.ndarray) -> None:
        self.train()
        self._bank[rows] = vectors = self.encode(rows)
        hidden = self._propagate(self._bank @ self.first.weight.T) + self.first.bias
        hidden = functional.dropout(functional.elu(hidden), 0.5)
        graph = self._propagate(hidden @ self.second.weight.T)[rows] + self.second.bias
        mixed = 0.7 * (graph.softmax(dim=1) + 1e-10) + 0.3 * self.head(vectors).softmax(dim=1)
        self._optimiser.zero_grad()
        functional.nll_loss(mixed.log(), self._labels[rows], ignore_index=UNLABELLED).backward()
        self._optimiser.step()
        self._bank.detach_()

    @torch.no_grad()
    def refill(self, rows: np.ndarray) -> None:
        self._bank[rows] = self.eval().encode(rows)
