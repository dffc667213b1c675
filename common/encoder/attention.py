"""Attention within each text, when the texts lie end to end in one row with no padding."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from .dropout import dropout

IMPLEMENTATION = "nlprepro_packed"
LENGTH_STEP = 16
SCORES_AT_ONCE = 2**19  # so that they stay in a core's cache

_HAS_AMX = torch.cpu.get_capabilities().get("amx_bf16", False)


class Layout:
    """Where the texts lie in the row.

    Attention alone needs rectangles, so neighbours of about one length form a group, which is
    padded for that step only. Texts that are sorted by length make the fewest groups.
    """

    def __init__(self, lengths: np.ndarray, n_heads: int) -> None:
        starts = lengths.cumsum() - lengths
        padded = -(-lengths // LENGTH_STEP) * LENGTH_STEP
        self.starts = torch.from_numpy(starts)
        self._n_heads = n_heads
        self._masks: list[Tensor] = []
        sources, real = [], []
        for group in np.split(np.arange(len(lengths)), np.flatnonzero(np.diff(padded)) + 1):
            positions = np.arange(int(padded[group].max()))
            is_token = positions < lengths[group, None, None]  # (texts, 1, length)
            token = starts[group, None, None] + positions * is_token
            source = token * n_heads + np.arange(n_heads)[:, None]  # (texts, heads, length)
            sources.append(source.ravel())
            real.append(np.broadcast_to(is_token, source.shape).ravel())
            self._masks.append(torch.from_numpy(is_token[:, None]))
        self._sizes = [len(source) for source in sources]
        source, slots = np.concat(sources), np.flatnonzero(np.concat(real))
        slot_of = np.empty_like(slots)
        slot_of[source[slots]] = slots
        self._source, self._slot_of = torch.from_numpy(source), torch.from_numpy(slot_of)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, rate: float) -> Tensor:
        """Let every token attend to its text. All are (tokens, width)."""
        contexts = self._contexts(self._grouped(query), key, value, rate)
        return contexts.index_select(0, self._slot_of).view(query.shape)

    def attend_from_first(self, query: Tensor, key: Tensor, value: Tensor, rate: float) -> Tensor:
        """Do the same with one query for each text: (texts, width)."""
        queries = query.view(len(query), self._n_heads, 1, -1).split(list(map(len, self._masks)))
        return self._contexts(queries, key, value, rate).view(query.shape)

    def attend_from(
        self, places: Tensor, query: Tensor, key: Tensor, value: Tensor, rate: float
    ) -> Tensor:
        """Do the same with a query for each of the ascending `places`: (places, width)."""
        texts = torch.searchsorted(self.starts, places, right=True) - 1
        slots = torch.arange(len(texts)) - torch.searchsorted(texts, texts)
        padded = query.new_zeros(len(self.starts), int(slots.max()) + 1, query.shape[1])
        heads = padded.index_put((texts, slots), query).unflatten(2, (self._n_heads, -1))
        heads = heads.transpose(1, 2)  # (texts, heads, slots, head width)
        contexts = self._contexts(heads.split(list(map(len, self._masks))), key, value, rate)
        return contexts.view(heads.shape)[texts, :, slots].flatten(1)

    def _contexts(
        self, queries: Sequence[Tensor], key: Tensor, value: Tensor, rate: float
    ) -> Tensor:
        groups = zip(queries, self._grouped(key), self._grouped(value), self._masks, strict=True)
        return torch.cat([_attention(*group, rate).flatten(0, 2) for group in groups])

    def _grouped(self, states: Tensor) -> list[Tensor]:
        """Turn (tokens, width) into (texts, heads, length, head width) for each group."""
        heads = states.reshape(len(self._slot_of), -1)
        parts = _Spread.apply(heads, self._source, self._slot_of).split(self._sizes)
        return [
            part.view(len(mask), self._n_heads, mask.shape[-1], -1)
            for part, mask in zip(parts, self._masks, strict=True)
        ]


class _Spread(torch.autograd.Function):
    """Copy rows into padded slots. Padding gets no gradient, so the way back needs no sums."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, source: Tensor, slot_of: Tensor) -> Tensor:
        ctx.slot_of = slot_of
        return rows.index_select(0, source)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return gradients[0].index_select(0, ctx.slot_of), None, None


def _attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, rate: float) -> Tensor:
    """On processors the fused kernel has no dropout, and in bf16 it is slow without AMX."""
    if not rate and (query.dtype != torch.bfloat16 or _HAS_AMX):
        return scaled_dot_product_attention(query, key, value, mask)
    bias = torch.where(mask, 0.0, -torch.inf).to(query.dtype).expand(-1, query.shape[1], -1, -1)
    n_heads = max(SCORES_AT_ONCE // (query.shape[2] * key.shape[2]), 1)
    parts = query * query.shape[-1] ** -0.5, key, value, bias
    contexts = [
        dropout((q @ k.mT).add_(b).softmax(dim=-1), rate) @ v
        for q, k, v, b in zip(*(each.flatten(0, 1).split(n_heads) for each in parts), strict=True)
    ]
    return (torch.cat(contexts) if contexts[1:] else contexts[0]).view(query.shape)


def _forward(
    module: nn.Module, *inputs: Any, layout: Layout | None = None, **options: Any
) -> tuple[Tensor, None]:
    """Serve transformers' layers. Without a layout, they work as they always do."""
    if layout is None:
        return sdpa_attention_forward(module, *inputs, **options)
    query, key, value = (heads.transpose(1, 2).flatten(0, 1).flatten(1) for heads in inputs[:3])
    return layout.attend(query, key, value, options["dropout"])[None], None


AttentionInterface.register(IMPLEMENTATION, _forward)
AttentionMaskInterface.register(IMPLEMENTATION, sdpa_mask)
