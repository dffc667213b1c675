"""BertSum's input: `[CLS] sentence [SEP]` for each sentence, end to end, in interval segments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..common.encoder.encoder import Encoder
from ..common.encoder.tokens import Tokens
from .config import BertSumConfig

PASSAGE_SENTENCES = 128  # bounds the head's attention, so time is linear in a document's length
SENTENCE_TOKENS = 200


@dataclass(frozen=True)
class Passage:
    """Sentences that the head sees together. The encoder reads them a window at a time."""

    indices: np.ndarray  # of the sentences, in the document
    offset: int  # the number of sentences that were read before these
    ids: np.ndarray
    lengths: np.ndarray  # tokens of each sentence, with its markers
    windows: np.ndarray  # sentences in each window


type Reading = Sequence[Passage]


def marked(encoder: Encoder, sentences: Sequence[str], max_length: int) -> list[np.ndarray]:
    """Give each sentence's tokens, between its own [CLS] and [SEP]."""
    tokens = encoder.tokenise(sentences, min(SENTENCE_TOKENS + 2, max_length))
    return np.split(tokens.ids, tokens.starts[1:-1])


def read_whole(encoder: Encoder, sentences: Sequence[str], max_length: int) -> Reading:
    """Read every sentence."""
    rows, passages = marked(encoder, sentences, max_length), []
    for indices in np.array_split(np.arange(len(rows)), -(-len(rows) // PASSAGE_SENTENCES)):
        own = [rows[index] for index in indices]
        lengths = np.array(list(map(len, own)))
        windows = np.array(list(_window_sizes(lengths, max_length)))
        passages.append(Passage(indices, int(indices[0]), np.concat(own), lengths, windows))
    return passages


def read_start(encoder: Encoder, sentences: Sequence[str], config: BertSumConfig) -> Reading:
    """Read as the authors do: no short sentences, and one window, cut so that it ends in [SEP]."""
    indices = [i for i, each in enumerate(sentences) if len(each.split()) > config.short_words]
    indices = (indices or list(range(len(sentences))))[: config.most_sentences]
    rows = marked(encoder, [sentences[index] for index in indices], config.max_length)
    starts = np.cumsum([0, *map(len, rows[:-1])])
    starts = starts[starts < config.max_length - 1]  # a sentence counts if its [CLS] survives
    ids = np.concat(rows[: len(starts)])[: config.max_length]
    ids[-1] = encoder.tokenizer.sep_token_id
    lengths = np.diff(starts, append=len(ids))
    return [Passage(np.array(indices[: len(starts)]), 0, ids, lengths, np.array([len(starts)]))]


def visible(reading: Reading) -> np.ndarray:
    return np.concat([passage.indices for passage in reading])


def as_tokens(passages: Sequence[Passage], *, segments: bool) -> Tokens:
    """Make a row of each window. Its sentences are in segments 0, 1, 0, and so on."""
    lengths = np.concat([passage.lengths for passage in passages])
    windows = np.concat([passage.windows for passage in passages])
    firsts = windows.cumsum() - windows
    places = np.arange(len(lengths)) - np.repeat(firsts, windows)
    return Tokens(
        np.concat([passage.ids for passage in passages]),
        np.append(0, np.add.reduceat(lengths, firsts).cumsum()),
        segments=np.repeat(places % 2, lengths) if segments else None,
    )


def _window_sizes(lengths: np.ndarray, max_length: int) -> Iterator[int]:
    size = n_tokens = 0
    for length in lengths.tolist():
        if n_tokens + length > max_length:
            yield size
            size = n_tokens = 0
        size, n_tokens = size + 1, n_tokens + length
    yield size
