"""Texts into words: the paper's English cleaner, and one for any language."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence

lazy import regex

from ..errors import InputError

_OUTSIDE_PAPER_ALPHABET = re.compile(r"[^A-Za-z0-9(),!?'` ]+")
_CLITICS = ("'s", "'ve", "n't", "'re", "'d", "'ll")

# Scripts written without spaces, or (Hangul) with particles attached to the word.
_UNSPACED = r"\p{Hangul}\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_SYMBOL = r"[!?%\p{Sc}\p{So}]"
_ASCII_WORD = re.compile(r"[a-z0-9]+|[!?%$]")
_WORD = rf"(?V1)([{_UNSPACED}]+)|([[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+|{_SYMBOL})"


def paper_words(text: str) -> list[str]:
    """Split as Kim (2014) does, which is TextGCN's way: ASCII only, clitics and marks apart."""
    text = _OUTSIDE_PAPER_ALPHABET.sub(" ", text)
    for clitic in _CLITICS:
        text = text.replace(clitic, " " + clitic)
    for mark in ",!?()":
        text = text.replace(mark, f" {mark} ")
    return text.lower().split()


def fold(text: str) -> str:
    """Remove differences of case, width and composition."""
    return unicodedata.normalize("NFKC", text).casefold()


def unicode_words(text: str) -> list[str]:
    """Split any script. Where spaces do not mark words, overlapping character pairs stand in."""
    text = fold(text)
    if text.isascii():  # the same result, three times as fast
        return _ASCII_WORD.findall(text)
    words: list[str] = []
    for run, word in regex.findall(_WORD, text):
        if word or len(run) == 1:
            words.append(word or run)
        else:
            words += map(str.__add__, run[:-1], run[1:], strict=True)
    return words


CLEANERS: Mapping[str, Callable[[str], list[str]]] = {
    "paper": paper_words,
    "unicode": unicode_words,
    "spaces": str.split,
}


def is_mostly_unspaced(texts: Sequence[str]) -> bool:
    """Whether the texts are mainly in scripts, such as Korean, whose words spaces do not mark."""
    sample = " ".join(text[:200] for text in texts[:: max(len(texts) // 1000, 1)])
    return 2 * len(regex.findall(f"[{_UNSPACED}]", sample)) > sum(map(str.isalpha, sample))


def check_cleaner_reads(cleaner: str, texts: Sequence[str]) -> None:
    """Refuse the paper's cleaner for texts whose letters it would mostly delete."""
    if cleaner != "paper":
        return
    letters = deleted = ruined = 0
    for text in texts:
        if text.isascii():
            letters += len(text.translate(_ASCII_NON_LETTERS))
            continue
        own = [character for character in text if character.isalpha()]
        lost = sum(not character.isascii() for character in own)
        letters, deleted, ruined = (
            letters + len(own),
            deleted + lost,
            ruined + (2 * lost > len(own)),
        )
    if 2 * deleted > letters or 2 * ruined > len(texts):
        raise InputError(
            f"The paper's cleaner keeps only the letters A to Z, and would delete most of "
            f"{ruined:,} of these {len(texts):,} texts. Use --recipe tuned, which reads any "
            f"language, or --cleaner unicode."
        )


_ASCII_NON_LETTERS = {code: None for code in range(128) if not chr(code).isalpha()}
