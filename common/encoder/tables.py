"""Growing an encoder's embedding tables: a second segment, and more positions.

The config records each change, so a saved encoder loads with it.
"""

from typing import Any

import torch
from torch import Tensor, nn


def add_second_segment(model: Any) -> None:
    """Give a model without one (RoBERTa, DistilBERT) a row for it in its word table, all zeros."""
    if getattr(model.config, "type_vocab_size", 0) < 2 and segment_row(model) is None:
        table = model.get_input_embeddings()
        model.config.segment_row = table.num_embeddings
        _append(table, torch.zeros_like(table.weight[:1]))
        model.config.vocab_size = table.num_embeddings


def segment_row(model: Any) -> int | None:
    return getattr(model.config, "segment_row", None)


def model_inputs(model: Any, ids: Tensor, segments: Tensor | None) -> dict[str, Tensor | None]:
    """Give the arguments by which the model takes these tokens with their segments, 0 or 1."""
    if segments is None:
        return {"input_ids": ids}
    if (row := segment_row(model)) is None:
        if getattr(model.config, "type_vocab_size", 0) < 2:
            raise RuntimeError("This encoder has one segment. Call `add_second_segment` first.")
        return {"input_ids": ids, "token_type_ids": segments}
    words = model.get_input_embeddings()
    embedded = words(ids) + segments[..., None] * words(ids.new_tensor(row))
    return {"input_ids": None, "inputs_embeds": embedded}


def add_positions(model: Any, n_more: int) -> None:
    """Lengthen the position table, if there is one, with copies of its last row."""
    n_positions = model.config.max_position_embeddings + n_more
    model.config.max_position_embeddings = n_positions
    embeddings: Any = getattr(model, "embeddings", None)
    if isinstance(table := getattr(embeddings, "position_embeddings", None), nn.Embedding):
        _append(table, table.weight[-1:].expand(n_more, -1))
    positions = torch.arange(n_positions, device=model.device)[None]
    for name, values in (("position_ids", positions), ("token_type_ids", positions * 0)):
        if hasattr(embeddings, name):  # the defaults of these arguments
            setattr(embeddings, name, values)


def _append(table: nn.Embedding, rows: Tensor) -> None:
    table.weight = nn.Parameter(torch.cat([table.weight, rows]).detach())
    table.num_embeddings = len(table.weight)
