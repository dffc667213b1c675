"""Training only the word embeddings that a corpus uses."""

import torch
from torch import Tensor, nn


class UsedRows(nn.Embedding):
    """Stands in for an embedding table, with a copy of the rows of `ids` as its only weights."""

    def __init__(self, table: nn.Embedding, ids: Tensor) -> None:
        whole = table.weight.detach()
        ids = ids.to(whole.device)
        frozen = not table.weight.requires_grad
        super().__init__(len(ids), table.embedding_dim, _weight=whole[ids], _freeze=frozen)
        slots = torch.full((len(whole),), -1, device=whole.device)
        slots[ids] = torch.arange(len(ids), device=whole.device)
        if table.padding_idx is not None:
            slots[table.padding_idx] = -1  # torch never trains that row
        self.ids = nn.Buffer(ids, persistent=False)
        self.slots = nn.Buffer(slots, persistent=False)
        self.whole = nn.Buffer(whole, persistent=False)

    def forward(self, input: Tensor) -> Tensor:
        slots = self.slots[input]
        trained = super().forward(slots.clamp(min=0))
        return torch.where(slots[..., None] >= 0, trained, self.whole[input])

    @torch.no_grad()
    def write_back(self, table: nn.Embedding) -> None:
        table.to(self.weight.device).weight[self.ids] = self.weight
