"""Two ways through a transformers model, with the same result: padded, and packed.

Both take the ids of some texts end to end, sorted by length, and give the states of the
"first" tokens (texts, width), of all "markers", which are every [CLS] (markers, width), of the
"last" layer (tokens, width) or of "all" layers (tokens, layers + 1, width).
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import embedding_bag

from .attention import Layout
from .tables import model_inputs
from .tokens import ranges

type Wanted = Literal["first", "markers", "last", "all"]

PACKABLE = frozenset({"bert", "camembert", "distilbert", "roberta", "xlm-roberta"})
ROW_STEP = 32  # tokens; a bf16 kernel is compiled for each new shape, so shapes should recur
# All but cuDNN's, which is compiled anew for each shape of batch.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def first_position(model: Any) -> int:
    """RoBERTa and its kin number positions from after the padding index."""
    table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return 0 if padding is None else padding + 1


def means_of(states: Tensor, lengths: np.ndarray) -> Tensor:
    """Average each run of `lengths` rows: (tokens, width) into (runs, width)."""
    starts = torch.as_tensor(lengths.cumsum() - lengths, device=states.device)
    return embedding_bag(torch.arange(len(states), device=states.device), states, starts)


def padded_pass(
    model: Any, ids: Tensor, lengths: np.ndarray, wanted: Wanted, segments: Tensor | None = None
) -> Tensor:
    """Run any encoder on any device, through its ordinary `forward`."""
    mask = torch.as_tensor(np.arange(lengths.max()) < lengths[:, None], device=ids.device)
    padded = ids.new_full(mask.shape, model.config.pad_token_id or 0).masked_scatter(mask, ids)
    if segments is not None:
        segments = torch.zeros_like(padded).masked_scatter(mask, segments)
    inputs = model_inputs(model, padded, segments)
    with sdpa_kernel(_KERNELS):
        output = model(**inputs, attention_mask=mask.long(), output_hidden_states=wanted == "all")
    if wanted == "all":
        return torch.stack([states[mask] for states in output.hidden_states], dim=1)
    if wanted == "markers":
        return output.last_hidden_state[padded == ids[0]]
    return output.last_hidden_state[:, 0] if wanted == "first" else output.last_hidden_state[mask]


def packed_pass(
    model: Any, ids: Tensor, lengths: np.ndarray, wanted: Wanted, segments: Tensor | None = None
) -> Tensor:
    """Run the texts as one row, so that each weight meets all tokens in a single product."""
    n_wanted = len(lengths) if wanted == "first" else len(ids)
    if wanted == "markers":
        n_wanted = int((ids == ids[0]).sum())
    if filler := -len(ids) % ROW_STEP:  # one more text, whose states are thrown away
        ids, lengths = torch.cat([ids, ids[:1].expand(filler)]), np.append(lengths, filler)
        if segments is not None:
            segments = torch.cat([segments, segments.new_zeros(filler)])
    return _through_layers(model, ids, lengths, wanted, segments)[:n_wanted]


def _through_layers(
    model: Any, ids: Tensor, lengths: np.ndarray, wanted: Wanted, segments: Tensor | None = None
) -> Tensor:
    layout = Layout(lengths, model.config.num_attention_heads)
    positions = torch.from_numpy(ranges(np.full_like(lengths, first_position(model)), lengths))
    inputs = model_inputs(model, ids[None], None if segments is None else segments[None])
    states = model.embeddings(**inputs, position_ids=positions[None])
    if torch.is_autocast_enabled("cpu"):
        states = states.bfloat16()  # or each layer would convert to and fro
    layers = (model.transformer if hasattr(model, "transformer") else model.encoder).layer
    earlier = []
    for layer in layers:
        if wanted == "first" and layer is layers[-1]:
            return _tokens_through(layer, states[0], layout.starts, layout.attend_from_first)
        if wanted == "markers" and layer is layers[-1]:
            places = (ids == ids[0]).nonzero()[:, 0]
            return _tokens_through(layer, states[0], places, partial(layout.attend_from, places))
        if wanted == "all":
            earlier.append(states[0])
        states = layer(states, layout=layout)
    return torch.stack([*earlier, states[0]], dim=1) if wanted == "all" else states[0]


def _tokens_through(
    layer: Any, states: Tensor, places: Tensor, attend: Callable[..., Tensor]
) -> Tensor:
    """Apply a layer to some tokens alone. The others supply only keys and values."""
    chosen = states[places]
    if hasattr(layer, "ffn"):  # DistilBERT's names
        own = layer.attention
        projected = own.q_lin(chosen), own.k_lin(states), own.v_lin(states)
        context = attend(*projected, own.dropout.p * own.training)
        attended = layer.sa_layer_norm(own.out_lin(context) + chosen)
        return layer.output_layer_norm(layer.ffn(attended) + attended)
    own = layer.attention.self
    projected = own.query(chosen), own.key(states), own.value(states)
    context = attend(*projected, own.dropout.p * own.training)
    return layer.feed_forward_chunk(layer.attention.output(context, chosen))
