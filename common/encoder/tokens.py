"""Texts into token ids, once, and where their words and characters went."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import batched

import numpy as np
from numpy.typing import ArrayLike
from tokenizers import Encoding, Regex, Tokenizer, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from ..graph.vocabulary import Sequences

TEXTS_AT_ONCE = 512


@dataclass(frozen=True)
class Tokens(Sequences):
    """Tokenised texts end to end, each between its [CLS] and [SEP]. `n_cut` were too long."""

    n_cut: int = 0
    segments: np.ndarray | None = None  # 0 or 1 for each of `ids`

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Give the places in `ids` of the tokens of these rows, row after row."""
        return ranges(self.starts[rows], self.lengths_of(rows))

    def lengths_of(self, rows: np.ndarray) -> np.ndarray:
        return self.starts[rows + 1] - self.starts[rows]


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Join `arange(start, start + length)` for each pair."""
    return np.arange(lengths.sum()) + np.repeat(starts - (lengths.cumsum() - lengths), lengths)


def tokenise(tokenizer: PreTrainedTokenizerFast, texts: Sequence[str], max_length: int) -> Tokens:
    first, last, room = tokenizer.cls_token_id, tokenizer.sep_token_id, max_length - 2
    n_cut = 0

    def rows() -> Iterator[list[int]]:
        nonlocal n_cut
        for encoding in split(tokenizer, texts):
            n_cut += len(encoding) > room
            yield [first, *encoding.ids[:room], last]  # pyright: ignore[reportReturnType]

    joined = Sequences.join(rows())
    return Tokens(joined.ids, joined.starts, n_cut)


def align(
    tokenizer: PreTrainedTokenizerFast,
    texts: Sequence[str],
    spans: Sequence[ArrayLike],
    max_length: int,
) -> list[np.ndarray]:
    """Turn each text's half-open character spans into token spans, in which [CLS] is 0.

    A span that has no token, or loses any to the cut, becomes (0, 0).
    """
    aligned = []
    for encoding, characters in zip(split(tokenizer, texts, offsets=True), spans, strict=True):
        token_starts, token_ends = np.array(encoding.offsets, np.int64).reshape(-1, 2).T
        starts, ends = np.array(characters, np.int64).reshape(-1, 2).T
        first = np.searchsorted(token_ends, starts, side="right")
        stop = np.searchsorted(token_starts, ends, side="left")
        whole = (starts < ends) & (first < stop) & (stop <= max_length - 2)
        aligned.append((np.stack([first, stop], axis=1) + 1) * whole[:, None])
    return aligned


def join_words(words: Sequence[str]) -> tuple[str, np.ndarray]:
    """Join words with spaces, and give the character span of each."""
    lengths = np.array([len(word) for word in words], np.int64)
    ends = (lengths + 1).cumsum() - 1
    return " ".join(words), np.stack([ends - lengths, ends], axis=1)


def split(
    tokenizer: PreTrainedTokenizerFast, texts: Sequence[str], *, offsets: bool = False
) -> Iterator[Encoding]:
    """Split texts into pieces of the vocabulary, with nothing added and nothing cut."""
    for chunk in batched(texts, TEXTS_AT_ONCE, strict=False):
        encodable = [text.encode(errors="replace").decode() for text in chunk]  # lone surrogates
        with _reading_literally(tokenizer) as backend:
            encode = backend.encode_batch if offsets else backend.encode_batch_fast
            encodings = encode(encodable, add_special_tokens=False)
        yield from encodings


@contextmanager
def _reading_literally(tokenizer: PreTrainedTokenizerFast) -> Generator[Tokenizer]:
    """Keep a "[SEP]" or "</s>" that someone typed from becoming the special token."""
    backend = tokenizer.backend_tokenizer
    backend.no_truncation()
    backend.no_padding()
    backend.encode_special_tokens = True
    # That is not enough for SentencePiece, whose ordinary pieces include the special ones.
    heads = (f"{re.escape(t[0])}(?={re.escape(t[1:])})" for t in tokenizer.all_special_tokens)
    breaker = pre_tokenizers.Split(Regex("|".join(heads)), "isolated")
    own = backend.pre_tokenizer
    backend.pre_tokenizer = pre_tokenizers.Sequence([own, breaker]) if own else breaker
    try:
        yield backend
    finally:
        backend.pre_tokenizer = own
