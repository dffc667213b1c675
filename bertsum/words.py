"""The words that ROUGE and the oracle count, in English and in any other script."""

import re
from collections.abc import Callable
from functools import lru_cache

import regex
lazy from nltk.stem.porter import PorterStemmer

from ..common.graph.cleaning import unicode_words

type Splitter = Callable[[str], list[str]]

MOST_OTHER_SCRIPT = 0.1  # of the letters' bytes, so that a syllable counts for three letters

_ASCII_WORD = re.compile(r"[a-z0-9]+")
_LATIN = regex.compile(r"\p{Latin}+")
_OTHER_SCRIPT = regex.compile(r"(?V1)[\p{L}--\p{Latin}]+")


def splitter_for(reference: str) -> Splitter:
    """Choose by the reference, so that all summaries of a document are measured alike."""
    return latin_words if is_latin(reference) else any_script_words


def is_latin(text: str) -> bool:
    if text.isascii():
        return True
    other = len("".join(_OTHER_SCRIPT.findall(text)).encode())
    return not other or other <= MOST_OTHER_SCRIPT * (other + sum(map(len, _LATIN.findall(text))))


def latin_words(text: str) -> list[str]:
    """Split as rouge-score does: runs of ASCII letters and digits, stemmed."""
    return list(map(_stem, _ASCII_WORD.findall(text.lower())))


def any_script_words(text: str) -> list[str]:
    """Keep every script. Korean counts in pairs of syllables, so a particle spoils no match."""
    return [_stem(word) for word in unicode_words(text) if word[0].isalnum()]


@lru_cache(maxsize=2**18)
def _stem(word: str) -> str:
    return _stemmer().stem(word) if len(word) > 3 and word.isascii() else word


@lru_cache(maxsize=1)
def _stemmer() -> PorterStemmer:
    return PorterStemmer()
