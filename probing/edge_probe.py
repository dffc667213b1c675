"""The edge probe (Tenney et al. 2019), as a stack of independent probes that run together.

Every parameter has one entry for each probe along its first axis, and no probe reads another's.
They start from the same weights and meet the same batches and dropout masks, as runs with one
seed would, so training the stack equals training its probes one by one.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..common.encoder.dropout import dropout
from .config import ProbingConfig
from .targets import Batch, Slot


def layer_caps(n_layers: int) -> Tensor:
    """Let probe P(l) mix layers 0 to l: (probes, layers)."""
    return torch.ones(n_layers, n_layers, dtype=torch.bool).tril()


class ScalarMix(nn.Module):
    """h = γ Σ_l s_l h(l), with s = softmax(a) over the layers that each probe is allowed."""

    allowed: Tensor

    def __init__(self, allowed: Tensor) -> None:
        super().__init__()
        self.register_buffer("allowed", allowed.clone())
        self.logits = nn.Parameter(torch.zeros(allowed.shape))
        self.gamma = nn.Parameter(torch.ones(len(allowed), 1))

    def weights(self) -> Tensor:
        return self.logits.masked_fill(~self.allowed, -torch.inf).softmax(dim=1)

    def forward(self, states: Tensor) -> Tensor:
        """Mix (layers, pieces, width) into (probes, pieces, width)."""
        scaled = (self.gamma * self.weights()).to(states.dtype)
        return (scaled @ states.flatten(1)).view(-1, *states.shape[1:])


class Linear(nn.Module):
    """One affine map for each probe: (probes, rows, inputs) into (probes, rows, outputs)."""

    def __init__(self, n_probes: int, n_inputs: int, n_outputs: int, fan_in: int = 0) -> None:
        super().__init__()
        bound = (fan_in or n_inputs) ** -0.5  # as in `nn.Linear`
        weight, bias = torch.empty(n_inputs, n_outputs), torch.empty(1, n_outputs)
        self.weight = nn.Parameter(weight.uniform_(-bound, bound).repeat(n_probes, 1, 1))
        self.bias = nn.Parameter(bias.uniform_(-bound, bound).repeat(n_probes, 1, 1))

    def forward(self, values: Tensor) -> Tensor:
        return torch.baddbmm(self.bias.to(values.dtype), values, self.weight.to(values.dtype))


class SpanAttention(nn.Module):
    """e_i = W h_i + b, and r = Σ_i softmax(v · e_i) e_i over the pieces of a span."""

    def __init__(self, n_probes: int, width: int, size: int) -> None:
        super().__init__()
        self.projection = Linear(n_probes, width, size)
        query = torch.empty(1, size).uniform_(-(size**-0.5), size**-0.5)
        self.query = nn.Parameter(query.repeat(n_probes, 1, 1))

    def forward(self, mixed: Tensor, slot: Slot) -> Tensor:
        """Pool (probes, pieces, width) into (probes, spans, size)."""
        projected = self.projection(mixed).float()
        n_probes, n_pieces, size = projected.shape
        scores = (projected * self.query).sum(dim=-1).index_select(1, slot.members)
        attention = _softmax_within_spans(scores, slot)
        probe = torch.arange(n_probes, device=mixed.device)[:, None]
        pooled = functional.embedding_bag(  # a weighted sum that copies no member
            (slot.members + probe * n_pieces).flatten(),
            projected.view(-1, size),
            (slot.starts + probe * len(slot.members)).flatten(),
            mode="sum",
            per_sample_weights=attention.flatten(),
        )
        return pooled.view(n_probes, -1, size).to(mixed.dtype)


class EdgeProbes(nn.Module):
    """`allowed` (probes, layers) says which layers each probe may mix."""

    def __init__(
        self,
        allowed: Tensor,
        width: int,
        n_spans: int,
        n_labels: int,
        config: ProbingConfig,
        *,
        softmax: bool = False,
    ) -> None:
        super().__init__()
        n, size = len(allowed), config.projection_size
        has_mlp = config.classifier == "mlp"
        hidden = config.hidden_size if has_mlp else n_labels
        self.config, self.softmax = config, softmax
        self.mix = ScalarMix(allowed)
        self.pooling = nn.ModuleList(SpanAttention(n, width, size) for _ in range(n_spans))
        # W [r1; r2] = W1 r1 + W2 r2, so a span that many targets share is multiplied once.
        self.first = nn.ModuleList(Linear(n, size, hidden, n_spans * size) for _ in range(n_spans))
        self.output = Linear(n, hidden, n_labels) if has_mlp else None
        if has_mlp:
            self.norm_gain = nn.Parameter(torch.ones(n, 1, hidden))
            self.norm_shift = nn.Parameter(torch.zeros(n, 1, hidden))

    def __len__(self) -> int:
        return len(self.mix.allowed)

    def forward(self, batch: Batch, dtype: torch.dtype = torch.float32) -> Tensor:
        """Give the logits (probes, targets, labels). The large products run in `dtype`."""
        # Dropping the same entries of every layer drops them from every mix.
        kept = self._mask(batch.states[:, 0], self.config.input_dropout, dtype)
        states = batch.states.to(dtype, copy=True).mul_(kept[:, None])
        parts = []
        for pool, first, slot in zip(self.pooling, self.first, batch.slots, strict=True):
            spans = pool(self.mix(_layers_first(states, slot.pieces)), slot)
            parts.append(first(spans).index_select(1, slot.span_of_target))
        logits = sum(parts[1:], parts[0])
        if self.output:
            hidden = functional.layer_norm(logits.tanh(), logits.shape[-1:])
            hidden = hidden * self.norm_gain.to(dtype) + self.norm_shift.to(dtype)
            logits = self.output(hidden * self._mask(hidden[0], self.config.dropout, dtype))
        return logits[:, : len(batch.gold)].float()

    def probabilities(self, logits: Tensor) -> Tensor:
        return logits.softmax(dim=-1) if self.softmax else logits.sigmoid()

    def nats(self, logits: Tensor, gold: Tensor) -> Tensor:
        """Give each label's cross-entropy: (probes, targets, labels)."""
        if self.softmax:
            return -gold * logits.log_softmax(dim=-1)
        gold = gold.expand_as(logits)
        return functional.binary_cross_entropy_with_logits(logits, gold, reduction="none")

    def loss(self, logits: Tensor, gold: Tensor) -> Tensor:
        """Give each probe's cross-entropy, averaged over targets and labels: (probes,)."""
        return self.nats(logits, gold).mean(dim=(1, 2))

    @torch.no_grad()
    def start_at(self, frequencies: Tensor) -> None:
        """Set the last bias so that an untrained probe predicts about the labels' frequencies."""
        last = self.output or self.first[0]
        last.get_parameter("bias").copy_(frequencies.log() if self.softmax else frequencies.logit())

    def _mask(self, like: Tensor, rate: float, dtype: torch.dtype) -> Tensor:
        ones = torch.ones(like.shape, dtype=dtype, device=like.device)
        return dropout(ones, rate) if self.training else ones


def _layers_first(states: Tensor, pieces: Tensor) -> Tensor:
    """Take pieces of (pieces, layers, width) as (layers, pieces, width), in one copy."""
    _, n_layers, width = states.shape
    rows = pieces * n_layers + torch.arange(n_layers, device=pieces.device)[:, None]
    return states.reshape(-1, width).index_select(0, rows.flatten()).view(n_layers, -1, width)


def _softmax_within_spans(scores: Tensor, slot: Slot) -> Tensor:
    spans = slot.span_of_member
    zeros = scores.new_zeros(len(scores), len(slot.starts))
    peaks = zeros.scatter_reduce(
        1, spans.expand_as(scores), scores.detach(), "amax", include_self=False
    )
    weights = (scores - peaks.index_select(1, spans)).exp()
    return weights / zeros.index_add(1, spans, weights).index_select(1, spans)
