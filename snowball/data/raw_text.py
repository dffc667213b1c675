"""Raw text into sentences, and the names in them into pairs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

lazy import sentencex

from ...common.data.read import read_table
from ...common.data.source import plain_name, read_lines
from ...common.data.table import tidy
from ...common.errors import InputError
from ..instances import Instance, Span
from .labelled import Labelled

NEIGHBOURS = 8  # a name is paired with this many of those after it, so a long list stays cheap
LONGEST_SENTENCE = 2000  # characters

type Source = tuple[str, int]

_HANGUL = re.compile("[가-힣]")


class NameFinder(Protocol):
    def find(self, sentences: list[str]) -> list[list[Span]]:
        """Give the spans of each sentence's names, in order."""
        ...


def paragraphs(path: str | Path, encoding: str | None) -> Iterator[tuple[str, int]]:
    """Yield a file's lines and their numbers, joining those that were wrapped in a sentence."""
    lines = [tidy(line).strip() for line in read_lines(Path(path), encoding)]
    longest = max(map(len, lines), default=0)
    start = 0
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=False), start=1):
        is_full = longest <= 120 and len(line) >= max(0.7 * longest, 40)
        is_open = line and line.rstrip("\"'”’)")[-1:] not in ".!?。"
        if not (following and is_open and (is_full or following[0].islower())):
            if text := " ".join(lines[start:number]):
                yield text, start + 1
            start = number


def pairs_in(texts: Iterable[tuple[str, Source]], finder: NameFinder) -> Labelled:
    """Give each sentence once for every ordered pair of different names in it."""
    sentences = [(sentence, source) for text, source in texts for sentence in sentences_of(text)]
    names = finder.find([sentence for sentence, _ in sentences])
    found = Labelled()
    for (sentence, source), spans in zip(sentences, names, strict=True):
        for instance in _pairs(sentence, spans):
            found.append(instance, "", source)
    return found


def sentences_of(text: str) -> Iterator[str]:
    language = "ko" if _HANGUL.search(text) else "en"
    segments = sentencex.segment(language, text)  # pyright: ignore[reportAttributeAccessIssue]
    for sentence in map(str.strip, segments):
        while len(sentence) > LONGEST_SENTENCE:  # such as a transcript with no full stops
            cut = sentence.rfind(" ", LONGEST_SENTENCE // 2, LONGEST_SENTENCE)
            cut = cut if cut > 0 else LONGEST_SENTENCE
            yield sentence[:cut]
            sentence = sentence[cut:].lstrip()
        if sentence:
            yield sentence


def read_names(path: Path, encoding: str | None) -> list[str]:
    """Read a .txt file with a name a line, or a table's column `name`."""
    if plain_name(path).suffix.lower() == ".txt":
        names = [tidy(line) for line in read_lines(path, encoding)]
    else:
        names = read_table(path, {"name": ("name", "names")}, encoding=encoding).column("name")
    if not (names := [name for name in map(str.strip, names) if name]):
        raise InputError(f"{path} lists no names. Write one on each line.")
    return names


def _pairs(sentence: str, spans: Sequence[Span]) -> Iterable[Instance]:
    near = [
        (second[0] - first[1], first, second)
        for place, first in enumerate(spans)
        for second in spans[place + 1 : place + 1 + NEIGHBOURS]
    ]
    closest: dict[tuple[str, str], Instance] = {}
    for _, first, second in sorted(near):
        for instance in (Instance(sentence, first, second), Instance(sentence, second, first)):
            if len(set(instance.pair)) == 2:
                closest.setdefault(instance.pair, instance)
    return closest.values()
