"""Raw text into sentences, and the names in them into pairs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from ...common.data.read import read_table
from ...common.data.sentences import split_sentences
from ...common.data.source import plain_name, read_lines
from ...common.data.table import tidy
from ...common.errors import InputError
from ..instances import Instance, Span
from .labelled import Labelled

NEIGHBOURS = 8  # a name is paired with this many of those after it, so a long list stays cheap

type Source = tuple[str, int]

_LINE_END = re.compile(r"\r\n?|\n")


class NameFinder(Protocol):
    def find(self, sentences: list[str]) -> list[list[Span]]:
        """Give the spans of each sentence's names, in order."""
        ...


def sentences_in(text: str) -> Iterator[tuple[str, int]]:
    """Yield each sentence, unwrapped, with the number of the line on which it starts."""
    line, done = 1, 0
    for start, end in split_sentences(text)[0]:
        line, done = line + len(_LINE_END.findall(text, done, start)), start
        yield " ".join(text[start:end].split()), line


def pairs_in(sentences: Sequence[tuple[str, Source]], finder: NameFinder) -> Labelled:
    """Give each sentence once for every ordered pair of different names in it."""
    names = finder.find([sentence for sentence, _ in sentences])
    found = Labelled()
    for (sentence, source), spans in zip(sentences, names, strict=True):
        for instance in _pairs(sentence, spans):
            found.append(instance, "", source)
    return found


def by_rows(texts: Iterable[tuple[str, Source]]) -> list[tuple[str, Source]]:
    """Split the texts of a table or a list, whose sentences all keep their text's row."""
    return [(sentence, source) for text, source in texts for sentence, _ in sentences_in(text)]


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
