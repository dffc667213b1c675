"""The BERT encoder: any BERT-like model, with or without entity markers."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from ...common.encoder.encoder import Encoder
from ...common.encoder.tokens import ranges, split
from ..instances import Instance, Span
from .base import InstanceEncoder
from .windows import Frame, Windows, distance_to, make_windows

MARKERS = "##@@"  # the authors' characters, from whose vectors the four reserved markers start

# The context's weights: the words between the names count most, and all fade with distance.
FADE_BETWEEN, FADE_OUTSIDE, WEIGHT_OUTSIDE = 0.9, 0.8, 0.5


class BertEncoder(InstanceEncoder):
    """With `markers`, the last four rows of the embeddings open and close the head and the tail.

    Pooling "first" gives the state of [CLS]; "names" joins the means of head, tail and context.
    """

    def __init__(
        self, encoder: Encoder, *, markers: bool, pooling: str, max_length: int, mask_names: bool
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.settings = {
            "markers": markers,
            "pooling": pooling,
            "max_length": max_length,
            "mask_names": mask_names,
        }
        self.eval()

    @property
    def width(self) -> int:
        return self.encoder.width * (3 if self.settings["pooling"] == "names" else 1)

    def windows(self, instances: Sequence[Instance]) -> Windows:
        # Two names that share a token each get a copy, which needs a spare position.
        max_length = min(self.settings["max_length"], self.encoder.max_length - 4)
        return make_windows(instances, self._split, self._frame, max_length)

    def forward(self, windows: Windows, rows: np.ndarray) -> Tensor:
        distinct, own = np.unique(windows.window_of[rows], return_inverse=True)
        if self.settings["pooling"] == "first":
            return self.encoder.pooled(windows.tokens, distinct)[torch.from_numpy(own)]
        lengths = windows.tokens.lengths_of(distinct)
        states = self.encoder.states(windows.tokens, distinct)
        starts = lengths.cumsum() - lengths
        return pool_names(states, starts[own], lengths[own], windows.spans[rows])

    def training_on(self, windows: Windows) -> AbstractContextManager[None]:
        return self.encoder.training_on(windows.tokens)

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)

    def arithmetic(self) -> str:
        vocabulary = json.dumps(sorted(self.encoder.tokenizer.get_vocab().items()))
        words = hashlib.sha256(vocabulary.encode()).hexdigest()
        return f"{self.device.type} {self.encoder.bf16} {words}"

    @cached_property
    def _frame(self) -> Frame:
        tokenizer: Any = self.encoder.tokenizer
        end = self.encoder.model.config.vocab_size
        unknown = tokenizer.unk_token_id or 0
        mask = unknown if tokenizer.mask_token_id is None else tokenizer.mask_token_id
        marked = self.settings["markers"]
        return Frame(
            unknown=unknown,
            sentence=((tokenizer.cls_token_id,), (tokenizer.sep_token_id,)),
            head=((end - 4,), (end - 3,)) if marked else ((), ()),
            tail=((end - 2,), (end - 1,)) if marked else ((), ()),
            mask=(mask,) if self.settings["mask_names"] else (),
        )

    def _split(self, texts: list[str]) -> Iterator[tuple[list[int], list[Span]]]:
        for encoding in split(self.encoder.tokenizer, texts, offsets=True):
            yield encoding.ids, encoding.offsets


def pool_names(
    states: Tensor, starts: np.ndarray, lengths: np.ndarray, spans: np.ndarray
) -> Tensor:
    """Join the weighted means of head, tail and context, from `states[start : start + length]`."""
    places = ranges(np.zeros_like(lengths), lengths)
    head, tail = np.repeat(spans, lengths, axis=0).transpose(1, 2, 0)
    to_head, to_tail = distance_to(places, *head), distance_to(places, *tail)
    distance = np.minimum(to_head, to_tail)
    between = (places > np.minimum(head[0], tail[0])) & (places < np.maximum(head[0], tail[0]))
    context = np.where(between, FADE_BETWEEN**distance, WEIGHT_OUTSIDE * FADE_OUTSIDE**distance)

    offsets = lengths.cumsum() - lengths
    bags = [torch.as_tensor(x, device=states.device) for x in (ranges(starts, lengths), offsets)]
    means = []
    for weights in (to_head == 0, to_tail == 0, context * (distance > 0)):
        shares = weights / np.repeat(np.add.reduceat(weights * 1.0, offsets), lengths)
        shares = torch.as_tensor(shares, dtype=states.dtype, device=states.device)
        means.append(embedding_bag(bags[0], states, bags[1], mode="sum", per_sample_weights=shares))
    return torch.cat(means, dim=1)


def swap_names(vectors: np.ndarray) -> np.ndarray:
    """Without markers, these are the vectors of the same sentences with head and tail swapped."""
    head, tail, context = np.split(vectors, 3, axis=1)
    return np.hstack([tail, head, context])


@torch.no_grad()
def add_markers(encoder: Encoder) -> None:
    """Append four rows to the embeddings. No text can spell them, unlike `#` and `@`."""
    like = [(each.ids or [0])[-1] for each in split(encoder.tokenizer, list(MARKERS))]
    n_words = encoder.model.config.vocab_size
    table = encoder.model.resize_token_embeddings(n_words + len(MARKERS), mean_resizing=False)
    table.weight[n_words:] = table.weight[like]


def keep_layers(encoder: Encoder, n_layers: int) -> None:
    """Drop the layers above the first `n_layers`, in the families that keep them in a list."""
    model = encoder.model
    stack = getattr(model, "transformer", None) or getattr(model, "encoder", None)
    if stack is not None and hasattr(stack, "layer") and n_layers < encoder.n_layers:
        stack.layer = stack.layer[:n_layers]
        model.config.num_hidden_layers = n_layers
