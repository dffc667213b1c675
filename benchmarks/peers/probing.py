"""Edge probing with one probe at a time, on torch's ordinary modules."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

from ...common.encoder.pretrained import quiet
from ...common.encoder.tokens import Tokens
from ...common.training.precision import uses_bf16
from ...probing.targets import Targets


class PlainProbe(nn.Module):
    """The paper's probe for one cap."""

    def __init__(
        self, cap: int, width: int, n_spans: int, n_labels: int, size: int = 256, hidden: int = 256
    ) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(cap + 1))
        self.gamma = nn.Parameter(torch.ones(()))
        self.dropout = nn.Dropout(0.2)
        self.projections = nn.ModuleList(nn.Linear(width, size) for _ in range(n_spans))
        self.queries = nn.ModuleList(nn.Linear(size, 1, bias=False) for _ in range(n_spans))
        self.mlp = nn.Sequential(
            nn.Linear(n_spans * size, hidden),
            nn.Tanh(),
            nn.LayerNorm(hidden),
            nn.Dropout(0.3),
            nn.Linear(hidden, n_labels),
        )

    def forward(self, layers: Tensor, spans: Tensor) -> Tensor:
        """Label `spans` (targets, slots, 2) of `layers` (cap + 1, pieces, width)."""
        weights = (self.gamma * self.logits.softmax(dim=0)).to(layers.dtype)
        mixed = self.dropout(torch.tensordot(weights, layers, dims=1))
        pooled = []
        for projection, query, own in zip(
            self.projections, self.queries, spans.unbind(1), strict=True
        ):
            start, end = own[:, :1], own[:, 1:]
            members = start + torch.arange(int((end - start).max()), device=start.device)
            is_outside, members = members >= end, members.minimum(end - 1)
            projected = projection(mixed)
            scores = query(projected)[members].masked_fill(is_outside[..., None], -torch.inf)
            vectors = nn.functional.embedding(members, projected)
            pooled.append((scores.softmax(dim=1) * vectors).sum(dim=1))
        return self.mlp(torch.cat(pooled, dim=1))


class OneAtATime:
    """Cached features, tuned: in memory, in bf16 where it is native, unpadded, with fused Adam."""

    def __init__(self, probe: PlainProbe, tokens: Tokens) -> None:
        self.probe, self.tokens = probe, tokens
        self.tensor = partial(torch.as_tensor, device=probe.logits.device)
        self.optimiser = torch.optim.Adam(probe.parameters(), 1e-4, amsgrad=True, fused=True)

    @staticmethod
    def load_features(states: Tensor) -> Tensor:
        """Lay (pieces, layers, width) out so that a cap reads only its own layers."""
        dtype = torch.bfloat16 if uses_bf16("auto", states.device) else torch.float32
        return states.transpose(0, 1).contiguous().to(dtype)

    def step(self, targets: Targets, features: Tensor) -> None:
        places = self.tokens.places(self._sentences(targets))
        layers = features[: len(self.probe.logits)].index_select(1, self.tensor(places))
        with torch.autocast(features.device.type, torch.bfloat16, features.dtype == torch.bfloat16):
            self._update(layers, places, targets)

    def _sentences(self, targets: Targets) -> np.ndarray:
        return np.unique(np.searchsorted(self.tokens.starts, targets.spans[:, 0, 0], "right") - 1)

    def _update(self, layers: Tensor, places: np.ndarray, targets: Targets) -> None:
        logits = self.probe(layers, self.tensor(np.searchsorted(places, targets.spans)))
        gold = self.tensor(targets.labels.toarray())
        self.optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, gold).backward()
        nn.utils.clip_grad_norm_(self.probe.parameters(), 5.0)
        self.optimiser.step()


class AuthorsWay(OneAtATime):
    """No cache: each step encodes its padded batch again, in float32."""

    def __init__(self, probe: PlainProbe, tokens: Tokens, encoder: str) -> None:
        super().__init__(probe, tokens)
        with quiet():
            self.model = AutoModel.from_pretrained(encoder, dtype=torch.float32).eval()
        self.model.to(probe.logits.device)

    def encode_and_step(self, targets: Targets) -> None:
        rows = self._sentences(targets)
        places, lengths = self.tokens.places(rows), self.tokens.lengths_of(rows)
        texts: Sequence[Tensor] = self.tensor(self.tokens.ids[places]).split(lengths.tolist())
        ids = pad_sequence(list(texts), batch_first=True).long()
        mask = self.tensor(np.arange(ids.shape[1]) < lengths[:, None])
        with torch.no_grad():
            states = self.model(ids, attention_mask=mask, output_hidden_states=True).hidden_states
        layers = torch.stack([layer[mask] for layer in states[: len(self.probe.logits)]])
        self._update(layers, places, targets)
