"""Whether a vocabulary can read some texts, and which encoder to take when none is named."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import regex
lazy from transformers import PreTrainedTokenizerFast

from .names import SMALL_ENGLISH, SMALL_MULTILINGUAL
lazy from .tokens import split

SAMPLE_TEXTS = 1000
SAMPLE_CHARACTERS = 500
MOST_UNREAD = 0.3
MOST_NOT_ASCII = 0.015

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_SYLLABIC = regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]")
_SPACE_MARKS = ("▁", "Ġ")

# The commonest words of English, and of the languages that are written in (almost) ASCII.
_ENGLISH = "the of and to is that for with it was this you not are have"
_OTHER = (
    "que el los las una por para con les des une est et pas pour dans und der das ist nicht ich "
    "mit het een niet voor il che di sono com uma yang dan tidak untuk ini och att det ang mga kwa"
)


def default_encoder(texts: Sequence[str]) -> str:
    """Name the small English encoder for English texts, and the multilingual one for others."""
    words = _sample_words(texts)
    letters = "".join(words.elements())
    not_ascii = len(letters) - len(letters.encode("ascii", errors="ignore"))
    lower = Counter(map(str.lower, words.elements()))
    english, other = (sum(lower[word] for word in common.split()) for common in (_ENGLISH, _OTHER))
    # English with its stop words removed has none of either, but for an odd "et al".
    foreign = other > max(english, 0.02 * words.total())
    if foreign or not_ascii > MOST_NOT_ASCII * len(letters):
        return SMALL_MULTILINGUAL
    return SMALL_ENGLISH


def unread_share(tokenizer: PreTrainedTokenizerFast, texts: Sequence[str]) -> tuple[float, str]:
    """Give the share of letters in words that the vocabulary cannot read, and one such word."""
    words = _sample_words(texts)
    unknown = tokenizer.unk_token_id
    unread: Counter[str] = Counter()
    for word, encoding in zip(words, split(tokenizer, list(words), offsets=True), strict=True):
        n_pieces = sum(piece not in _SPACE_MARKS for piece in encoding.tokens)
        if unknown in encoding.ids or _is_spelled_out(word, n_pieces):
            unread[word] = words[word] * len(word)
    if not unread:
        return 0.0, ""
    return unread.total() / sum(map(len, words.elements())), unread.most_common(1)[0][0]


def _is_spelled_out(word: str, n_pieces: int) -> bool:
    """Bytes and jamo outnumber the characters; an unknown alphabet takes a piece a letter."""
    one_each_is_normal = len(word) < 4 or _SYLLABIC.search(word)
    return n_pieces > len(word) if one_each_is_normal else n_pieces >= len(word)


def _sample_words(texts: Sequence[str]) -> Counter[str]:
    step = len(texts) // SAMPLE_TEXTS + 1
    sample = " ".join(text[:SAMPLE_CHARACTERS] for text in texts[::step])
    return Counter(_WORD.findall(unicodedata.normalize("NFC", sample)))
