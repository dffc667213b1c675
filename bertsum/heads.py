"""The three summarisation heads of Liu 2019. Each turns sentence vectors into one logit apiece.

All take `vectors` (documents, sentences, width), and `mask` and `positions` (documents, sentences).
Padding comes last, and changes no real sentence's logit.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from .config import BertSumConfig

N_HEADS = 8
FEED_FORWARD = 2048
EPSILON = 1e-6


class LinearHead(nn.Module):
    """The simple classifier, ŷ = σ(W T + b). The other heads put layers before it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.output = nn.Linear(width, 1)

    def forward(self, vectors: Tensor, mask: Tensor, positions: Tensor) -> Tensor:
        return self.output(self.contextualise(vectors, mask, positions)).squeeze(-1)

    def contextualise(self, vectors: Tensor, mask: Tensor, positions: Tensor) -> Tensor:
        return vectors


class TransformerHead(LinearHead):
    """The inter-sentence transformer: h⁰ = T + PosEmb, then each layer in turn."""

    def __init__(self, width: int, n_layers: int, dropout: float) -> None:
        super().__init__(width)
        self.layers = nn.ModuleList(_Layer(width, dropout, n == 0) for n in range(n_layers))
        self.norm = nn.LayerNorm(width, EPSILON)

    def contextualise(self, vectors: Tensor, mask: Tensor, positions: Tensor) -> Tensor:
        states = vectors + sinusoids(positions, vectors.shape[-1])
        for layer in self.layers:
            states = layer(states, mask)
        return self.norm(states)


class LstmHead(LinearHead):
    """A layer-normalised LSTM in each direction, with the input added back."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__(width)
        self.onward = _Lstm(width, width // 2)
        self.backward = _Lstm(width, width - width // 2)
        self.dropout = nn.Dropout(dropout)

    def contextualise(self, vectors: Tensor, mask: Tensor, positions: Tensor) -> Tensor:
        backward = self.backward(vectors.flip(1), mask.flip(1)).flip(1)
        return vectors + self.dropout(torch.cat([self.onward(vectors, mask), backward], dim=-1))


def make_head(width: int, config: BertSumConfig) -> LinearHead:
    match config.head:
        case "transformer":
            head = TransformerHead(width, config.layers, config.dropout)
        case "lstm":
            head = LstmHead(width, config.dropout)
        case _:
            head = LinearHead(width)
    for parameter in head.parameters():
        if parameter.ndim > 1:
            nn.init.xavier_uniform_(parameter)
    return head


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """Sines in the even columns and cosines in the odd ones (Vaswani et al. 2017)."""
    rates = 10_000 ** (-torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions[..., None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(-2)[..., :width]


class _Layer(nn.Module):
    """As in the authors' code, a norm comes before each sublayer but the first attention."""

    def __init__(self, width: int, dropout: float, is_first: bool) -> None:
        super().__init__()
        self.n_heads = math.gcd(N_HEADS, width)
        self.norm = nn.Identity() if is_first else nn.LayerNorm(width, EPSILON)
        self.query, self.key, self.value, self.merge = (nn.Linear(width, width) for _ in range(4))
        self.dropout = nn.Dropout(dropout)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width, EPSILON),
            nn.Linear(width, FEED_FORWARD),
            nn.GELU("tanh"),
            nn.Dropout(dropout),
            nn.Linear(FEED_FORWARD, width),
            nn.Dropout(dropout),
        )

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        normed = self.norm(states)
        query, key, value = (  # (documents, heads, sentences, head width)
            project(normed).unflatten(-1, (self.n_heads, -1)).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        rate = self.dropout.p * self.training
        context = scaled_dot_product_attention(query, key, value, mask[:, None, None], rate)
        states = states + self.dropout(self.merge(context.transpose(1, 2).flatten(2)))
        return states + self.feed_forward(states)


class _Lstm(nn.Module):
    """(F, I, O, G) = LN(W h) + LN(W T); C = σ(F) C + σ(I) tanh(G); h = σ(O) tanh(LN(C))."""

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.units = units
        self.from_input = nn.Sequential(nn.Linear(width, 4 * units), nn.LayerNorm(4 * units))
        self.from_hidden = nn.Sequential(nn.Linear(units, 4 * units), nn.LayerNorm(4 * units))
        self.cell_norm = nn.LayerNorm(units)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        hidden = cell = vectors.new_zeros(len(vectors), self.units)
        states = []
        for given, real in zip(self.from_input(vectors).unbind(1), mask.T[..., None], strict=True):
            forget, admit, emit, content = (given + self.from_hidden(hidden)).chunk(4, dim=-1)
            cell = (forget.sigmoid() * cell + admit.sigmoid() * content.tanh()) * real
            hidden = emit.sigmoid() * self.cell_norm(cell).tanh() * real
            states.append(hidden)
        return torch.stack(states, dim=1)
