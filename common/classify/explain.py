"""Which words drove an answer, found by deleting each and asking the model again."""

from collections.abc import Callable, Sequence
from itertools import batched

import numpy as np
from scipy.special import logsumexp
lazy import regex

from ..errors import InputError
from ..graph.cleaning import fold

# Deleting every word of a long text in turn would take time quadratic in its length.
MAX_CANDIDATES = 30
# Chinese and Japanese have no spaces, so their runs are cut into pairs of characters.
_WORD = r"(?V1)([\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|\w+(?:['’]\w+)*|\p{So})"

type Logits = Callable[[Sequence[str]], np.ndarray]


def influential_words(
    logits: Logits, texts: Sequence[str], n_words: int
) -> list[list[tuple[str, float]]]:
    """Give each text's words without which its predicted class loses the most log-odds."""
    if n_words < 1:
        raise InputError(f"The number of words must be at least 1, got {n_words}.")
    batches = batched(texts, 256, strict=False)
    return [words for batch in batches for words in _explain(logits, batch, n_words)]


def _explain(logits: Logits, texts: Sequence[str], n_words: int) -> list[list[tuple[str, float]]]:
    whole = logits(texts)
    answers = whole.argmax(axis=1)
    pieces = [regex.split(_WORD, text) for text in texts]  # words are at the odd positions
    spellings = [{fold(word): word for word in reversed(split[1::2])} for split in pieces]
    candidates = _candidates(logits, spellings, answers, max(n_words, MAX_CANDIDATES))

    shortened = []
    for split, words in zip(pieces, candidates, strict=True):
        keyed = [(piece, position % 2 and fold(piece)) for position, piece in enumerate(split)]
        shortened += ["".join(piece for piece, key in keyed if key != word) for word in words]
    owner = np.repeat(np.arange(len(texts)), [len(words) for words in candidates])
    losses = _log_odds(whole, answers)[owner] - _log_odds(logits(shortened), answers[owner])

    explanations = []
    for row, words in enumerate(candidates):
        ranked = sorted(zip(losses[owner == row].tolist(), words, strict=True), reverse=True)
        explanations.append([(spellings[row][w], loss) for loss, w in ranked[:n_words] if loss > 0])
    return explanations


def _candidates(
    logits: Logits, spellings: Sequence[dict[str, str]], answers: np.ndarray, limit: int
) -> list[list[str]]:
    """Take all words of a short text; of a long one, those that best give its answer alone."""
    scored = sorted({word for words in spellings if len(words) > limit for word in words})
    position, alone = {word: row for row, word in enumerate(scored)}, logits(scored)
    candidates = []
    for words, answer in zip(map(list, spellings), answers, strict=True):
        if len(words) > limit:
            odds = _log_odds(alone[[position[word] for word in words]], np.full(len(words), answer))
            words = [words[row] for row in np.argsort(-odds, kind="stable")[:limit]]
        candidates.append(words)
    return candidates


def _log_odds(logits: np.ndarray, classes: np.ndarray) -> np.ndarray:
    is_own = np.arange(logits.shape[1]) == classes[:, None]
    return logits[is_own] - logsumexp(np.where(is_own, -np.inf, logits), axis=1)
