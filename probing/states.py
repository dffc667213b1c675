"""What a probe reads: a vector for every layer of every piece, and where each word's pieces are."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel

from ..common.encoder.cache import cached_encodings, check_room_for
from ..common.encoder.encoder import Encoder
from ..common.encoder.pretrained import quiet
from ..common.encoder.tokens import Tokens
from ..common.training.seeding import seeded
from .tasks import Task, Words

SHARED_FROM = 0.5  # the share of a task's sentences that another must have, to share its cache


@dataclass(frozen=True)
class Pieces:
    """Tokenised sentences. Each has an array (words, 2) of its words' rows in `tokens.ids`.

    A word with no piece has an empty range, and one that was cut off has (-1, -1).
    """

    tokens: Tokens
    of_words: Mapping[Words, np.ndarray]

    @classmethod
    def of(cls, encoder: Encoder, sentences: Iterable[Words], max_length: int) -> Self:
        ordered = sorted(set(sentences))  # the same sentences make the same cache, in any order
        tokens, spans = encoder.tokenise_words(ordered, max_length)
        limit, of_words = min(max_length, encoder.max_length), {}
        for words, own, (first, end) in zip(ordered, spans, pairwise(tokens.starts), strict=True):
            of_words[words] = own + first
            if end - first == limit:
                last_whole = np.flatnonzero(own[:, 1]).max(initial=-1)
                of_words[words][last_whole + 1 :] = -1
        return cls(tokens, of_words)


@dataclass(frozen=True)
class States:
    """`read` takes rows of `pieces.tokens.ids`, and gives (rows, layers, width)."""

    pieces: Pieces
    n_layers: int  # the embeddings are one of them
    width: int
    read: Callable[[np.ndarray], Tensor]


def corpora_of(tasks: Sequence[Task]) -> list[frozenset[Words]]:
    """Give each task the sentences to encode with its own, so that shared ones are encoded once."""
    groups: list[set[Words]] = []
    chosen: list[set[Words] | frozenset[Words]] = []
    for task in tasks:
        if task.corpus is not None:
            chosen.append(task.corpus)
            continue
        own = task.sentences()
        group = next((g for g in groups if len(own & g) >= SHARED_FROM * len(own)), None)
        if group is None:
            groups.append(group := set())
        group |= own
        chosen.append(group)
    return [frozenset(group) for group in chosen]


def cached_states(encoder: Encoder, corpora: Sequence[Pieces]) -> list[States]:
    """Encode what the cache lacks, once it is known that all of it will fit."""
    check_room_for(encoder, [each.tokens for each in corpora], "all", dtype="float16")
    states = []
    for number, pieces in enumerate(corpora, start=1):
        title = f"Encoding corpus {number} of {len(corpora)}"
        cache = cached_encodings(encoder, pieces.tokens, "all", dtype="float16", title=title)
        _, n_layers, width = cache.shape
        states.append(States(pieces, n_layers, width, partial(_read_rows, cache)))
    return states


def fresh_states(encoder: Encoder, sentences: Iterable[Words], max_length: int) -> States:
    """Encode a few sentences in memory, and in float32, where none affects another's rounding."""
    pieces = Pieces.of(encoder, sentences, max_length)
    precision, encoder.precision = encoder.precision, "fp32"
    try:
        with torch.no_grad():
            values = encoder.states(pieces.tokens, range(len(pieces.tokens)), all_layers=True)
    finally:
        encoder.precision = precision
    return States(pieces, encoder.n_layers + 1, encoder.width, lambda rows: values[rows])


def lexical_states(encoder: Encoder, states: States) -> States:
    """The lexical baseline: normalised word embeddings, without the positions that layer 0 has."""
    embeddings: Any = encoder.model.get_input_embeddings()
    parts = getattr(encoder.model, "embeddings", embeddings).modules()
    normalise = next((part for part in parts if isinstance(part, nn.LayerNorm)), nn.Identity())
    ids = torch.from_numpy(states.pieces.tokens.ids).long().to(encoder.device)

    @torch.no_grad()
    def read(rows: np.ndarray) -> Tensor:
        return normalise(embeddings(ids[rows]))[:, None]

    return replace(states, n_layers=1, width=embeddings.embedding_dim, read=read)


def random_twin(encoder: Encoder, seed: int, *, keep_embeddings: bool) -> Encoder:
    """The same architecture and tokenizer, with fresh weights."""
    with quiet(), seeded(seed):
        config = copy.deepcopy(encoder.model.config)
        model = AutoModel.from_config(config, attn_implementation="eager", dtype=torch.float32)
    if keep_embeddings:
        model.embeddings = copy.deepcopy(encoder.model.embeddings)
    settings: dict[str, Any] = {
        "token_budget": encoder.token_budget,
        "precision": encoder.precision,
    }
    return Encoder(model, encoder.tokenizer, encoder.name, **settings).to(encoder.device)


def _read_rows(cache: Any, rows: np.ndarray) -> Tensor:
    """Read from the file: through its memory map, all gigabytes would count as our memory."""
    values = np.empty((len(rows), *cache.shape[1:]), cache.dtype)
    breaks = (np.flatnonzero(np.diff(rows) != 1) + 1).tolist()
    with open(cache.filename, "rb") as file:  # noqa: PTH123
        for first, end in pairwise([0, *breaks, len(rows)]):
            file.seek(cache.offset + int(rows[first]) * cache.strides[0])
            file.readinto(values[first:end].data.cast("B"))
    return torch.from_numpy(values)
